"""Scores systems on sets, on every core. Scores are kept until the system or the case changes."""

from __future__ import annotations

import argparse
import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean

import report
from cases import NARROW_BAND, SETS, Case
from measures import measure
from systems import System

from tools import OUTPUT

Scores = dict[str, float]


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = report.arguments(description)
    parser.add_argument("--cases", type=int, help="only the first few cases of each set, as a quick check")
    return parser


@dataclass
class Scorer:
    corpus: Path
    most_cases: int | None
    mixed: dict[str, list[Case]] = field(default_factory=dict)

    def cases(self, name: str) -> list[Case]:
        if name not in self.mixed:
            self.mixed[name] = list(islice(SETS[name](self.corpus), self.most_cases))
        return self.mixed[name]

    def each(self, system: System, name: str) -> list[Scores]:
        with ProcessPoolExecutor() as pool:
            return list(pool.map(partial(score_case, system, name in NARROW_BAND), self.cases(name)))

    def mean(self, system: System, name: str) -> Scores:
        return average(self.each(system, name))


def average(rows: Sequence[Scores]) -> Scores:
    return {key: fmean(row[key] for row in rows) for key in rows[0]}


def score_case(system: System, narrow: bool, case: Case) -> Scores:
    key = hashlib.sha256(Path(__file__).with_name("measures.py").read_bytes())
    key.update(f"{system.version} {narrow} {case.rate}".encode())
    for audio in (case.noisy, case.clean, case.transient, case.teach):
        key.update(b"" if audio is None else audio.tobytes())
    kept = OUTPUT / "scores" / key.hexdigest()
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        unfinished = kept.with_suffix(".partial")
        unfinished.write_text(json.dumps(measure(case, system.enhance(case), narrow)))
        unfinished.replace(kept)
    scores: Scores = json.loads(kept.read_text())
    return scores
