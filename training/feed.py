"""Batches for training: every spare core makes scenes, and lanes draw from the latest."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from corpus import Corpus
from scenes import Scene, Studio
from sounds import FRAMES
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
SHELF = 768  # Scenes to draw from.
POOL = 240  # Backgrounds in use at once. With few, the network learns each by heart as it goes by.
CARRIED = 0.25  # The share of scenes that go on from the last one's state, as a long recording does.


class Batch(NamedTuple):
    """A stretch of each scene, with frames first and scenes second. The fields are a Scene's."""

    features: Tensor
    spectrum: Tensor  # With one more frame at each end.
    speech: Tensor
    powers: Tensor
    nodes: Tensor
    taught: Tensor
    continues: Tensor  # Whether the network keeps its state from the last batch.


class Scenes(IterableDataset[Scene]):
    def __init__(self, corpus: Corpus, seed: list[int]) -> None:
        self.corpus, self.seed = corpus, seed

    def __iter__(self) -> Iterator[Scene]:
        worker = get_worker_info()
        assert worker is not None
        rng = np.random.default_rng([*self.seed, worker.id])
        return iter(Studio(self.corpus, rng, POOL // worker.num_workers + 1).scene, None)


def scene_stacks(corpus: Corpus, seed: list[int], count: int) -> Iterator[Scene]:
    """`count` new scenes at a time, on the device."""
    workers = max((os.cpu_count() or 1) - 1, 1)
    loader = DataLoader(
        Scenes(corpus, seed), count, num_workers=workers, prefetch_factor=6, pin_memory=DEVICE.type == "cuda"
    )
    return (Scene(*(part.to(DEVICE, non_blocking=True) for part in stack)) for stack in loader)


def stretch(scenes: Scene, which: Tensor, start: Tensor, frames: int, continues: Tensor) -> Batch:
    around = (start + torch.arange(-1, frames + 1, device=DEVICE)[:, None]).clamp(0, FRAMES - 1)
    within = around[1:-1]
    return Batch(
        scenes.features[which, within],
        scenes.spectrum[which, around],
        scenes.speech[which, within],
        scenes.powers[which, within],
        scenes.nodes[which],
        scenes.taught[which],
        continues,
    )


def whole_scenes(corpus: Corpus, count: int) -> Batch:
    """The same scenes every time, less those without speech."""
    stacks = [stack for _, stack in zip(range(count // 8), scene_stacks(corpus, [0], 8), strict=False)]
    scenes = Scene(*map(torch.cat, zip(*stacks, strict=True)))
    which = scenes.speech.flatten(1).any(1).nonzero()[:, 0]
    return stretch(scenes, which, torch.zeros_like(which), FRAMES, which < 0)


def batches(corpus: Corpus, seed: list[int], lanes: int, frames: int, fresh: int) -> Iterator[Batch]:
    """Each lane goes through a scene in order, so that the network learns from states it made itself.

    `fresh` scenes on the shelf are replaced for each batch.
    """
    stacks = scene_stacks(corpus, seed, fresh)
    shelf = Scene(*(part.new_empty(SHELF // fresh * fresh, *part.shape[1:]) for part in next(stacks)))
    start = torch.arange(lanes, device=DEVICE) * frames % FRAMES
    which = torch.arange(lanes, device=DEVICE)
    for index, stack in enumerate(stacks):
        for row, part in zip(shelf, stack, strict=True):
            row[index * fresh % len(row) :][:fresh] = part
        stocked = min((index + 1) * fresh, len(shelf.taught))
        if stocked >= lanes:
            which = which.where(start > 0, torch.randint_like(which, stocked))
            continues = (start > 0) | (torch.rand(lanes, device=DEVICE) < CARRIED)
            yield stretch(shelf, which, start, frames, continues)
            start = (start + frames) % FRAMES
