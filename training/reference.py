"""Stores what PyTorch makes of the project's samples with the embedded weights, for the library's tests."""

from __future__ import annotations

import declack_training
import model_file
import numpy as np
import soundfile
import soxr
import torch
from corpus import FULL_RATE, SPEECH_RATE, Audio
from feed import DEVICE
from network import BANDS, FEATURES, NODE_FRAMES, NODES
from sounds import BIN_HZ
from synthesis import HOP, filtered, resynthesise
from torch import Tensor

FRAMES = 24
LIBRARY = model_file.DATA.parent


def sample(name: str, rate: int) -> Audio:
    samples, native = soundfile.read(LIBRARY.parent.parent / "samples" / name, dtype="float32")
    return np.asarray(soxr.resample(samples, native, rate), np.float32)


def mixed(rate: int) -> tuple[Audio, Tensor, Tensor]:
    """The sample of talk from its first second on, with its features and spectra."""
    talk = sample("talk.flac", rate)[rate:]
    talk[: rate * 22 // 1000] = 0  # A stream's first, partly filled frames then leave no trace.
    arrays = declack_training.mix(FRAMES, [[(talk, rate, np.ones_like(BIN_HZ))], [], [], []])
    features, spectrum = (torch.from_numpy(array).view(FRAMES, 1, -1) for array in arrays[:2])
    return talk, features, spectrum.unflatten(-1, (2, -1))


@torch.no_grad()
def write_reference() -> None:
    networks, features = model_file.load(model_file.DATA), mixed(FULL_RATE)[1]
    nodes = torch.from_numpy(declack_training.lesson_nodes(sample("keyboard.flac", FULL_RATE), FULL_RATE))
    nodes = nodes.view(NODES, NODE_FRAMES, BANDS)[::3]
    talk, _, spectrum = mixed(SPEECH_RATE)
    arrays = {"features": features.view(FRAMES, BANDS, FEATURES).mT, "nodes": nodes}
    for case, taught in (("taught", torch.tensor([True])), ("untaught", torch.tensor([False]))):
        state = torch.zeros(1, sum(networks.state_sizes))
        neural, studio, *_ = networks(features, nodes.flatten(1)[None], taught, ~taught, state)
        for name, (wanted, background, taps, hit, words) in (("neural", neural), ("studio", studio)):
            votes = torch.stack([hit, words], -1).sigmoid()
            arrays[f"{name}.{case}"] = torch.cat([wanted, background, taps.flatten(2), votes], -1)[:, 0]
        if taught:
            around = torch.cat([spectrum[:1], spectrum, spectrum[-1:]])
            kept = filtered(*(part.to(DEVICE) for part in (neural.wanted, neural.taps, around)))
            arrays |= {
                "input": torch.from_numpy(talk[: (FRAMES + 4) * HOP]),
                "output": resynthesise(*kept)[0],
            }
    follows = model_file.checksum((model_file.DATA / "studio.model").read_bytes())
    path = LIBRARY / "tests" / "data" / "networks.reference"
    path.write_bytes(model_file.to_bytes("reference", arrays, follows))
