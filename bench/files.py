"""The command's speed and memory on pipes, batches, file formats and plots.

It makes its audio from samples/ with ffmpeg, and needs Linux, two idle cores and declack-timer
built beside the binary.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from pathlib import Path

from report import heading, table

from tools import DECLACK, ROOT, call, cpu_seconds

LONG = 600  # seconds
CLIPS, CLIP = 1000, 3
BATCH_RATE = 16_000
Row = tuple[str, str]


def peak_megabytes(pid: int) -> float:
    """The most memory that a process has held so far, or 0 once it has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1000 if found else 0.0


@dataclass
class Bench:
    binary: Path
    method: str
    repeats: int
    folder: Path

    def talk(self, name: str, rate: int, seconds: float, *options: str) -> Path:
        path = self.folder / name
        source = ("-stream_loop", -1, "-i", self.folder / "talk.wav")
        call("ffmpeg", "-v", "error", "-y", *source, "-t", seconds, "-ar", rate, *options, path)
        return path

    def command(self, *arguments: object) -> list[str]:
        return [str(word) for word in (self.binary, "clean", "-q", "--method", self.method, *arguments)]

    def clean(self, source: Path, name: str, *options: object) -> tuple[float, float]:
        """The CPU and wall-clock seconds of one run into an empty folder."""
        out = self.folder / "out"
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        start = time.perf_counter()
        cpu = cpu_seconds(partial(call, *self.command(source, "-o", out / name, *options)))
        return cpu, time.perf_counter() - start

    def cpu(self, source: Path, name: str, *options: object) -> Callable[[], float]:
        """On one core."""
        return lambda: self.clean(source, name, "--jobs", 1, *options)[0]

    def wall(self, source: Path, name: str, *options: object) -> Callable[[], float]:
        return lambda: self.clean(source, name, *options)[1]

    def best(self, *jobs: Callable[[], float]) -> list[float]:
        """Each job's least time. They take turns, so that they meet the same conditions."""
        rounds = [[job() for job in jobs] for _ in range(self.repeats)]
        return [min(times) for times in zip(*rounds, strict=True)]

    def start_up(self) -> Iterator[Row]:
        clip, profile = self.talk("blip.wav", 48_000, 0.01), self.folder / "keyboard.declack"
        call(self.binary, "learn", ROOT / "samples/keyboard.flac", "-o", profile)
        for name, options in {"no profile": (), "a profile": ("--profile", profile)}.items():
            seconds = min(self.wall(clip, "a.wav", *options)() for _ in range(10 * self.repeats))
            yield f"Start-up with {name}", f"{seconds * 1000:.1f} ms"

    def wav(self) -> Iterator[Row]:
        for rate in (16_000, 48_000):
            raw = self.talk("long.f32", rate, LONG, "-f", "f32le")
            timer = (self.binary.with_name("declack-timer"), "blocks", rate, 1, raw, self.method)
            engine, whole = self.best(
                partial(lambda words: float(call(*words)), timer),
                self.cpu(self.talk("long.wav", rate, LONG), "a.wav"),
            )
            yield (
                f"16-bit WAV in and out at {rate // 1000} kHz, over the engine",
                f"{whole / engine - 1:+.1%}",
            )

    def formats(self) -> Iterator[Row]:
        wav = self.talk("long.wav", 48_000, LONG)
        plain, plot, flac = self.best(
            self.cpu(wav, "a.wav"),
            self.cpu(wav, "a.wav", "--plot", self.folder / "out/a.png"),
            self.cpu(wav, "a.flac"),
        )
        yield "`--plot` of ten minutes at 48 kHz adds", f"{plot - plain:.2f} s"
        yield "WAV to WAV at 48 kHz", f"{LONG / plain:,.0f}x"
        yield "WAV to FLAC", f"{LONG / flac:,.0f}x, or {flac / plain - 1:+.0%} over WAV to WAV"
        seconds = 120
        for kind in ("flac", "mp3", "m4a", "opus"):
            source = self.talk(f"a.{kind}", 48_000, seconds)
            yield f"{kind.upper()} to WAV", f"{seconds / self.best(self.cpu(source, 'a.wav'))[0]:,.0f}x"

    def cores(self) -> Iterator[Row]:
        for name, channels in (("mono", 1), ("stereo", 2)):
            wav = self.talk("long.wav", 48_000, LONG, "-ac", str(channels))
            runs = [
                [self.clean(wav, "a.flac", "--jobs", jobs) for jobs in (1, 2)] for _ in range(self.repeats)
            ]
            (cpu_1, wall_1), (cpu_2, wall_2) = (
                min(times, key=itemgetter(1)) for times in zip(*runs, strict=True)
            )
            yield (
                f"Ten minutes of {name} WAV to FLAC on two cores, beside one",
                f"{wall_1 / wall_2:.2f}x, for {cpu_2 / cpu_1 - 1:+.0%} CPU time, in {self.megabytes(wav):.0f} MB",
            )

    def megabytes(self, source: Path) -> float:
        """The most memory that a run on two cores takes."""
        command = self.command(source, "-fo", self.folder / "out/a.flac", "--jobs", 2)
        with subprocess.Popen(command) as child:
            peak = 0.0
            while child.poll() is None:
                peak = peak_megabytes(child.pid) or peak
                time.sleep(0.05)
        return peak

    def learn(self) -> Iterator[Row]:
        def once() -> float:
            start = time.perf_counter()
            call(self.binary, "learn", ROOT / "samples/keyboard.flac", "-o", "-")
            return time.perf_counter() - start

        yield "`learn` from ten seconds", f"{self.best(once)[0] * 1000:.0f} ms"

    def pipe(self) -> Iterator[Row]:
        ten_seconds = self.talk("ten.raw", 48_000, 10, "-f", "s16le").read_bytes()
        header = call("ffmpeg", "-v", "error", "-i", self.talk("a.wav", 48_000, 1), "-t", 0, "-f", "wav", "-")
        peaks: list[float] = []

        def feed(seconds: int) -> None:
            command = self.command("-", "-o", "-", "--jobs", 1)
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as child:
                assert child.stdin
                child.stdin.writelines([header, *[ten_seconds] * (seconds // 10)])
                peaks.append(peak_megabytes(child.pid))
            assert child.returncode == 0

        def child_cpu(seconds: int) -> float:
            before = os.times()
            feed(seconds)
            return sum(os.times()[2:4]) - sum(before[2:4])

        for name, seconds, runs in (("Three minutes", 180, 10), ("Three hours", 10_800, 1)):
            speed = seconds * runs / sum(child_cpu(seconds) for _ in range(runs))
            yield f"{name} through a pipe at 48 kHz", f"{speed:,.0f}x, {peaks[-1]:.1f} MB"

    def batch(self) -> Iterator[Row]:
        clips, clip = self.folder / "clips", self.talk("clip.wav", BATCH_RATE, CLIP)
        clips.mkdir()
        for number in range(CLIPS):
            shutil.copy(clip, clips / f"{number}.wav")
        joined = self.talk("joined.wav", BATCH_RATE, CLIPS * CLIP)
        one, two, whole = self.best(
            self.wall(clips, "", "--jobs", 1),
            self.wall(clips, "", "--jobs", 2),
            self.wall(joined, "a.wav", "--jobs", 1),
        )
        yield "1,000 three-second clips at 16 kHz, one core", f"{CLIPS * CLIP / one:,.0f}x"
        yield "The same, beside one file as long", f"{whole / one:.0%}"
        yield "The same on two cores, beside one", f"{one / two:.2f}x"


PARTS = ("start_up", "wav", "formats", "cores", "learn", "pipe", "batch")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", help="not used; bench/run passes it to every part")
    parser.add_argument("--bin", type=Path, default=DECLACK)
    parser.add_argument("--method", default="studio")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        call("ffmpeg", "-v", "error", "-i", ROOT / "samples/talk.flac", Path(folder, "talk.wav"))
        bench = Bench(options.bin.resolve(), options.method, options.repeats, Path(folder))
        heading(f"Files, pipes and batches (`{options.method}`)")
        print("Start-up, cores, `learn` and batches are wall-clock time; the rest is CPU time on one core.\n")
        table(["Job", "Result"], (row for part in options.only for row in getattr(bench, part)()))


if __name__ == "__main__":
    main()
