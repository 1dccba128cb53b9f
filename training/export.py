"""Writes the network in the form that the library embeds, and PyTorch's outputs to test it against."""

from __future__ import annotations

import struct
from pathlib import Path

import declack_training
import numpy as np
import soundfile
import soxr
import torch
from corpus import FULL_RATE, Audio
from model import BANDS, FEATURES, GROUPS, MESSAGE, NODES, SHARED, TAP_SCALE, Network
from torch import Tensor, nn

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "crates" / "declack" / "data"
DENSE, GROUPED = 127, 1023  # The largest whole-number weight in each kind of layer.
GROUPED_LAYERS = ("patch", "patch_values", "local", "group_memory", "head", "gains", "taps")
REFERENCE_FRAMES, REFERENCE_ONE = 40, 4096


def array(values: Tensor) -> bytes:
    return struct.pack("<II", values.numel(), values.element_size()) + values.contiguous().numpy().tobytes()


def row_scales(weight: Tensor, largest: int) -> Tensor:
    return weight.abs().amax(1).clamp(min=1e-12) / largest


def matrix(weight: Tensor, bias: Tensor, largest: int) -> bytes:
    scales = row_scales(weight, largest)
    whole = (weight / scales[:, None]).round().to(torch.int8 if largest == DENSE else torch.int16)
    return array(whole) + array(scales) + array(bias)


def linear(layer: nn.Linear, largest: int) -> bytes:
    return matrix(layer.weight, layer.bias, largest)


def recurrent(layer: nn.LSTM, largest: int) -> bytes:
    input_weight, state_weight, input_bias, state_bias = layer.parameters()
    return matrix(torch.cat([input_weight, state_weight], 1), input_bias + state_bias, largest)


def weights(network: Network) -> bytes:
    """The library keeps one group in each lane, so the group moves to the inner dimension."""
    shared, rest = network.summary.weight.tensor_split([GROUPS * SHARED], 1)
    shared = shared.unflatten(1, (GROUPS, SHARED // 2, 2)).transpose(1, 2).flatten(1)
    message_weight, message_bias = (
        torch.cat([rows.unflatten(0, (GROUPS, MESSAGE)).transpose(0, 1).flatten(0, 1), hit])
        for rows, hit in zip(network.message.parameters(), network.hit.parameters(), strict=True)
    )
    output_weight, output_bias = (
        torch.cat([gains, taps * TAP_SCALE])
        for gains, taps in zip(network.gains.parameters(), network.taps.parameters(), strict=True)
    )
    parts = [
        linear(network.node, DENSE),
        linear(network.key_value, DENSE),
        array(network.no_node),
        linear(network.patch, GROUPED),
        linear(network.patch_values, GROUPED),
        matrix(network.local.weight, torch.zeros(network.local.out_features), GROUPED),
        array(network.local_bias.T),
        matrix(torch.cat([shared, rest], 1), network.summary.bias, DENSE),
        recurrent(network.memory, DENSE),
        linear(network.query, DENSE),
        matrix(message_weight, message_bias, DENSE),
        recurrent(network.group_memory, GROUPED),
        linear(network.head, GROUPED),
        matrix(output_weight, output_bias, GROUPED),
    ]
    return b"".join(parts)


def round_weights(network: Network) -> None:
    """Gives PyTorch the weights that are embedded, so that the comparison with it can be tight."""
    for name, layer in network.named_children():
        parts = [part for part in layer.parameters() if part.ndim == 2]
        largest = GROUPED if name in GROUPED_LAYERS else DENSE
        scales = row_scales(torch.cat(parts, 1), largest)[:, None]
        for part in parts:
            part.copy_((part / scales).round() * scales)


def sample(name: str) -> Audio:
    samples, rate = soundfile.read(ROOT / "samples" / name, dtype="float32")
    return np.asarray(soxr.resample(samples, rate, FULL_RATE), np.float32)


def reference(network: Network) -> bytes:
    """Features and nodes from the project's samples, then the outputs taught and untaught."""
    talk = (sample("talk.flac")[FULL_RATE:], FULL_RATE, np.ones(769, np.float32))
    features = torch.from_numpy(declack_training.mix(REFERENCE_FRAMES, [talk], [], [])[0])
    nodes = torch.from_numpy(declack_training.lesson_nodes(sample("keyboard.flac"), FULL_RATE))
    parts = [features.view(-1, BANDS, FEATURES).mT, nodes]
    for taught in (True, False):
        inputs = features.view(REFERENCE_FRAMES, 1, -1), nodes.view(1, NODES, -1)
        outputs, _ = network(*inputs, torch.tensor([taught]), torch.zeros(1, network.state_size))
        logits = torch.cat([outputs.speech, outputs.background, outputs.hit[..., None]], -1)
        parts.append(torch.cat([logits.sigmoid(), outputs.taps.mT.flatten(2)], -1))
    return b"".join(array((part * REFERENCE_ONE).round().to(torch.int16)) for part in parts)


def export(network: Network) -> None:
    network.requires_grad_(False)
    (DATA / "network.bin").write_bytes(weights(network))
    round_weights(network)
    (DATA.parent / "tests" / "data" / "network-reference.bin").write_bytes(reference(network))
