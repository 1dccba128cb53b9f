"""Cleans a data set on a Dask cluster. Rerun it after any failure: finished files are skipped.

    python clean_on_dask.py SOURCE TARGET [--profile keyboard.declack] [--scheduler tcp://host:8786]

Every worker needs declack and soundfile, and must see both folders at the same paths.
"""

import argparse
import shutil
import sys
import uuid
from pathlib import Path

import declack
import soundfile
from dask.distributed import Client, as_completed

SUFFIXES = {".wav", ".flac", ".ogg", ".opus", ".mp3", ".aiff"}
BLOCK_FRAMES = 1 << 16


def clean_file(source: Path, target: Path, scratch: Path, profiles: list[declack.Profile]) -> None:
    """Streams, so any length fits in memory. `target` appears whole or not at all."""
    partial = scratch / uuid.uuid4().hex
    with (
        soundfile.SoundFile(source) as noisy,
        soundfile.SoundFile(
            partial, "w", noisy.samplerate, noisy.channels, noisy.subtype, format=noisy.format
        ) as cleaned,
    ):
        cleaner = declack.Cleaner(noisy.samplerate, noisy.channels, profiles)
        for block in noisy.blocks(BLOCK_FRAMES, dtype="float32"):
            cleaned.write(cleaner.process(block))
        cleaned.write(cleaner.finish())
    target.parent.mkdir(parents=True, exist_ok=True)
    partial.replace(target)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--profile", type=Path, action="append", default=[])
    parser.add_argument("--scheduler", help="default: a cluster on this machine")
    options = parser.parse_args()
    source, target = options.source.resolve(), options.target.resolve()
    if not source.is_dir() or target.is_relative_to(source):
        parser.error("SOURCE must be a folder, and TARGET must lie outside it")

    profiles = [declack.Profile.load(path) for path in options.profile]
    names = [path.relative_to(source) for path in source.rglob("*") if path.suffix.lower() in SUFFIXES]
    names = [name for name in names if not (target / name).exists()]
    scratch = target / ".declack-partial"
    scratch.mkdir(parents=True, exist_ok=True)

    failed = 0
    with Client(options.scheduler) as client:
        # Dask gives the tasks of a worker that dies to another.
        sources, targets = [source / name for name in names], [target / name for name in names]
        tasks = client.map(clean_file, sources, targets, scratch=scratch, profiles=profiles, pure=False)
        name_of = dict(zip(tasks, names, strict=True))
        for task in as_completed(tasks):
            if error := task.exception():
                print(f"{name_of[task]}: {error}", file=sys.stderr)
                failed += 1
    shutil.rmtree(scratch)
    print(f"{len(names) - failed} cleaned, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
