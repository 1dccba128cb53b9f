"""The training recordings, decoded once and split into a fitting and a validation part."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

Audio = NDArray[np.float32]
FULL_RATE, SPEECH_RATE = 48_000, 16_000


@dataclass(frozen=True)
class Corpus:
    speech: list[Audio]  # At SPEECH_RATE; everything else is at FULL_RATE.
    fullband_speech: list[Audio]
    backgrounds: list[Audio]
    rooms: list[Audio]
    objects: dict[str, list[list[Audio]]]  # By kind, each object's hits.


def decode(path: Path, rate: int, cache: Path) -> Audio:
    stored = cache / f"{path.parent.name}-{path.stem}-{rate}.npy"
    if not stored.exists():
        samples, native = soundfile.read(path, dtype="float32", always_2d=True)
        cache.mkdir(parents=True, exist_ok=True)
        partial = stored.with_suffix(".part.npy")
        np.save(partial, soxr.resample(np.ascontiguousarray(samples[:, 0]), native, rate))
        partial.rename(stored)
    return np.asarray(np.load(stored, mmap_mode="r"))


def split_hits(samples: Audio) -> list[Audio]:
    """A transient file holds one object's hits, each followed by 100 ms of zeros."""
    sounding = np.flatnonzero(samples)
    runs = np.split(sounding, np.flatnonzero(np.diff(sounding) > FULL_RATE // 11) + 1)
    return [samples[run[0] : run[-1] + 1] for run in runs if len(run) > 100]


def load(folder: Path, cache: Path, validation: bool) -> Corpus:
    """One file in every dozen or so is kept for validation; the few full-band talkers are shared."""

    def part(pattern: str, every: int) -> list[Path]:
        paths = enumerate(sorted(folder.glob(pattern)))
        return [path for index, path in paths if (index % every == every - 1) == validation]

    def decoded(paths: list[Path], rate: int = FULL_RATE) -> list[Audio]:
        with ThreadPoolExecutor() as threads:
            return list(threads.map(lambda path: decode(path, rate, cache), paths))

    objects: dict[str, list[list[Audio]]] = {}
    for path, samples in zip(paths := part("transients/*/*", 13), decoded(paths), strict=True):
        objects.setdefault(path.parent.name, []).append(split_hits(samples))
    return Corpus(
        speech=decoded(part("speech/*", 20), SPEECH_RATE),
        fullband_speech=decoded(sorted(folder.glob("speech/fullband-*"))),
        backgrounds=decoded(part("background/*", 11)),
        rooms=decoded(part("rooms/*", 12)),
        objects=objects,
    )
