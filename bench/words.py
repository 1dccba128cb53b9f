"""Whether cleaning helps or hinders a speech recogniser: word error rates with whisper-base.

The corpus has no transcripts, so the reference is what the recogniser hears in the clean speech.
"""

from __future__ import annotations

import hashlib
import re
from functools import cache
from typing import Any

import jiwer
import numpy as np
import systems
import transformers
from cases import SETS, Audio, resample
from peers import PEERS
from report import heading, table
from scoring import Scorer, arguments

from tools import METHODS, OUTPUT

MODEL, RATE = "openai/whisper-base", 16_000
MOST_TOKENS = 60  # More than eight seconds of speech can hold, so it only cuts off a recogniser that loops.


@cache
def recogniser() -> Any:
    return transformers.pipeline("automatic-speech-recognition", MODEL, device="cpu")


def words_in(audio: Audio, rate: int) -> str:
    kept = OUTPUT / "transcripts" / hashlib.sha256(audio.tobytes()).hexdigest()
    if not kept.exists():
        options = {"language": "en", "num_beams": 1, "max_new_tokens": MOST_TOKENS}
        heard = recogniser()(resample(audio, rate, RATE).astype(np.float32), generate_kwargs=options)
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(heard["text"], encoding="utf-8")
    return " ".join(re.findall(r"[\w']+", kept.read_text(encoding="utf-8").lower()))


def error_rate(scorer: Scorer, system: systems.System, name: str) -> float:
    cases = scorer.cases(name)
    meant = [words_in(case.clean, case.rate) for case in cases if case.clean is not None]
    return float(jiwer.wer(meant, [words_in(system.enhance(case), case.rate) for case in cases]))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", choices=sorted(set(SETS) - {"real"}), default=["typing"])
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=["studio", "neural"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=[])
    options = parser.parse_args()
    scorer = Scorer(options.corpus, options.cases)
    compared = {"Unprocessed": systems.noisy()}
    compared |= {f"declack `{method}`": systems.declack(method) for method in options.methods}
    compared |= {peer: systems.peer(peer) for peer in options.peers}
    heading("Word error rate with whisper-base")
    table(
        ["", *options.sets],
        (
            [label, *(f"{error_rate(scorer, system, name):.1%}" for name in options.sets)]
            for label, system in compared.items()
        ),
    )


if __name__ == "__main__":
    main()
