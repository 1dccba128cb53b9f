"""Figures 2 and 3 of Sun and Qin: SDR and PESQ against SNR, with the jackhammer apart."""

from __future__ import annotations

import tempfile
from pathlib import Path

import systems
from cases import NARROW_BAND_SNRS, files, load
from matplotlib.figure import Figure
from report import heading, table
from scoring import Scorer, Scores, arguments, average

from tools import OUTPUT, call

FIGURES = {
    "noizeus": (2, "NOIZEUS noises"),
    "jackhammer": (3, "jackhammer"),
}
MEASURES = {"sdr": "SDR (dB)", "pesq": "PESQ (raw P.862)"}


def learn_speech_bases(corpus: Path, folder: Path) -> Path:
    """NMF-RPCA's dictionary. As in the paper, it is learnt on the test sentences themselves."""
    sentences = [
        systems.write(folder / f"{path.stem}.wav", load(path, 8_000), 8_000)
        for path in files(corpus / "noizeus" / "clean")
    ]
    call(systems.BASELINES, "nmf-learn", folder / "speech.bases", *sentences)
    return folder / "speech.bases"


def by_snr(rows: list[Scores]) -> list[Scores]:
    step = len(NARROW_BAND_SNRS)
    return [average(rows[start::step]) for start in range(step)]


def draw(curves: dict[str, list[Scores]], title: str, path: Path) -> None:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    figure.suptitle(title)
    for axes, (key, label) in zip(figure.subplots(1, 2), MEASURES.items(), strict=True):
        for (name, curve), marker in zip(curves.items(), ".v^<>os", strict=True):
            style = {"color": "grey", "linestyle": ":"} if name == "Noisy" else {}
            axes.plot(NARROW_BAND_SNRS, [point[key] for point in curve], marker=marker, label=name, **style)
        axes.set(xlabel="Input SNR (dB)", ylabel=label, xticks=NARROW_BAND_SNRS)
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--figures", type=Path, default=OUTPUT, help="the folder to draw in")
    options = parser.parse_args()
    if options.cases is not None and options.cases < len(NARROW_BAND_SNRS):
        parser.error(f"--cases must be at least {len(NARROW_BAND_SNRS)}, one for each SNR")
    options.figures.mkdir(parents=True, exist_ok=True)
    scorer = Scorer(options.corpus, options.cases)
    with tempfile.TemporaryDirectory() as folder:
        bases = learn_speech_bases(options.corpus, Path(folder))
        compared = {
            "Noisy": systems.noisy(),
            "KLT": systems.baseline("klt"),
            "MMSE-SPP": systems.baseline("mmse-spp"),
            "RPCA": systems.baseline("rpca"),
            "NMF-RPCA": systems.baseline("nmf-rpca", "--dictionary", bases),
            "ldlsd": systems.declack("ldlsd"),
            "lowrank": systems.declack("lowrank"),
        }
        for name, (number, noise) in FIGURES.items():
            curves = {label: by_snr(scorer.each(system, name)) for label, system in compared.items()}
            heading(f"Figure {number}: SDR in dB / PESQ, {noise}")
            table(
                ["", *(f"{snr} dB" for snr in NARROW_BAND_SNRS), "Mean"],
                (
                    [
                        label,
                        *(f"{point['sdr']:.2f} / {point['pesq']:.2f}" for point in [*curve, average(curve)]),
                    ]
                    for label, curve in curves.items()
                ),
            )
            path = options.figures / f"lowrank-figure-{number}.png"
            draw(curves, f"Figure {number}: {noise}", path)
            print(f"![SDR and PESQ against SNR, {noise}]({path})\n")


if __name__ == "__main__":
    main()
