"""The default method on transients: what the taught graph contributes, and `--keep-background`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import systems
from cases import Case
from report import heading, table
from scoring import Scorer, arguments, average

from tools import DECLACK

SETS = ["paper-keyboard", "paper-household", "paper-knock", "typing", "knocks"]


def mistaught(case: Case, lessons: list[Case]) -> Case:
    """The case with the lesson of some other kind of object."""
    return replace(case, teach=next(other for other in lessons if other.rate == case.rate).teach)


def print_ablation(scorer: Scorer) -> None:
    wrong = Scorer(scorer.corpus, None)
    for name in SETS:
        lessons = scorer.cases("knocks" if name in ("typing", "paper-keyboard") else "typing")
        wrong.mixed[name] = [mistaught(case, lessons) for case in scorer.cases(name)]
    rows = []
    for label, cases, taught in (
        ("No nodes", scorer, False),
        ("Another object's", wrong, True),
        ("Its own", scorer, True),
    ):
        means = [cases.mean(systems.declack("neural", taught), name) for name in SETS]
        cells = (f"{mean['hit_snr_gain']:.2f} / {mean['pesq']:.2f}" for mean in [*means, average(means)])
        rows.append([label, *cells])
    heading("What the taught graph contributes: hit SNR gain in dB / PESQ")
    table(["The graph's nodes", *SETS, "Mean"], rows)


def print_kept_background(scorer: Scorer) -> None:
    command: list[str | Path] = [DECLACK, "clean", "--keep-background", systems.INPUT, "-o", systems.OUTPUT]
    system = systems.program(command, taught=True)
    rows = [
        [f"Hit SNR gain, {name}", f"{scorer.mean(system, name)['hit_snr_gain']:.1f} dB"] for name in SETS[3:]
    ]
    rows.append(["PESQ, clean", f"{scorer.mean(system, 'clean')['pesq']:.2f}"])
    depths = {}
    for case in scorer.cases("background"):
        change = system.enhance(mistaught(case, scorer.cases("typing"))) - case.noisy
        depths[case.name] = 10 * np.log10((case.noisy @ case.noisy) / (change @ change + 1e-20))
    changed = [f"{name} ({depth:.0f} dB)" for name, depth in depths.items() if depth < 30]
    rows.append(
        ["Background cases where the change is not 30 dB below the input", ", ".join(changed) or "none"]
    )
    heading("`--keep-background`, taught")
    table(["", "Result"], rows)


def main() -> None:
    options = arguments(__doc__).parse_args()
    scorer = Scorer(options.corpus, options.cases)
    print_ablation(scorer)
    print_kept_background(scorer)


if __name__ == "__main__":
    main()
