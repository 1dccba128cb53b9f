"""Runs the examples in the READMEs and in docs/, so that they cannot drift from the programs.

Each page gets a new folder and home, holding the files that the examples name. Its `sh` blocks run in one
shell, and its `python` blocks as one program. A `c` block is saved as program.c. The commands in SKIPPED are
not run, and neither are those inside a line of text; declack checks only that it takes their options.
A block that names corpus/ is skipped whole.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

SKIPPED = {
    r"declack live|--mic|arecord": "needs a sound device",
    r"\bURL\b|tcp://": "needs a server",
    r"cargo (install|test|bench)": "would repeat a long build",
}

FILES = """
ln -s "$root"/{crates,examples,samples,target} .
ffmpeg -v error -i samples/talk.flac -f lavfi -i color=s=32x32:r=5 -t 2 talk.wav -t 2 -ac 2 stereo.wav \\
    -t 2 talk.mp4 -t 2 talk.mkv -t 2 -map 1 -map 0 -map 0 obs.mkv
ffmpeg -v error -i samples/keyboard.flac typing.wav
declack learn typing.wav -o ../keyboard.declack
mkdir -p takes/monday speakers
ffmpeg -v error -i samples/speech.flac -t 2 speakers/a.wav
cp talk.wav noisy.wav
cp talk.wav takes/monday/a.wav
"""

# The examples' folder is not the checkout, so cargo is told where that is.
SHELL = """
set -euo pipefail
cargo() { command cargo "$1" --quiet --manifest-path "$root/Cargo.toml" "${@:2}"; }
"""


def blocks(page: str, language: str) -> str:
    found = re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    return "".join(block for block in found if "corpus/" not in block)


def options_check(command: str) -> str:
    """A command that fails if one of declack's options is unknown or has a bad value."""
    words = re.search(r"declack (clean|learn|live|info)\b[^|#<>]*", command)
    return f"{shlex.join(shlex.split(words[0]))} --help\n" if words else ""


def script(page: str) -> str:
    lines = []
    for command in blocks(page, "sh").replace("\\\n", "").splitlines():
        reason = next((reason for pattern, reason in SKIPPED.items() if re.search(pattern, command)), None)
        if reason:
            print(f"  skipped, as it {reason}: {command}")
        lines.append(options_check(command) if reason else f"{command}\n")
    lines += map(options_check, re.findall(r"`(declack [^`\n]*)`", page))
    return "".join(lines)


def run(command: list[str], folder: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    for name, usual in {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup"}.items():
        environment.setdefault(name, str(Path.home() / usual))
    path = f"{ROOT / 'target/release'}{os.pathsep}{os.environ['PATH']}"
    environment |= {"HOME": str(folder), "PATH": path, "root": str(ROOT)}
    done = subprocess.run(
        command, check=False, cwd=folder, env=environment, input="", capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch, "files")
        files.mkdir()
        run(["bash", "-c", SHELL + FILES], files)
        for path in [ROOT / "README.md", ROOT / "samples/README.md", *sorted(ROOT.glob("docs/*.md"))]:
            print(path.relative_to(ROOT), flush=True)
            page = path.read_text(encoding="utf-8")
            folder = shutil.copytree(files, Path(scratch, path.relative_to(ROOT)), symlinks=True)
            # A page that teaches the profile must not find it there already.
            if "-o keyboard.declack" not in blocks(page, "sh"):
                shutil.copy(Path(scratch, "keyboard.declack"), folder)
            (folder / "program.c").write_text(blocks(page, "c"), encoding="utf-8")
            run(["bash", "-xc", SHELL + script(page)], folder)
            run([sys.executable, "-c", blocks(page, "python")], folder)


if __name__ == "__main__":
    main()
