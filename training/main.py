"""Assembles a corpus's train folder, and makes everything that the library embeds from it."""

from __future__ import annotations

import argparse
from pathlib import Path

import corpus
import model_file
import torch
from assemble import assemble
from fit_graph import fit_graph
from network import Networks
from reference import write_reference
from train import Plan, train


def main() -> None:
    parser = argparse.ArgumentParser(prog="training/run", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the corpus's train folder")
    parser.add_argument("--work", type=Path, required=True, help="for decoded audio and checkpoints")
    parser.add_argument("--only", choices=["corpus", "graph", "network"])
    parser.add_argument("--downloads", type=Path, help="for the sources [default: in the work folder]")
    parser.add_argument("--from-scratch", action="store_true", help="not from the shipped weights")
    parser.add_argument("--steps", type=int, default=25_000, help="of the networks' training")
    parser.add_argument("--lanes", type=int, default=16, help="scenes in each step")
    parser.add_argument("--rate", type=float, default=1.5e-3, help="the peak learning rate")
    parser.add_argument("--seed", type=int, default=1, help="give each further run a new one")
    options = parser.parse_args()
    if options.only in (None, "corpus"):
        assemble(options.corpus, options.downloads or options.work / "downloads")
    for needed in ("speech", "voices", "music", "background", "rooms", "transients/keyboard"):
        if options.only != "corpus" and not (options.corpus / needed).is_dir():
            parser.error(f"{options.corpus} has no {needed} folder; see docs/corpus.md")
    if options.only in (None, "graph"):
        fit_graph(corpus.load(options.corpus, options.work / "cache", validation=False), options.seed)
    if options.only in (None, "network"):
        torch.manual_seed(options.seed)
        start = Networks() if options.from_scratch else model_file.load(model_file.DATA)
        plan = Plan(options.steps, options.lanes, options.rate, options.seed)
        model_file.save(train(start, options.corpus, options.work, plan), model_file.DATA)
        write_reference()


if __name__ == "__main__":
    main()
