"""The network. `crates/declack/src/neural/network.rs` runs the same layers under the same names."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu6

BANDS, FEATURES, NODES, NODE_FRAMES = 128, 10, 48, 3
GROUPS, GROUP_BANDS, HALO = 16, 8, 2  # A group also sees HALO bands on each side.
LOCAL, SHARED, SUMMARY, MEMORY, KEY, MESSAGE, GROUP_MEMORY, HEAD = 48, 32, 160, 192, 32, 16, 32, 48
GROUP_INPUT = LOCAL + MESSAGE + 2 * GROUP_BANDS
WINDOW = GROUP_BANDS + 2 * HALO
FILTERED_BINS, TAPS = 64, 4
TAP_SCALE = 0.25  # Slows the taps' learning, since any error in them does harm.
LARGEST_CORRECTION = 4


class Outputs(NamedTuple):
    """The first three are logits."""

    speech: Tensor  # The gain that leaves the speech, for each band.
    background: Tensor  # The gain that leaves the speech and the background.
    hit: Tensor  # Whether a transient is sounding.
    taps: Tensor  # For each low bin, complex weights for the frame before and the next.


class Network(nn.Module):
    """Every activation is bounded, so that inference can hold it in sixteen bits."""

    state_size = 2 * (MEMORY + GROUPS * GROUP_MEMORY)

    def __init__(self) -> None:
        super().__init__()
        self.node = nn.Linear(NODE_FRAMES * BANDS, 64)
        self.key_value = nn.Linear(64, 2 * KEY)
        self.no_node = nn.Parameter(torch.zeros(KEY))
        self.patch = nn.Linear(WINDOW * 2 * NODE_FRAMES, 64)
        self.patch_values = nn.Linear(64, 2 * GROUP_BANDS + LOCAL)
        self.local = nn.Linear(WINDOW * FEATURES, LOCAL, bias=False)
        self.local_bias = nn.Parameter(torch.zeros(GROUPS, LOCAL))
        self.summary = nn.Linear(GROUPS * SHARED + KEY, SUMMARY)
        self.memory = nn.LSTM(SUMMARY, MEMORY)
        self.query = nn.Linear(SUMMARY + MEMORY, KEY)
        self.message = nn.Linear(MEMORY + KEY, GROUPS * MESSAGE)
        self.hit = nn.Linear(MEMORY + KEY, 1)
        self.group_memory = nn.LSTM(GROUP_INPUT, GROUP_MEMORY)
        self.head = nn.Linear(GROUP_INPUT + GROUP_MEMORY, HEAD)
        self.gains = nn.Linear(HEAD, 2 * GROUP_BANDS)
        self.taps = nn.Linear(HEAD, TAPS * GROUP_BANDS)
        with torch.no_grad():
            self.taps.weight.zero_()
            self.taps.bias.zero_()
            self.gains.bias[GROUP_BANDS:] = 3  # Keeping the background starts from doing nothing.

    def graph(self, nodes: Tensor, taught: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The nodes' keys, what each knows, the mean of that, and the first layer's bias."""
        keys, values = self.key_value(relu6(self.node(nodes))).chunk(2, -1)
        frames = nodes.unflatten(-1, (NODE_FRAMES, BANDS)).to(keys.dtype)
        beside_mean = torch.cat([frames, frames.mean(1, keepdim=True).expand_as(frames)], 2)
        patches = self.patch_values(relu6(self.patch(windows(beside_mean.mT.flatten(2)))))
        *corrections, bias = patches.split([GROUP_BANDS, GROUP_BANDS, LOCAL], -1)
        # What a node knows: a learned value, and its own spectrum with a learned correction.
        spectra = (
            frames[:, :, NODE_FRAMES // 2] + part.flatten(2).clamp(-LARGEST_CORRECTION, LARGEST_CORRECTION)
            for part in corrections
        )
        taught = taught[:, None, None]
        known, for_mean = (torch.cat([values.tanh(), part], -1) * taught for part in spectra)
        return keys, known, for_mean.mean(1), bias.mean(1) * taught + self.local_bias.to(bias.dtype)

    def forward(
        self, features: Tensor, nodes: Tensor, taught: Tensor, state: Tensor
    ) -> tuple[Outputs, Tensor]:
        """Features are (frame, scene, band × feature); nodes are (scene, node, frame × band)."""
        frames, scenes, _ = features.shape
        keys, known, mean, local_bias = self.graph(nodes, taught)
        mean_value, mean_shape = mean.expand(frames, -1, -1).split([KEY, BANDS], -1)

        local = relu6(self.local(windows(features)) + local_bias)
        summary = relu6(self.summary(torch.cat([local[..., :SHARED].flatten(2), mean_value], -1)))
        full, groups = state.to(local.dtype).split([2 * MEMORY, self.state_size - 2 * MEMORY], -1)
        memory, full = recur(self.memory, summary, full)

        # The graph filter: affinities to the nodes, normalised, weight what is known at them.
        # One more node stands for everything that was not taught, and knows nothing.
        query = self.query(torch.cat([summary, memory], -1)).transpose(0, 1)
        scores = torch.cat([query @ keys.mT, query @ self.no_node.expand(scenes, -1)[..., None]], -1)
        value, shape = (scores.softmax(-1)[..., :-1] @ known).transpose(0, 1).split([KEY, BANDS], -1)

        context = torch.cat([memory, value], -1)
        parts = (relu6(self.message(context)), shape, mean_shape)
        inputs = torch.cat([local, *(part.unflatten(-1, (GROUPS, -1)) for part in parts)], -1).flatten(1, 2)
        group_memory, groups = recur(self.group_memory, inputs, groups.reshape(scenes * GROUPS, -1))
        head = relu6(self.head(torch.cat([inputs, group_memory], -1))).unflatten(1, (scenes, GROUPS))
        speech, background = (part.flatten(2).float() for part in self.gains(head).chunk(2, -1))
        taps = self.taps(head[:, :, : FILTERED_BINS // GROUP_BANDS]).unflatten(-1, (TAPS, GROUP_BANDS))
        taps = taps.mT.flatten(2, 3).float() * TAP_SCALE
        state = torch.cat([full, groups.view(scenes, -1)], -1).float()
        return Outputs(speech, background, self.hit(context)[..., 0].float(), taps), state


def windows(bands: Tensor) -> Tensor:
    """From some values for each band to those of each group's window."""
    count = bands.shape[-1] // BANDS
    return pad(bands, (HALO * count,) * 2).unfold(-1, WINDOW * count, GROUP_BANDS * count).contiguous()


def recur(lstm: nn.LSTM, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    outputs, last = lstm(inputs, tuple(part.contiguous() for part in state[None].chunk(2, -1)))
    return outputs, torch.cat(last, -1)[0]
