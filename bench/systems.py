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
from tools import OUTPUT as KEPT

BASELINES = BUILT / "declack-baselines"
INPUT, OUTPUT = "in.wav", "out.wav"  # In a command, these stand for a case's files.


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
    options: list[str | Path] = ["--profile", profile] if profile else []
    return program([DECLACK, "clean", "--method", method, *options, INPUT, "-o", OUTPUT], taught)


def baseline(method: str, *options: str | Path, taught: bool = False) -> System:
    return program([BASELINES, method, *options, INPUT, OUTPUT], taught)


def program(command: list[str | Path], taught: bool) -> System:
    teacher: list[str | Path] = ["taught", DECLACK] if taught else []
    return System(partial(run_program, command, taught), version_of(*command, *teacher))


def learn(lessons: Iterable[tuple[Audio, int]], profile: Path) -> Path:
    with tempfile.TemporaryDirectory() as folder:
        paths = [write(Path(folder, f"{n}.wav"), *lesson) for n, lesson in enumerate(lessons)]
        # With the fit stored, so that `graph` and `lowrank` need not make it in every run.
        call(DECLACK, "learn", *paths, "-o", profile, "--method", "graph")
    return profile


def learned(lesson: Audio, rate: int) -> Path:
    """Learning takes longer than scoring, so systems share a lesson's profile."""
    profile = KEPT / "profiles" / version_of(DECLACK, str(rate), hashlib.sha256(lesson.tobytes()).hexdigest())
    if not profile.exists():
        profile.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=profile.parent) as folder:
            learn([(lesson, rate)], Path(folder, "taught.declack")).replace(profile)
    return profile


def write(path: Path, audio: Audio, rate: int, subtype: str = "FLOAT") -> Path:
    soundfile.write(path, audio, rate, subtype)
    return path


def unprocessed(case: Case) -> Audio:
    return case.noisy


def run_peer(name: str, case: Case) -> Audio:
    return PEERS[name](case.noisy.astype(np.float32), case.rate).astype(np.float64)


def run_program(command: list[str | Path], taught: bool, case: Case) -> Audio:
    output: Audio
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write(folder / INPUT, case.noisy, case.rate)
        words = [folder / word if word in (INPUT, OUTPUT) else word for word in command]
        if taught and case.teach is not None:
            words += ["--profile", learned(case.teach, case.rate)]
        call(*words)
        output, rate = soundfile.read(folder / OUTPUT)
    if (rate, output.shape) != (case.rate, case.noisy.shape):
        raise RuntimeError(f"{case.name}: the output's length or rate differs from the input's")
    return output
