"""Writes a network as the file that the library loads, and reads one back to train it further.

docs/model-format.md describes the file.
"""

from __future__ import annotations

import io
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from network import Networks, Tier
from torch import Tensor, nn

DATA = Path(__file__).resolve().parent.parent / "crates" / "declack" / "data"
MAGIC, VERSION = b"DCLKMODL", 1
KINDS = {1: "<i1", 2: "<i2", 4: "<f4"}  # By the size of one item.
# The layers that the groups share are small, so they can afford more bits.
GROUPED = ("patch", "patch_values", "local", "group_memory", "head", "readout")
LARGEST_DENSE, LARGEST_GROUPED = 127, 1023
LARGEST_ROW_SUM = 130_000  # With 16-bit activations within ±8, the sum then fits 32 bits.


def layers(network: nn.Module) -> Iterator[tuple[str, list[Tensor], list[Tensor]]]:
    """Each layer's matrices, which are stored side by side, and its biases, which are stored summed."""
    for name, layer in network.named_modules():
        if isinstance(layer, nn.Linear | nn.LSTM):
            parts = list(layer.parameters())
            yield name, [part for part in parts if part.ndim == 2], [part for part in parts if part.ndim == 1]


def loose_parameters(network: nn.Module) -> dict[str, Tensor]:
    in_layers = {id(part) for _, matrices, biases in layers(network) for part in matrices + biases}
    return {name: part for name, part in network.named_parameters() if id(part) not in in_layers}


def quantised(network: nn.Module) -> dict[str, Tensor]:
    arrays = loose_parameters(network)
    for name, tier in network.named_children():
        if isinstance(tier, Tier):
            arrays[f"{name}.stride"] = torch.tensor([float(tier.sizes.stride)])
    for name, matrices, biases in layers(network):
        is_grouped, weight = name.split(".")[-1] in GROUPED, torch.cat(matrices, 1)
        by_peak = weight.abs().amax(1) / (LARGEST_GROUPED if is_grouped else LARGEST_DENSE)
        scales = torch.maximum(by_peak, weight.abs().sum(1) / LARGEST_ROW_SUM).clamp(min=1e-12)
        arrays[f"{name}.weight"] = (
            (weight / scales[:, None]).round().to(torch.int16 if is_grouped else torch.int8)
        )
        arrays[f"{name}.scale"] = scales
        arrays[f"{name}.bias"] = sum(biases, torch.zeros_like(scales))
    return arrays


def text(name: str) -> bytes:
    return bytes([len(name)]) + name.encode()


def to_bytes(name: str, arrays: dict[str, Tensor], follows: int = 0) -> bytes:
    body = MAGIC + struct.pack("<H", VERSION) + text(name) + struct.pack("<IH", follows, len(arrays))
    for key, array in arrays.items():
        body += text(key) + struct.pack(f"<BB{array.ndim}I", array.element_size(), array.ndim, *array.shape)
        body += array.detach().cpu().contiguous().numpy().tobytes()
    return body + struct.pack("<I", zlib.crc32(body))


def from_bytes(data: bytes) -> dict[str, Tensor]:
    if not data.startswith(MAGIC + struct.pack("<H", VERSION)) or zlib.crc32(data[:-4]) != checksum(data):
        raise ValueError(f"not a whole model of version {VERSION}")
    file = io.BytesIO(data[len(MAGIC) + 2 :])

    def numbers(layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, file.read(struct.calcsize(layout)))

    file.read(*numbers("B"))
    arrays = {}
    for _ in range(numbers("<IH")[1]):
        name, (size, dimensions) = file.read(*numbers("B")).decode(), numbers("BB")
        shape = numbers(f"<{dimensions}I")
        values = np.frombuffer(file.read(size * int(np.prod(shape))), KINDS[size])
        arrays[name] = torch.tensor(values.reshape(shape), dtype=torch.float32)
    return arrays


def checksum(data: bytes) -> int:
    return int.from_bytes(data[-4:], "little")


def save(networks: Networks, folder: Path) -> None:
    neural = to_bytes("neural", quantised(networks.neural))
    (folder / "neural.model").write_bytes(neural)
    (folder / "studio.model").write_bytes(to_bytes("studio", quantised(networks.studio), checksum(neural)))


@torch.no_grad()
def load(folder: Path) -> Networks:
    networks = Networks()
    for network_name, network in networks.named_children():
        arrays = from_bytes((folder / f"{network_name}.model").read_bytes())
        for name, part in loose_parameters(network).items():
            part.copy_(arrays[name])
        for name, matrices, biases in layers(network):
            weight = arrays[f"{name}.weight"] * arrays[f"{name}.scale"][:, None]
            for part, values in zip(
                matrices, weight.split([part.shape[1] for part in matrices], 1), strict=True
            ):
                part.copy_(values)
            for part in biases:
                part.copy_(arrays[f"{name}.bias"] / len(biases))
    return networks
