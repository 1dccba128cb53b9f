"""Makes everything that the library embeds from a corpus's train folder."""

from __future__ import annotations

import argparse
from pathlib import Path

import corpus
from export import export
from fit_graph import fit_graph
from train import Plan, train


def main() -> None:
    parser = argparse.ArgumentParser(prog="training/run", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the corpus's train folder")
    parser.add_argument("--work", type=Path, required=True, help="for decoded audio and checkpoints")
    parser.add_argument("--only", choices=["graph", "network"])
    parser.add_argument("--steps", type=int, default=74_000, help="of the network's training")
    parser.add_argument("--lanes", type=int, default=24, help="scenes in each step")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not (options.corpus / "speech").is_dir():
        parser.error(f"{options.corpus} has no speech folder; see docs/corpus.md")
    if options.only != "network":
        fit_graph(corpus.load(options.corpus, options.work / "cache", validation=False), options.seed)
    if options.only != "graph":
        export(train(options.corpus, options.work, Plan(options.steps, options.lanes, options.seed)))


if __name__ == "__main__":
    main()
