"""Trains the network. Run again with the same work folder, it goes on from its last checkpoint."""

from __future__ import annotations

import copy
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import corpus
import loss
import numpy as np
import torch
from model import STATE, Logits, Network
from scenes import Scene, Studio
from sounds import FRAMES
from torch import Tensor

BATCH, CHUNK = 24, 100  # Scenes in a step, and frames of each.
PEAK_RATE, WARM_UP, DECAY_SHARE = 4e-3, 100, 0.7
AVERAGING = 0.997  # The weights that ship are a running average over a few hundred steps.
CHECKPOINT_STEPS = 1000


@dataclass
class Lane:
    """A scene that is part-way through, so that the network learns from states it made itself."""

    scene: Scene
    state: Tensor
    frame: int


def run(network: Network, lanes: list[Lane], frames: int) -> tuple[Logits, list[Tensor]]:
    """Advances the lanes, and returns the network's output with what the loss compares it to."""
    features, *targets = (
        torch.stack([getattr(lane.scene, name)[lane.frame : lane.frame + frames] for lane in lanes], 1)
        for name in ("features", "spectrum", "speech", "powers")
    )
    nodes = torch.stack([lane.scene.nodes for lane in lanes])
    taught = torch.tensor([lane.scene.taught for lane in lanes])
    with torch.autocast("cpu"):
        logits, states = network(features, nodes, taught, torch.stack([lane.state for lane in lanes]))
    for lane, state in zip(lanes, states.detach(), strict=True):
        lane.state, lane.frame = state, lane.frame + frames
    return logits, targets


@torch.no_grad()
@torch.compiler.set_stance("force_eager")
def validate(network: Network, scenes: list[Scene]) -> dict[str, float]:
    logits, targets = run(network, [Lane(scene, torch.zeros(STATE), 0) for scene in scenes], FRAMES)
    scores = {name: float(value) for name, value in loss.terms(logits, *targets).items()}
    return {"loss": sum(scores.values()), **scores}


def make_optimisers(network: Network) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, where it needs far fewer steps than AdamW, which takes the rest."""
    hidden: list[Tensor] = []
    rest: list[Tensor] = []
    for name, parameter in network.named_parameters():
        is_hidden = "weight" in name and not name.startswith(("hit", "gains"))
        (hidden if is_hidden else rest).append(parameter)
    return [
        torch.optim.Muon(hidden, weight_decay=0.04, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True),
    ]


def report(label: str, values: dict[str, float]) -> None:
    print(label, *(f"{name} {value:.3f}" for name, value in values.items()), sep="  ", flush=True)


def train(folder: Path, work: Path, steps: int, seed: int) -> Network:
    """Returns the checkpoint with the lowest loss on the validation split."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    network = Network()
    average, best, optimisers = copy.deepcopy(network), copy.deepcopy(network), make_optimisers(network)
    parts: list[Network | torch.optim.Optimizer] = [network, average, best, *optimisers]
    checkpoint, first, best_loss = work / "checkpoint.pt", 0, float("inf")
    if checkpoint.exists():
        first, best_loss, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    if first >= steps:
        return best

    held_out = Studio(corpus.load(folder, work / "cache", validation=True), np.random.default_rng(0))
    validation = [scene for _ in range(64) if (scene := held_out.scene()).speech.any()]
    del held_out
    rng = np.random.default_rng([seed, first])
    studio = Studio(corpus.load(folder, work / "cache", validation=False), rng)
    lanes = [
        Lane(studio.scene(), torch.zeros(STATE), CHUNK * (n % (FRAMES // CHUNK))) for n in range(4 * BATCH)
    ]
    totals: dict[str, float] = defaultdict(float)
    started = time.process_time()
    for step in range(first + 1, steps + 1):
        batch = [lanes[index] for index in rng.choice(len(lanes), BATCH, replace=False)]
        logits, targets = run(network, batch, CHUNK)
        terms = loss.terms(logits, *targets)
        torch.stack(list(terms.values())).sum().backward()  # type: ignore[no-untyped-call]
        if torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0).isfinite():
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = PEAK_RATE * min(
                    step / WARM_UP, 1, (1.005 - step / steps) / DECAY_SHARE
                )
                optimiser.step()
        network.zero_grad()
        for mean, parameter in zip(average.parameters(), network.parameters(), strict=True):
            mean.data.lerp_(parameter.data, max(1 - AVERAGING, min(1, 20 / step)))
        for lane in batch:
            if lane.frame == FRAMES:
                # Some lanes carry their state into the next scene, as a long recording does.
                carries = rng.random() < 0.25 and bool(lane.state.isfinite().all())
                lane.scene, lane.state, lane.frame = (
                    studio.scene(),
                    lane.state if carries else torch.zeros(STATE),
                    0,
                )
        for name, value in terms.items():
            totals[name] += value.item() / CHECKPOINT_STEPS

        if step % CHECKPOINT_STEPS == 0 or step == steps:
            report(f"step {step}, {time.process_time() - started:.0f} s:", totals)
            totals.clear()
            if step % (5 * CHECKPOINT_STEPS) == 0 or step == steps:
                report("  validation:", scores := validate(average, validation))
                if scores["loss"] < best_loss:
                    best_loss = scores["loss"]
                    best.load_state_dict(average.state_dict())
            torch.save((step, best_loss, [part.state_dict() for part in parts]), work / "checkpoint.part")
            (work / "checkpoint.part").replace(checkpoint)
    return best
