"""Trains the networks. Run again with the same work folder, it goes on from its last checkpoint."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path

import corpus
import loss
import torch
from feed import DEVICE, Batch, batches, whole_scenes
from learner import Learner, evaluate
from network import Networks
from torch import Tensor

FRAMES = 150  # Of each scene, in a step.
WARM_UP, DECAY_SHARE = 150, 0.75
CHECKPOINT_STEPS, VALIDATION_BATCHES, VALIDATION_LANES = 500, 12, 8


@dataclass(frozen=True)
class Plan:
    steps: int
    lanes: int  # Scenes in a step.
    peak_rate: float
    seed: int

    def rate(self, step: int) -> float:
        return self.peak_rate * min(step / WARM_UP, 1, (1.01 - step / self.steps) / DECAY_SHARE)


@torch.no_grad()
def validate(networks: Networks, scenes: list[Batch]) -> Tensor:
    state = torch.zeros(VALIDATION_LANES, sum(networks.state_sizes), device=DEVICE)
    return torch.stack([evaluate(networks, batch, state)[0] for batch in scenes]).mean(0)


def report(label: str, terms: Tensor) -> None:
    for network, row in zip(("neural", "studio"), terms.tolist(), strict=True):
        named = (f"{name} {value:.3f}" for name, value in zip(loss.WEIGHTS, row, strict=True))
        print(f"  {label} {network}: loss {sum(row):.3f}", *named, sep="  ", flush=True)


def train(networks: Networks, folder: Path, work: Path, plan: Plan) -> Networks:
    """Returns the running average of the weights."""
    torch.set_flush_denormal(True)
    learner = Learner(networks, plan.lanes)
    checkpoint, first, earlier_seconds = work / "checkpoint.pt", 0, 0.0
    if checkpoint.exists():
        first, earlier_seconds, learner.optimiser.moments, latest, average = torch.load(checkpoint, DEVICE)
        learner.networks.load_state_dict(latest)
        learner.average.load_state_dict(average)
    if first >= plan.steps:
        return learner.average

    held_out = corpus.load(folder, work / "cache", validation=True)
    validation = whole_scenes(held_out, VALIDATION_BATCHES, VALIDATION_LANES)
    report("validation", validate(learner.average, validation))
    feed = batches(
        corpus.load(folder, work / "cache", validation=False), [plan.seed, first], plan.lanes, FRAMES
    )
    started, reported = time.process_time(), first
    for step in range(first + 1, plan.steps + 1):
        learner.step(next(feed), plan.rate(step))
        if step % CHECKPOINT_STEPS == 0 or step == plan.steps:
            seconds = earlier_seconds + time.process_time() - started
            print(f"step {step}, {seconds / 3600:.3f} core-hours")
            report("training", learner.totals / (step - reported))
            report("validation", validate(learner.average, validation))
            learner.totals.zero_()
            reported, states = step, (learner.networks.state_dict(), learner.average.state_dict())
            torch.save((step, seconds, learner.optimiser.moments, *states), work / "checkpoint.part")
            (work / "checkpoint.part").replace(checkpoint)
    return learner.average
