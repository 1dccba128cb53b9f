"""The built programs, and running and timing them."""

from __future__ import annotations

import os
import resource
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
BUILT = TARGET / "release"
DECLACK = BUILT / "declack"
OUTPUT = TARGET / "bench"
METHODS = ("studio", "neural", "graph", "graph-2012", "lowrank", "ldlsd", "omlsa")
TEACHABLE = ("studio", "neural", "graph", "graph-2012", "lowrank")


def call(*command: object, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
    """Runs a program, with `env` added to the environment, and returns its output."""
    words = [str(word) for word in command]
    # A default profile of the user's must not teach the untaught runs.
    env = os.environ | {"XDG_CONFIG_HOME": str(OUTPUT / "no-config")} | (env or {})
    done = subprocess.run(words, input=stdin, env=env, capture_output=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{shlex.join(words)}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def cpu_seconds(job: Callable[[], object]) -> float:
    """The user and system time of `job`, over all threads and child processes."""

    def used() -> float:
        usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(u.ru_utime + u.ru_stime for u in usage)

    start = used()
    job()
    return used() - start
