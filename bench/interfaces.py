"""Every method through every interface, and learning, varying one factor at a time.

Figures are CPU time. Each round is a fresh process, and includes setting the method up.
"""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from cases import Audio, typing_audio
from report import arguments, heading, table
from systems import learn, write

from tools import BUILT, DECLACK, METHODS, OUTPUT, ROOT, TEACHABLE, call, cpu_seconds

TIMERS: dict[str, list[object]] = {
    "Rust": [BUILT / "declack-timer"],
    "C": [OUTPUT / "timer"],
    "Python": [sys.executable, ROOT / "bench/timers/timer.py"],
}
PLUGIN_TIMER = BUILT / "examples/timer"
RATES = (8_000, 16_000, 44_100, 48_000, 96_000)
HOUR = 3600
BATCH_FILES = 20
ROUNDS = 3
CELL_SECONDS = 0.4  # No further round starts once a cell has had this much CPU time.
SLOWEST_HOUR_SECONDS = 10  # Without --thorough, an hour that would take longer is left out.
SLOW_METHOD_SECONDS = {"ldlsd": 5}  # Of audio, in place of a minute.


@dataclass(frozen=True)
class Setting:
    method: str = "neural"
    rate: int = 48_000
    channels: int = 1
    seconds: int = 60
    taught: bool = True
    simd: str | None = None
    lesson: bool = False  # The noise alone, in place of noisy speech.


class Bench:
    """Each timing method takes a setting and returns CPU seconds."""

    def __init__(self, corpus: Path, folder: Path) -> None:
        self.folder, self.out = folder, folder / "out"
        self.audio = {rate: typing_audio(corpus, rate, 60) for rate in RATES}
        self.profile = learn([(self.audio[48_000][1], 48_000)], folder / "keys.declack")

    def samples(self, setting: Setting) -> Audio:
        """At most a minute."""
        frames = min(setting.seconds, 60) * setting.rate
        mono = np.resize(self.audio[setting.rate][setting.lesson], frames)
        return np.stack([np.roll(mono, n * setting.rate) for n in range(setting.channels)], axis=1)

    def wav(self, setting: Setting) -> Path:
        path = self.folder / f"{setting.rate}-{setting.channels}-{setting.seconds}-{setting.lesson}.wav"
        if not path.exists():
            with soundfile.SoundFile(path, "w", setting.rate, setting.channels, "PCM_16") as file:
                samples = self.samples(setting)
                for _ in range(max(setting.seconds // 60, 1)):
                    file.write(samples)
        return path

    def raw(self, setting: Setting) -> tuple[int, int, Path]:
        self.samples(setting).astype("<f4").tofile(path := self.folder / "samples.f32")
        return setting.rate, setting.channels, path

    def profiles(self, setting: Setting) -> list[Path]:
        return [self.profile] if setting.taught and setting.method in TEACHABLE else []

    def declack(self, *words: object, stdin: bytes = b"") -> float:
        self.out.mkdir()
        seconds = cpu_seconds(partial(call, DECLACK, *words, stdin=stdin))
        shutil.rmtree(self.out)
        return seconds

    def clean(self, setting: Setting, source: object, target: object, stdin: bytes = b"") -> float:
        options = [f"--method={setting.method}", *(f"--profile={path}" for path in self.profiles(setting))]
        return self.declack("clean", source, "-o", target, *options, stdin=stdin)

    def command(self, setting: Setting) -> float:
        if setting.lesson:
            return self.declack("learn", self.wav(setting), "-o", self.out / "keys.declack")
        return self.clean(setting, self.wav(setting), self.out / "clean.wav")

    def pipe(self, setting: Setting) -> float:
        return self.clean(setting, "-", "-", self.wav(setting).read_bytes())

    def batch(self, setting: Setting) -> float:
        (folder := self.folder / "batch").mkdir(exist_ok=True)
        for n, clip in enumerate(np.array_split(self.samples(setting), BATCH_FILES)):
            write(folder / f"{n}.wav", clip, setting.rate, "PCM_16")
        return self.clean(setting, folder, self.out)

    def library(self, language: str, job: str, setting: Setting) -> float:
        env = {"DECLACK_SIMD": setting.simd} if setting.simd else {}
        words = [job, *self.raw(setting), setting.method, *self.profiles(setting)]
        return float(call(*TIMERS[language], *words, env=env))

    def plugin(self, kind: str, setting: Setting) -> float:
        return float(call(PLUGIN_TIMER, kind, *self.raw(setting), env={"DECLACK_PROFILE": str(self.profile)}))


Timing = Callable[[Setting], float]


def best(timing: Timing, setting: Setting) -> float:
    rounds = [timing(setting)]
    while len(rounds) < ROUNDS and sum(rounds) < CELL_SECONDS:
        rounds.append(timing(setting))
    return min(rounds)


def speed(timing: Timing, setting: Setting) -> str:
    """Counts every channel, so that stereo compares with mono."""
    return f"{setting.seconds * setting.channels / best(timing, setting):,.0f}"


def build_timers() -> None:
    OUTPUT.mkdir(parents=True, exist_ok=True)
    include, library = ROOT / "crates/declack-capi/include", BUILT / "libdeclack_capi.a"
    call("cc", "-O2", ROOT / "bench/timers/timer.c", "-I", include, library, "-lm", "-o", *TIMERS["C"])
    manifest = ["--manifest-path", ROOT / "Cargo.toml"]
    call("cargo", "build", "--release", "--workspace", "--example", "timer", *manifest)
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--force-reinstall", ROOT)


def print_methods(bench: Bench, methods: list[str], thorough: bool) -> None:
    bases = [Setting(method, seconds=SLOW_METHOD_SECONDS.get(method, 60)) for method in methods]
    header = ["", *(f"`{s.method}`" + ("" if s.seconds == 60 else f" ({s.seconds} s)") for s in bases)]

    def row(label: str, cell: Callable[[Setting], str]) -> list[str]:
        return [label, *map(cell, bases)]

    def interfaces() -> Iterable[list[str]]:
        yield row("Command, WAV file", partial(speed, bench.command))
        yield row("Command, pipe", partial(speed, bench.pipe))
        yield row(f"Command, folder of {BATCH_FILES} files", partial(speed, bench.batch))
        for job, label in ("clip", "whole clip"), ("blocks", "10 ms blocks"):
            for language in TIMERS:
                yield row(f"{language}, {label}", partial(speed, partial(bench.library, language, job)))
        for kind in "ladspa", "clap":
            # The plug-ins have the default method only.
            figure = speed(partial(bench.plugin, kind), Setting())
            yield [f"{kind.upper()}, 10 ms blocks", *(figure if m == "neural" else "" for m in methods)]

    blocks = partial(bench.library, "Rust", "blocks")

    def factors() -> Iterable[list[str]]:
        for rate in RATES:
            figures = [speed(blocks, replace(base, rate=rate)) for base in bases]
            floor = speed(partial(bench.library, "Rust", "fft"), Setting(rate=rate))
            yield [f"{rate / 1000:g} kHz", *figures, floor]
        yield [*row("Stereo, for each channel", lambda s: speed(blocks, replace(s, channels=2))), ""]
        yield [*row("Untaught", lambda s: speed(blocks, replace(s, taught=False))), ""]
        yield [*row("At most AVX2", lambda s: speed(blocks, replace(s, simd="avx2"))), ""]

    def duration(seconds: int, base: Setting) -> str:
        if seconds == HOUR and not thorough:
            expected = bench.command(base) * HOUR / base.seconds
            if expected > SLOWEST_HOUR_SECONDS:
                return "not run"
        return f"{best(bench.command, replace(base, seconds=seconds)):.3f}"

    heading("Interfaces, in times real time (a minute of 48 kHz mono, taught)")
    table(header, interfaces())
    heading("One factor changed, in times real time (Rust, 10 ms blocks)")
    table([*header, "The two FFTs alone"], factors())
    heading("Length, in CPU seconds (command)")
    lengths = {"1 s": 1, "1 min": 60, "1 h": HOUR}
    table(["", *(f"`{m}`" for m in methods)], (row(k, partial(duration, n)) for k, n in lengths.items()))


def print_learning(bench: Bench) -> None:
    base = Setting(seconds=10, taught=False, lesson=True)
    jobs: dict[str, tuple[Timing, Setting]] = {"Command": (bench.command, base)}
    jobs |= {language: (partial(bench.library, language, "learn"), base) for language in TIMERS}
    changes = {f"{rate / 1000:g} kHz": replace(base, rate=rate) for rate in RATES if rate != base.rate}
    changes |= {"stereo": replace(base, channels=2)}
    changes |= {"1 min": replace(base, seconds=60), "1 h": replace(base, seconds=HOUR)}
    jobs |= {f"Command, {label}": (bench.command, setting) for label, setting in changes.items()}
    heading("Learning (10 s of 48 kHz mono)")
    table(["", "CPU seconds"], ([label, f"{best(*job):.2f}"] for label, job in jobs.items()))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--thorough", action="store_true", help="give the slow methods an hour, too")
    options = parser.parse_args()
    build_timers()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.corpus, Path(folder))
        print_methods(bench, options.methods, options.thorough)
        print_learning(bench)


if __name__ == "__main__":
    main()
