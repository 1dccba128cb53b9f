"""The two networks. `crates/declack/src/neural` runs the same layers under the same names.

The library takes every size from the shapes in a model's file, so those below can change freely.
Every activation is bounded, so that inference can hold it in sixteen bits.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from declack_training import BANDS, FEATURES, FILTERED_BINS, GROUPS, NODE_FRAMES, NODES, WINDOW
from torch import Tensor, nn
from torch.nn.functional import linear, pad, relu6

__all__ = ["BANDS", "FEATURES", "FILTERED_BINS", "GROUPS", "NODES", "NODE_FRAMES"]

GROUP_BANDS = BANDS // GROUPS
HALO = (WINDOW - GROUP_BANDS) // 2  # A group also sees this many bands on each side.
KEY = 32
TAPS = 4
TAP_SCALE = 0.25  # Slows the taps' learning, since any error in them does harm.
LARGEST_CORRECTION = 4
ROWS = (3 + TAPS) * GROUP_BANDS  # For each group: two of gains, four of taps, and its votes, by eights.


class Sizes(NamedTuple):
    local: int
    shared: int  # Of a group's local values, those that the full-band layers see.
    summary: int
    memory: int
    message: int
    group_memory: int
    head: int
    stride: int  # The full-band layers run once in this many frames.


LIVE = Sizes(local=48, shared=32, summary=160, memory=192, message=16, group_memory=32, head=48, stride=1)
BACKWARD = Sizes(local=64, shared=32, summary=192, memory=224, message=16, group_memory=48, head=64, stride=2)
FORWARD = Sizes(local=48, shared=32, summary=128, memory=128, message=16, group_memory=32, head=48, stride=2)


class Outputs(NamedTuple):
    wanted: Tensor  # The gain that leaves what is wanted, for each band.
    background: Tensor  # The gain that leaves all but the transients.
    taps: Tensor  # For each low bin, complex weights for the frame before and the next.
    hit: Tensor  # The logit of whether a transient is sounding.
    talk: Tensor  # The logit of whether words are being spoken.

    @staticmethod
    def of(rows: Tensor) -> Outputs:
        """From each group's rows of the last layer."""
        wanted, background, taps, votes = rows.split(
            [GROUP_BANDS, GROUP_BANDS, TAPS * GROUP_BANDS, GROUP_BANDS], -1
        )
        taps = taps[:, :, : FILTERED_BINS // GROUP_BANDS].unflatten(-1, (TAPS, GROUP_BANDS)).transpose(2, 3)
        wanted, background = (part.flatten(2).float().sigmoid() for part in (wanted, background))
        hit, talk = votes[..., :2].float().mean(2).unbind(-1)
        return Outputs(wanted, background, taps.flatten(3).float() * TAP_SCALE, hit, talk)

    def keeping(self, music: Tensor) -> Outputs:
        """In its share of each band, music loses only the transients."""
        taps = self.taps * (1 - music[:, :, None, :FILTERED_BINS])
        return self._replace(wanted=self.wanted.lerp(self.background, music), taps=taps)


class Tier(nn.Module):
    """A small recurrent network that the groups of bands share, and a larger one across them all.

    Tensors are (frame, scene, group, value). Its owner may add values of its own to the summary's
    input and the message's, `told` to each, and `shown` to each group's.
    """

    def __init__(self, inputs: int, sizes: Sizes, told: int = 0, shown: int = 0) -> None:
        super().__init__()
        self.sizes = sizes
        group_input = sizes.local + sizes.message + shown
        self.local = nn.Linear(inputs, sizes.local, bias=False)
        self.local_bias = nn.Parameter(torch.zeros(GROUPS, sizes.local))
        self.summary = nn.Linear(GROUPS * sizes.shared + told, sizes.summary)
        self.memory = nn.LSTM(sizes.summary, sizes.memory)
        self.message = nn.Linear(sizes.memory + told, GROUPS * sizes.message)
        self.mixing = nn.Parameter(torch.zeros(sizes.message, GROUPS, GROUPS))  # By value, from, to.
        self.group_memory = nn.LSTM(group_input, sizes.group_memory)
        self.head = nn.Linear(group_input + sizes.group_memory, sizes.head)
        self.state_sizes = [2 * sizes.memory, 2 * GROUPS * sizes.group_memory]

    def encode(self, inputs: Tensor, bias: Tensor | float) -> Tensor:
        local = self.local(inputs)
        return relu6(local + (self.local_bias + bias).to(local.dtype))

    def remember(self, local: Tensor, told: list[Tensor], state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The summary and the memory once in each stride, and the new state."""
        shared = local[:: self.sizes.stride, ..., : self.sizes.shared].flatten(2)
        summary = relu6(self.summary(torch.cat([shared, *told], -1) if told else shared))
        return summary, *recur(self.memory, summary, state)

    def decode(
        self, local: Tensor, context: Tensor, shown: list[Tensor], state: Tensor
    ) -> tuple[Tensor, Tensor]:
        """On every frame, the groups also hear a few of each other's values directly."""
        count = self.sizes.message
        mixing = torch.diag_embed(self.mixing.permute(2, 1, 0)).transpose(1, 2).reshape(GROUPS * count, -1)
        mixed = linear(local[..., -count:].flatten(2), mixing).unflatten(0, (-1, self.sizes.stride))
        message = relu6(mixed + self.message(context)[:, None]).flatten(0, 1).unflatten(-1, (GROUPS, -1))
        inputs = torch.cat([local, message, *shown], -1).flatten(1, 2)
        memory, last = recur(self.group_memory, inputs, state.reshape(inputs.shape[1], -1))
        head = relu6(self.head(torch.cat([inputs, memory], -1))).unflatten(1, (-1, GROUPS))
        return head, last.view_as(state)

    def forward(self, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        full, groups = state.split(self.state_sizes, -1)
        local = self.encode(inputs, 0)
        _, memory, full = self.remember(local, [], full)
        head, groups = self.decode(local, memory, [], groups)
        return head, torch.cat([full, groups], -1)


class Taught(nn.Module):
    """A graph filter whose nodes are frames of the taught hits, and whose affinity is learned."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.node = nn.Linear(NODE_FRAMES * BANDS, 64)
        self.key_value = nn.Linear(64, 2 * KEY)
        self.no_node = nn.Parameter(torch.zeros(KEY))
        self.detail = nn.Parameter(torch.zeros(BANDS))
        self.patch = nn.Linear(WINDOW * 2 * NODE_FRAMES, 64)
        self.patch_values = nn.Linear(64, 2 * GROUP_BANDS + sizes.local)
        self.query = nn.Linear(sizes.summary + sizes.memory, KEY)

    def forward(self, nodes: Tensor, taught: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The nodes' keys, what each knows, the mean of that, and the first layer's bias."""
        keys, values = self.key_value(relu6(self.node(nodes))).chunk(2, -1)
        frames = nodes.unflatten(-1, (NODE_FRAMES, BANDS)).to(keys.dtype)
        spectrum = frames[:, :, NODE_FRAMES // 2]
        # A key ends with the node's peaks and troughs, which match a tone without any learning.
        grouped = spectrum.unflatten(-1, (GROUPS, -1))
        detail = (grouped - grouped.mean(-1, keepdim=True)).flatten(2) * self.detail.to(keys.dtype)
        beside_mean = torch.cat([frames, frames.mean(1, keepdim=True).expand_as(frames)], 2)
        patches = self.patch_values(relu6(self.patch(windows(beside_mean.mT.flatten(2)))))
        *corrections, bias = patches.tensor_split([GROUP_BANDS, 2 * GROUP_BANDS], -1)
        # What a node knows: a learned value, and its own spectrum with a learned correction.
        spectra = (
            spectrum + part.flatten(2).clamp(-LARGEST_CORRECTION, LARGEST_CORRECTION) for part in corrections
        )
        taught = taught[:, None, None]
        known, for_mean = (torch.cat([values.tanh(), part], -1) * taught for part in spectra)
        return torch.cat([keys, detail], -1), known, for_mean.mean(1), bias.mean(1) * taught

    def consult(self, context: Tensor, levels: Tensor, keys: Tensor, known: Tensor) -> Tensor:
        """Affinities to the nodes, normalised, weight what is known at them.

        One more node stands for everything that was not taught, and knows nothing.
        """
        query = self.query(context).transpose(0, 1)
        scores = torch.cat([query, levels.transpose(0, 1)], -1) @ keys.mT
        untaught = (query * self.no_node.to(query.dtype)).sum(-1, keepdim=True)
        return (torch.cat([scores, untaught], -1).softmax(-1)[..., :-1] @ known).transpose(0, 1)


class Neural(nn.Module):
    """Hears only the past and one frame more."""

    def __init__(self) -> None:
        super().__init__()
        self.taught = Taught(LIVE)
        self.tier = Tier(WINDOW * FEATURES, LIVE, told=KEY, shown=2 * GROUP_BANDS)
        self.readout = nn.Linear(LIVE.head, ROWS)
        with torch.no_grad():
            self.readout.weight[2 * GROUP_BANDS :] = 0
            self.readout.bias.zero_()
            self.readout.bias[GROUP_BANDS : 2 * GROUP_BANDS] = (
                3  # Keeping the background starts from doing nothing.
            )

    def forward(
        self, inputs: Tensor, nodes: Tensor, taught: Tensor, state: Tensor
    ) -> tuple[Tensor, list[Tensor], Tensor]:
        """The last layer's rows; each group's head and parts of the taught spectra; the new state."""
        keys, known, mean, bias = self.taught(nodes, taught)
        mean_value, mean_shape = mean.split([KEY, BANDS], -1)
        full, groups = state.split(self.tier.state_sizes, -1)
        local = self.tier.encode(inputs, bias)
        summary, memory, full = self.tier.remember(
            local, [mean_value.expand(len(local) // LIVE.stride, -1, -1)], full
        )
        # The next frame's level is each band's first feature.
        levels = inputs[:: LIVE.stride, ..., HALO * FEATURES : -HALO * FEATURES : FEATURES].flatten(2)
        consulted = self.taught.consult(torch.cat([summary, memory], -1), levels, keys, known)
        value, shape = consulted.split([KEY, BANDS], -1)
        shapes = (shape.repeat_interleave(LIVE.stride, 0), mean_shape.expand(len(local), -1, -1))
        shown = [part.unflatten(-1, (GROUPS, -1)) for part in shapes]
        head, groups = self.tier.decode(local, torch.cat([memory, value], -1), shown, groups)
        return self.readout(head), [head, *shown], torch.cat([full, groups], -1)


class Studio(nn.Module):
    """Goes on from `neural`: one tier runs backwards through what comes next, and one forwards again."""

    def __init__(self) -> None:
        super().__init__()
        self.backward_tier = Tier(WINDOW * FEATURES + LIVE.head + 2 * GROUP_BANDS, BACKWARD)
        self.forward_tier = Tier(LIVE.head + BACKWARD.head, FORWARD)
        self.readout = nn.Linear(BACKWARD.head + FORWARD.head, ROWS + GROUP_BANDS)
        with torch.no_grad():
            self.readout.weight.zero_()
            self.readout.bias.zero_()
            self.readout.bias[ROWS:] = -3

    def forward(self, inputs: Tensor, found: list[Tensor], state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Corrections to `neural`'s rows, the logit of music's share of each band, and the new state."""
        unknown = state.new_zeros(len(state), sum(self.backward_tier.state_sizes))
        ahead = self.backward_tier(torch.cat([inputs, *found], -1).flip(0), unknown)[0].flip(0)
        head, state = self.forward_tier(torch.cat([found[0], ahead], -1), state)
        corrections, music = self.readout(torch.cat([ahead, head], -1)).split([ROWS, GROUP_BANDS], -1)
        return corrections, music.flatten(2).float(), state


class Networks(nn.Module):
    """Both train on the same scenes at once. `studio` sends `neural` no gradient, so takes none of its room."""

    def __init__(self) -> None:
        super().__init__()
        self.neural, self.studio = Neural(), Studio()
        self.state_sizes = [sum(tier.state_sizes) for tier in (self.neural.tier, self.studio.forward_tier)]

    def forward(
        self, features: Tensor, nodes: Tensor, taught: Tensor, removes_music: Tensor, state: Tensor
    ) -> tuple[Outputs, Outputs, Tensor, Tensor]:
        """Features are (frame, scene, band × feature); nodes are (scene, node, frame × band).

        Returns each network's outputs, the logits of music's shares, and the new state.
        """
        inputs, (first, second) = windows(features), state.split(self.state_sizes, -1)
        rows, found, first = self.neural(inputs, nodes, taught, first)
        corrections, music, second = self.studio(inputs, [part.detach() for part in found], second)
        studio = Outputs.of(rows.detach() + corrections).keeping(music.sigmoid() * ~removes_music[:, None])
        return Outputs.of(rows), studio, music, torch.cat([first, second], -1)


def windows(bands: Tensor) -> Tensor:
    """From some values for each band to those of each group's window."""
    count = bands.shape[-1] // BANDS
    return pad(bands, (HALO * count,) * 2).unfold(-1, WINDOW * count, GROUP_BANDS * count).contiguous()


def recur(lstm: nn.LSTM, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    first = tuple(part.to(inputs.dtype).contiguous() for part in state[None].chunk(2, -1))
    outputs, last = lstm(inputs, first)
    return outputs, torch.cat(last, -1)[0].float()
