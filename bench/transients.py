"""The networks on transients: what teaching adds, and `--keep-background`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import systems
from cases import Case
from measures import ratio_db
from report import heading, table
from scoring import Scorer, arguments

from tools import DECLACK

NETWORKS = ["studio", "neural"]
SETS = ["typing", "knocks", "unusual"]
KEPT = {"typing": "hit_snr_gain", "knocks": "hit_snr_gain", "soft-keys": "hit_snr_gain", "music": "snr"}


def mistaught(case: Case, lessons: list[Case]) -> Case:
    """The case with the lesson of some other kind of object."""
    return replace(case, teach=next(other for other in lessons if other.rate == case.rate).teach)


def print_teaching(scorer: Scorer) -> None:
    wrong = Scorer(scorer.corpus, None)
    for name in SETS:
        lessons = scorer.cases("knocks" if name == "typing" else "typing")
        wrong.mixed[name] = [mistaught(case, lessons) for case in scorer.cases(name)]
    lessons_given = (("untaught", scorer, False), ("another object", wrong, True), ("taught", scorer, True))
    heading("What teaching adds: hit SNR gain in dB")
    table(
        ["", *SETS],
        (
            [
                f"`{method}`, {label}",
                *(
                    f"{cases.mean(systems.declack(method, taught), name)['hit_snr_gain']:.1f}"
                    for name in SETS
                ),
            ]
            for method in NETWORKS
            for label, cases, taught in lessons_given
        ),
    )


def kept_background(scorer: Scorer, method: str) -> list[str]:
    command: list[str | Path] = [DECLACK, "clean", "--keep-background", "--method", method]
    system = systems.program([*command, systems.INPUT, "-o", systems.OUTPUT], taught=True)
    cells = [f"{scorer.mean(system, name)[measure]:.1f}" for name, measure in KEPT.items()]
    backgrounds = [mistaught(case, scorer.cases("typing")) for case in scorer.cases("background")]
    untouched = sum(ratio_db(case.noisy, system.enhance(case) - case.noisy) >= 30 for case in backgrounds)
    clean = scorer.mean(system, "clean")["pesq"]
    return [f"`{method}`", *cells, f"{clean:.2f}", f"{untouched} of {len(backgrounds)}"]


def main() -> None:
    options = arguments(__doc__).parse_args()
    scorer = Scorer(options.corpus, options.cases)
    print_teaching(scorer)
    heading("`--keep-background`, taught: hit SNR gains and music's SNR in dB")
    titles = ["", *KEPT, "clean, PESQ", "Backgrounds whose change is 30 dB down"]
    table(titles, (kept_background(scorer, method) for method in NETWORKS))


if __name__ == "__main__":
    main()
