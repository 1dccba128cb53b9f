"""The training recordings, decoded once and split into a fitting and a validation part."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

Audio = NDArray[np.float32]
Stored = NDArray[np.int16]  # Peak-normalised.
FULL_RATE, SPEECH_RATE = 48_000, 16_000
VALIDATION_ONE_IN = 15


@dataclass(frozen=True)
class Corpus:
    speech: list[Stored]  # At SPEECH_RATE; everything else is at FULL_RATE.
    fullband_speech: list[Stored]
    voices: list[Stored]
    music: list[Stored]
    backgrounds: list[Stored]
    rooms: list[Stored]
    objects: dict[str, list[list[Stored]]]  # By kind, each object's hits.


def decode(path: Path, rate: int, cache: Path) -> Stored:
    stored = cache / f"{path.parent.name}-{path.stem}-{rate}.npy"
    if not stored.exists():
        samples, native = soundfile.read(path, dtype="float32", always_2d=True)
        samples = soxr.resample(np.ascontiguousarray(samples[:, 0]), native, rate)
        cache.mkdir(parents=True, exist_ok=True)
        partial = stored.with_suffix(".part.npy")
        np.save(partial, np.round(samples * (32767 / (np.abs(samples).max() + 1e-20))).astype(np.int16))
        partial.rename(stored)
    return np.asarray(np.load(stored))


def split_hits(samples: Stored) -> list[Stored]:
    """A transient file holds one object's hits, each followed by 100 ms of zeros."""
    sounding = np.flatnonzero(samples)
    runs = np.split(sounding, np.flatnonzero(np.diff(sounding) > FULL_RATE // 11) + 1)
    return [samples[run[0] : run[-1] + 1] for run in runs if len(run) > 100]


def is_validation(path: Path) -> bool:
    """By the name alone, so that adding recordings moves no other."""
    return zlib.crc32(path.stem.encode()) % VALIDATION_ONE_IN == 0


def load(folder: Path, cache: Path, validation: bool) -> Corpus:
    def decoded(pattern: str, rate: int = FULL_RATE) -> list[Stored]:
        paths = sorted(folder.glob(pattern))
        return [decode(path, rate, cache) for path in paths if is_validation(path) == validation]

    objects = {
        kind.name: [hits for samples in decoded(f"transients/{kind.name}/*") if (hits := split_hits(samples))]
        for kind in sorted(folder.glob("transients/*"))
    }
    return Corpus(
        speech=decoded("speech/*", SPEECH_RATE),
        fullband_speech=decoded("speech/fullband-*"),
        voices=decoded("voices/*"),
        music=decoded("music/*"),
        backgrounds=decoded("background/*"),
        rooms=decoded("rooms/*"),
        objects={kind: sources for kind, sources in objects.items() if sources},
    )
