"""Tables I to III of Talmon et al. (2012) beside the published figures, and each repair's effect."""

from __future__ import annotations

import tempfile
from pathlib import Path
from statistics import fmean

import systems
from report import heading, table
from scoring import Scorer, arguments, average

KINDS = {"Keyboard": "paper-keyboard", "Household": "paper-household", "Knocks": "paper-knock"}
# For each kind: the gains in SNR, LSD and PESQ.
Gains = list[tuple[float, float, float]]
PUBLISHED_NOISY_PESQ = [2.165, 2.028, 1.933]
PUBLISHED_BATCH: Gains = [(9.47, 2.71, 0.601), (5.20, 1.83, 0.663), (8.17, 2.96, 0.593)]
PUBLISHED_MATCHED: Gains = [(7.78, 2.12, 0.749), (6.62, 2.04, 0.644), (9.79, 2.39, 0.536)]
PUBLISHED_MULTI: Gains = [(7.46, 2.04, 0.597), (4.72, 1.69, 0.418), (8.75, 1.81, 0.528)]
# In the order of the library's `Repair`.
REPAIRS = ["As printed", "+ projection", "+ kernel scale", "+ speech nodes", "+ transient target", "+ onsets"]


def print_repairs(scorer: Scorer, noisy_pesq: float) -> None:
    def row(count: int) -> list[str]:
        system = systems.baseline("graph-steps", f"--repairs={count}", taught=True)
        mean = average([scorer.mean(system, name) for name in KINDS.values()])
        gains = mean["hit_snr_gain"], mean["hit_lsd_gain"], mean["pesq"] - noisy_pesq
        return [REPAIRS[count], *(f"{gain:.2f}" for gain in gains), f"{mean['si_sdr']:.1f}"]

    heading("From the printed equations to `graph-2012`: the mean of the three kinds")
    header = ["", "SNR improvement", "LSD improvement", "PESQ improvement", "SI-SDR of the whole"]
    table(header, map(row, range(len(REPAIRS))))


def learn_every_object(scorer: Scorer, profile: Path) -> Path:
    """Multi-condition training: one profile from one lesson of each object of every kind."""
    cases = [case for name in KINDS.values() for case in scorer.cases(name)]
    objects = {case.name.rpartition("-paper")[0]: case for case in cases}
    return systems.learn([(c.teach, c.rate) for c in objects.values() if c.teach is not None], profile)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--methods", nargs="+", default=["graph-2012", "graph"])
    options = parser.parse_args()
    scorer = Scorer(options.corpus, options.cases)
    noisy_pesq = [scorer.mean(systems.noisy(), name)["pesq"] for name in KINDS.values()]

    def gains(system: systems.System) -> Gains:
        means = (scorer.mean(system, name) for name in KINDS.values())
        return [
            (mean["hit_snr_gain"], mean["hit_lsd_gain"], mean["pesq"] - before)
            for mean, before in zip(means, noisy_pesq, strict=True)
        ]

    def rows(results: dict[str, Gains], *parts: int) -> list[list[str]]:
        return [
            [label, *(" / ".join(f"{kind[part]:.2f}" for part in parts) for kind in kinds)]
            for label, kinds in results.items()
        ]

    matched = {
        "Batch, published": PUBLISHED_BATCH,
        "Batch": gains(systems.baseline("diffusion")),
        "Graph, published": PUBLISHED_MATCHED,
    } | {f"`{method}`": gains(systems.declack(method, taught=True)) for method in options.methods}
    heading("Table I: SNR / LSD improvement in dB, matched training")
    table(["", *KINDS], rows(matched, 0, 1))

    heading("Table II: PESQ improvement, matched training")
    noisy = {"Noisy PESQ, published": PUBLISHED_NOISY_PESQ, "Noisy PESQ": noisy_pesq}
    noisy_rows = [[label, *(f"{pesq:.2f}" for pesq in scores)] for label, scores in noisy.items()]
    table(["", *KINDS], noisy_rows + rows(matched, 2))

    with tempfile.TemporaryDirectory() as folder:
        profile = learn_every_object(scorer, Path(folder, "all.declack"))
        multi = {f"`{m}`": gains(systems.declack(m, profile=profile)) for m in options.methods}
    heading("Table III: SNR / LSD / PESQ improvement, multi-condition training")
    table(["", *KINDS], rows({"Graph, published": PUBLISHED_MULTI} | multi, 0, 1, 2))
    print_repairs(scorer, fmean(noisy_pesq))


if __name__ == "__main__":
    main()
