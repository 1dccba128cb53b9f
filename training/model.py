"""The network. `crates/declack/src/neural/network.rs` runs the same layers under the same names."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu6

BANDS, FEATURES, NODES, NODE_FRAMES = 128, 6, 48, 3
GROUPS, GROUP_BANDS, HALO = 16, 8, 2  # A group also sees HALO bands on each side.
LOCAL, SHARED, SUMMARY, MEMORY, KEY, MESSAGE, GROUP_MEMORY, HEAD = 48, 32, 160, 192, 32, 16, 32, 48
GROUP_INPUT = LOCAL + MESSAGE + 2 * GROUP_BANDS
STATE = 2 * (MEMORY + GROUPS * GROUP_MEMORY)


class Logits(NamedTuple):
    speech: Tensor  # The gain that leaves the speech, for each band.
    background: Tensor  # The gain that leaves the speech and the background.
    hit: Tensor  # Whether a transient is sounding.


class Network(nn.Module):
    """Every activation is bounded, so that inference can hold it in sixteen bits."""

    def __init__(self) -> None:
        super().__init__()
        self.node = nn.Linear(NODE_FRAMES * BANDS, 64)
        self.key_value = nn.Linear(64, 2 * KEY)
        self.no_node = nn.Parameter(torch.zeros(KEY))
        self.local = nn.Linear((GROUP_BANDS + 2 * HALO) * FEATURES, LOCAL, bias=False)
        self.local_bias = nn.Parameter(torch.zeros(GROUPS, LOCAL))
        self.summary = nn.Linear(GROUPS * SHARED + KEY, SUMMARY)
        self.memory = nn.LSTM(SUMMARY, MEMORY)
        self.query = nn.Linear(SUMMARY + MEMORY, KEY)
        self.message = nn.Linear(MEMORY + KEY, GROUPS * MESSAGE)
        self.hit = nn.Linear(MEMORY + KEY, 1)
        self.group_memory = nn.LSTM(GROUP_INPUT, GROUP_MEMORY)
        self.head = nn.Linear(GROUP_INPUT + GROUP_MEMORY, HEAD)
        self.gains = nn.Linear(HEAD, 2 * GROUP_BANDS)
        with torch.no_grad():
            self.gains.bias[GROUP_BANDS:] = 3  # Keeping the background starts from doing nothing.

    def forward(
        self, features: Tensor, nodes: Tensor, taught: Tensor, state: Tensor
    ) -> tuple[Logits, Tensor]:
        """Features are (frame, scene, band × feature); nodes are (scene, node, frame × band)."""
        frames, scenes, _ = features.shape
        keys, values = self.key_value(relu6(self.node(nodes))).chunk(2, -1)
        # What a node knows: a learned value, and its own spectrum.
        known = torch.cat([values.tanh(), nodes[..., BANDS : 2 * BANDS].to(values.dtype)], -1)
        known = known * taught[:, None, None]
        mean_value, mean_shape = known.mean(1).expand(frames, -1, -1).split([KEY, BANDS], -1)

        windows = pad(features, (HALO * FEATURES,) * 2).unfold(
            -1, self.local.in_features, GROUP_BANDS * FEATURES
        )
        local = self.local(windows.contiguous())
        local = relu6(local + self.local_bias.to(local.dtype))
        summary = relu6(self.summary(torch.cat([local[..., :SHARED].flatten(2), mean_value], -1)))
        full, groups = state.to(local.dtype).split([2 * MEMORY, STATE - 2 * MEMORY], -1)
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
        gains = self.gains(relu6(self.head(torch.cat([inputs, group_memory], -1))))
        speech, background = (part.reshape(frames, scenes, BANDS).float() for part in gains.chunk(2, -1))
        state = torch.cat([full, groups.view(scenes, -1)], -1).float()
        return Logits(speech, background, self.hit(context)[..., 0].float()), state


def recur(lstm: nn.LSTM, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    outputs, last = lstm(inputs, tuple(part.contiguous() for part in state[None].chunk(2, -1)))
    return outputs, torch.cat(last, -1)[0]
