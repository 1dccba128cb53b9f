"""Downloads the recordings that sources/ lists, and adds them to a corpus's train folder."""

from __future__ import annotations

import csv
import io
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr
from corpus import FULL_RATE, Audio
from events import object_file, spoken_span

SOURCES = Path(__file__).resolve().parent / "sources"
SPEECH_LEVEL, SPEECH_FILE_SECONDS = 0.04, 120
Row = dict[str, str]


def rows(name: str) -> list[Row]:
    with (SOURCES / f"{name}.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def downloaded(origin: str, downloads: Path) -> Callable[[str], bytes]:
    """Gets a repository or a Debian package, unless it is there, and returns a reader of its files."""
    host, name = origin.split(":")
    folder = downloads / re.split("[@=]", name)[0].replace("/", "+")
    if host == "debian":
        if not (folder / "usr").exists():
            folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(["apt-get", "-qq", "download", name], cwd=folder, check=True)
            subprocess.run(["dpkg", "--extract", *folder.glob("*.deb"), folder], check=True)
        return lambda path: (folder / path).read_bytes()
    repository, commit = name.split("@")
    if not (folder / "repo").exists():
        subprocess.run(
            ["git", "clone", "--bare", f"https://github.com/{repository}", folder / "repo"], check=True
        )
    return lambda path: subprocess.check_output(["git", "-C", folder / "repo", "show", f"{commit}:{path}"])


def speech_files(talkers: Iterable[list[Audio]], rate: int) -> Iterator[Audio]:
    """Clips at one level. A talker stays in one file, and so on one side of the validation split."""
    gathered: list[Audio] = []
    for clips in talkers:
        gathered += [clip * SPEECH_LEVEL / clip.std() for clip in clips if clip.any()]
        if sum(map(len, gathered)) > SPEECH_FILE_SECONDS * rate:
            yield np.concatenate(gathered)
            gathered = []
    if gathered:
        yield np.concatenate(gathered)


def files_of(source: Row, downloads: Path) -> Iterator[tuple[str, Audio]]:
    """Each file's place in the corpus, and its samples."""
    read, name, rate = downloaded(source["origin"], downloads), source["name"], int(source["rate"])
    folders: dict[str, dict[str, list[Audio]]] = defaultdict(lambda: defaultdict(list))
    for clip in rows(name):
        samples, native = soundfile.read(io.BytesIO(read(clip["path"])), dtype="float32", always_2d=True)
        samples = soxr.resample(samples.mean(1), native, rate)
        samples = spoken_span(samples, rate) if source["trims"] == "yes" else np.trim_zeros(samples)
        folders[clip["folder"]][clip["group"] or Path(clip["path"]).stem].append(samples)
    for index, samples in enumerate(speech_files(folders.pop("speech", {}).values(), rate)):
        yield f"speech/{'fullband-' if rate == FULL_RATE else ''}{name}-{index:03}", samples
    for folder, groups in folders.items():
        join = object_file if folder.startswith("transients/") else np.concatenate
        for group, clips in groups.items():
            yield f"{folder}/{name}-" + re.sub(r"[^\w-]+", "-", group), join(clips)


def assemble(corpus: Path, downloads: Path) -> None:
    """Sources that are already in the corpus are passed over."""
    for source in rows("index"):
        done = corpus / ".assembled" / source["name"]
        if done.exists():
            continue
        print("Assembling", source["name"], flush=True)
        for place, samples in files_of(source, downloads):
            if samples.any():
                (corpus / place).parent.mkdir(parents=True, exist_ok=True)
                samples = samples / max(np.abs(samples).max(), 1)
                soundfile.write(corpus / f"{place}.flac", samples, int(source["rate"]), "PCM_16")
        done.parent.mkdir(exist_ok=True)
        done.touch()
