"""declack's speed beside that of other enhancers, in CPU time on the same speech with typing.

declack is timed as a whole process, with start-up and the reading and writing of a 16-bit WAV file.
The peers are timed in memory, with any resampling that they need.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from cases import typing_audio
from peers import PEERS
from report import arguments, heading, table
from systems import learn, write

from tools import DECLACK, METHODS, TEACHABLE, call, cpu_seconds

RATES = (16_000, 48_000)
SLOW = {"deepfilternet3", "gtcrn", "rnnoise", "ldlsd"}  # These get a tenth of the audio.
ROUNDS = 3


def speeds(corpus: Path, rate: int, seconds: float, methods: list[str], peers: list[str]) -> dict[str, float]:
    audio, lesson = typing_audio(corpus, rate, seconds)
    jobs: dict[str, tuple[int, Callable[[], object]]] = {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        profile = learn([(lesson, rate)], folder / "keys.declack")
        for name in methods + peers:
            clip = audio[: len(audio) // 10] if name in SLOW else audio
            if name in PEERS:
                jobs[name] = len(clip), partial(PEERS[name], clip.astype(np.float32), rate)
                continue
            noisy = write(folder / f"{name}.wav", clip, rate, "PCM_16")
            clean = partial(call, DECLACK, "clean", noisy, "-o", folder / "out.wav", "--method", name)
            if name in TEACHABLE:
                jobs[f"declack `{name}`, taught"] = len(clip), partial(clean, "--profile", profile)
            jobs[f"declack `{name}`"] = len(clip), clean

        # In turns, so that a busy moment does not count against one system alone.
        best = dict.fromkeys(jobs, 0.0)
        for _ in range(ROUNDS):
            for label, (frames, job) in jobs.items():
                (folder / "out.wav").unlink(missing_ok=True)
                best[label] = max(best[label], frames / rate / cpu_seconds(job))
    return best


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=[p for p in PEERS if "-" not in p])
    parser.add_argument("--seconds", type=float, default=300)
    options = parser.parse_args()
    columns = [speeds(options.corpus, r, options.seconds, options.methods, options.peers) for r in RATES]
    heading(f"Speed on one core, in times real time (best of {ROUNDS})")
    table(
        ["", *(f"{rate // 1000} kHz" for rate in RATES)],
        ([label, *(f"{column[label]:,.0f}" for column in columns)] for label in columns[0]),
    )


if __name__ == "__main__":
    main()
