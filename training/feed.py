"""Batches for training: lanes go through scenes that they draw from the latest made."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from corpus import Corpus
from scenes import Scene, Scenery
from sounds import FRAMES, pick
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
HAS_BFLOAT16 = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
PRECISION = torch.bfloat16 if HAS_BFLOAT16 else torch.float32
SHELF = 400  # Scenes to draw from.
POOL = 560  # Backgrounds in use at once. With few, the network learns each by heart as it goes by.
USES = 1.4  # How often a scene is drawn, on average. Making one costs a fifth of learning from it.
CARRIED = 0.3  # The share of scenes that go on from the last one's state, as a long recording does.


class Batch(NamedTuple):
    """A stretch of each scene, with frames first and scenes second. The fields are a Scene's."""

    features: Tensor
    spectrum: Tensor  # With one more frame at each end.
    wanted: Tensor
    powers: Tensor
    talk: Tensor
    nodes: Tensor
    taught: Tensor
    removes_music: Tensor
    continues: Tensor  # Whether the networks keep their state from the last batch.


class Scenes(IterableDataset[Scene]):
    def __init__(self, corpus: Corpus, seed: list[int]) -> None:
        self.corpus, self.seed = corpus, seed

    def __iter__(self) -> Iterator[Scene]:
        worker = get_worker_info()
        index, count = (worker.id, worker.num_workers) if worker else (0, 1)
        return iter(
            Scenery(self.corpus, np.random.default_rng([*self.seed, index]), POOL // count + 8).scene, None
        )


def scenes(corpus: Corpus, seed: list[int]) -> Iterator[Scene]:
    """Beside a GPU, every spare core makes them. A CPU is better kept at one job at a time."""
    workers = len(os.sched_getaffinity(0)) - 1 if DEVICE.type == "cuda" else 0
    loader = DataLoader(Scenes(corpus, seed), None, num_workers=workers)
    return (Scene(*(part.to(DEVICE) for part in scene)) for scene in loader)


def stretches(lanes: list[tuple[Scene, int]], frames: int, continues: list[bool]) -> Batch:
    """From each scene, the frames from its start on."""
    within = [(*(part[at : at + frames] for part in scene[:5]), *scene[5:]) for scene, at in lanes]
    around = torch.arange(-1, frames + 1, device=DEVICE)
    spectra = [scene.spectrum[(at + around).clamp(0, len(scene.spectrum) - 1)] for scene, at in lanes]
    features, _, wanted, powers, talk, *whole = zip(*within, strict=True)
    by_frame = [torch.stack(list(parts), 1) for parts in (features, spectra, wanted, powers, talk)]
    return Batch._make([*by_frame, *map(torch.stack, whole), torch.tensor(continues, device=DEVICE)])


def whole_scenes(corpus: Corpus, batch_count: int, lanes: int) -> list[Batch]:
    """The same scenes every time."""
    made = iter(Scenes(corpus, [0]))
    drawn = (
        [Scene(*(part.to(DEVICE) for part in next(made))) for _ in range(lanes)] for _ in range(batch_count)
    )
    return [stretches([(scene, 0) for scene in batch], FRAMES, [False] * lanes) for batch in drawn]


def batches(corpus: Corpus, seed: list[int], lane_count: int, frames: int) -> Iterator[Batch]:
    """Each lane goes through a scene in order, so that the networks learn from states they made themselves."""
    made, rng = scenes(corpus, seed), np.random.default_rng(seed)
    shelf = deque((next(made) for _ in range(SHELF // 4)), SHELF)
    lanes = [(shelf[lane % len(shelf)], lane * frames % FRAMES) for lane in range(lane_count)]
    while True:
        yield stretches(lanes, frames, [at > 0 or rng.random() < CARRIED for _, at in lanes])
        for lane, (scene, at) in enumerate(lanes):
            if at + 2 * frames <= len(scene.talk):
                lanes[lane] = scene, at + frames
                continue
            if rng.random() < 1 / USES:
                shelf.append(next(made))
            lanes[lane] = pick(shelf, rng), 0
