"""declack's quality beside that of other enhancers."""

from __future__ import annotations

import systems
from cases import SETS
from peers import PEERS
from report import heading, table
from scoring import Scorer, arguments

from tools import METHODS, TEACHABLE

COLUMNS = {
    "pesq": ("PESQ", 2),
    "stoi": ("STOI", 3),
    "si_sdr": ("SI-SDR", 1),
    "sdr": ("SDR", 1),
    "hit_snr_gain": ("Hit SNR gain", 1),
    "hit_lsd_gain": ("Hit LSD gain", 1),
    "snr": ("SNR", 1),
    "worst_kept": ("Worst kept", 1),
    "removed": ("Removed", 1),
    "late_removed": ("Removed late", 1),
    "dnsmos_ovrl": ("DNSMOS overall", 2),
    "dnsmos_sig": ("DNSMOS speech", 2),
    "dnsmos_bak": ("DNSMOS background", 2),
}


def main() -> None:
    parser = arguments(__doc__)
    sets = [
        "typing",
        "knocks",
        "unusual",
        "background",
        "pauses",
        "voices",
        "music",
        "music-typing",
        "clean",
        "voicebank",
        "real",
    ]
    peers = ["rnnoise", "gtcrn", "deepfilternet3", "webrtc-keyboard"]
    parser.add_argument("--sets", nargs="+", choices=SETS, default=sets)
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=["studio", "neural", "graph"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=peers)
    options = parser.parse_args()
    scorer = Scorer(options.corpus, options.cases)
    for name in options.sets:
        compared = {"Unprocessed": systems.noisy()}
        for method in options.methods:
            if method in TEACHABLE and scorer.cases(name)[0].teach is not None:
                compared[f"declack `{method}`, taught"] = systems.declack(method, taught=True)
            compared[f"declack `{method}`"] = systems.declack(method)
        compared |= {peer: systems.peer(peer) for peer in options.peers}

        means = {label: scorer.mean(system, name) for label, system in compared.items()}
        columns = {key: column for key, column in COLUMNS.items() if key in means["Unprocessed"]}
        heading(f"{name} ({len(scorer.cases(name))} cases)")
        table(
            ["", *(title for title, _ in columns.values())],
            (
                [label, *(f"{mean[key]:.{digits}f}" for key, (_, digits) in columns.items())]
                for label, mean in means.items()
            ),
        )


if __name__ == "__main__":
    main()
