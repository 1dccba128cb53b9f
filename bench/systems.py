"""Everything that turns a case into enhanced audio."""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from cases import Audio, Case
from peers import PEERS
from tools import BUILT, DECLACK, call

BASELINES = BUILT / "declack-baselines"


@dataclass(frozen=True)
class System:
    enhance: Callable[[Case], Audio]
    version: str  # Changes whenever the output might, so that scores can be kept.


def version_of(*parts: str | Path) -> str:
    """A digest of words and of the content of files."""
    content = (part.read_bytes() if isinstance(part, Path) else part.encode() for part in parts)
    return hashlib.sha256(b"\0".join(content)).hexdigest()


def noisy() -> System:
    return System(unprocessed, "noisy")


def peer(name: str) -> System:
    here = Path(__file__).parent
    return System(partial(run_peer, name), version_of(name, here / "peers.py", here / "requirements.txt"))


def declack(method: str, taught: bool = False, profile: Path | None = None) -> System:
    """`taught` learns from each case's own lesson; `profile` is used for every case."""
    options: list[str | Path] = ["--method", method]
    if profile:
        options += ["--profile", profile]
    return System(partial(run_declack, taught, options), version_of(DECLACK, str(taught), *options))


def baseline(method: str, *options: str | Path) -> System:
    return System(partial(run_baseline, method, options), version_of(BASELINES, method, *options))


def learn(lessons: Iterable[tuple[Audio, int]], profile: Path) -> Path:
    with tempfile.TemporaryDirectory() as folder:
        paths = [write(Path(folder, f"{n}.wav"), *lesson) for n, lesson in enumerate(lessons)]
        call(DECLACK, "learn", *paths, "-o", profile)
    return profile


def write(path: Path, audio: Audio, rate: int, subtype: str = "FLOAT") -> Path:
    soundfile.write(path, audio, rate, subtype)
    return path


def unprocessed(case: Case) -> Audio:
    return case.noisy


def run_peer(name: str, case: Case) -> Audio:
    return PEERS[name](case.noisy.astype(np.float32), case.rate).astype(np.float64)


def run_declack(taught: bool, options: list[str | Path], case: Case) -> Audio:
    def command(noisy: Path, out: Path) -> None:
        lesson: list[str | Path] = []
        if taught and case.teach is not None:
            lesson = ["--profile", learn([(case.teach, case.rate)], noisy.with_suffix(".declack"))]
        call(DECLACK, "clean", noisy, "-o", out, *options, *lesson)

    return through_files(case, command)


def run_baseline(method: str, options: tuple[str | Path, ...], case: Case) -> Audio:
    return through_files(case, lambda noisy, out: call(BASELINES, method, noisy, out, *options))


def through_files(case: Case, command: Callable[[Path, Path], object]) -> Audio:
    output: Audio
    with tempfile.TemporaryDirectory() as folder:
        command(write(Path(folder, "in.wav"), case.noisy, case.rate), Path(folder, "out.wav"))
        output, rate = soundfile.read(Path(folder, "out.wav"))
    if (rate, output.shape) != (case.rate, case.noisy.shape):
        raise RuntimeError(f"{case.name}: the output's length or rate differs from the input's")
    return output
