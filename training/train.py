"""Trains the network. Run again with the same work folder, it goes on from its last checkpoint."""

from __future__ import annotations

import copy
import time
from dataclasses import dataclass
from pathlib import Path

import corpus
import loss
import torch
from feed import DEVICE, Batch, batches, whole_scenes
from learner import Learner, evaluate
from model import Network

FRAMES = 100  # Of each scene, in a step.
LANES_FOR_A_NEW_SCENE = 8
PEAK_RATE, WARM_UP, DECAY_SHARE = 3e-3, 200, 0.7
CHECKPOINT_STEPS, VALIDATION_SCENES = 2000, 64


@dataclass(frozen=True)
class Plan:
    steps: int
    lanes: int  # Scenes in a step.
    seed: int

    def rate(self, step: int) -> float:
        return PEAK_RATE * min(step / WARM_UP, 1, (1.005 - step / self.steps) / DECAY_SHARE)


@torch.no_grad()
def validate(network: Network, scenes: Batch) -> list[float]:
    state = torch.zeros(len(scenes.taught), network.state_size, device=DEVICE)
    return [float(value) for value in evaluate(network, scenes, state)[0].values()]


def report(label: str, terms: list[float]) -> None:
    named = (f"{name} {value:.3f}" for name, value in zip(loss.WEIGHTS, terms, strict=True))
    print(label, f"loss {sum(terms):.3f}", *named, sep="  ", flush=True)


def train(folder: Path, work: Path, plan: Plan) -> Network:
    """Returns the checkpoint with the lowest loss on the validation split."""
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("high")
    torch.manual_seed(plan.seed)
    best = Network()
    learner = Learner(copy.deepcopy(best), plan.lanes)
    networks = [learner.network, learner.average, best]
    checkpoint, first, best_loss = work / "checkpoint.pt", 0, float("inf")
    if checkpoint.exists():
        first, best_loss, learner.optimiser.moments, states = torch.load(checkpoint, DEVICE)
        for network, state in zip(networks, states, strict=True):
            network.load_state_dict(state)
    if first >= plan.steps:
        return best

    validation = whole_scenes(corpus.load(folder, work / "cache", validation=True), VALIDATION_SCENES)
    recordings = corpus.load(folder, work / "cache", validation=False)
    fresh = max(plan.lanes // LANES_FOR_A_NEW_SCENE, 1)
    feed = batches(recordings, [plan.seed, first], plan.lanes, FRAMES, fresh)
    started, reported = time.monotonic(), first
    for step in range(first + 1, plan.steps + 1):
        learner.step(next(feed), plan.rate(step))
        if step % CHECKPOINT_STEPS == 0 or step == plan.steps:
            means, reported = learner.totals / (step - reported), step
            learner.totals.zero_()
            report(f"step {step}, {time.monotonic() - started:.0f} s:", means.tolist())
            report("  validation:", terms := validate(learner.average, validation))
            if sum(terms) < best_loss:
                best_loss = sum(terms)
                best.load_state_dict(learner.average.state_dict())
            states = [network.state_dict() for network in networks]
            torch.save((step, best_loss, learner.optimiser.moments, states), work / "checkpoint.part")
            (work / "checkpoint.part").replace(checkpoint)
    return best
