"""One step of gradient descent, and the weights' running average."""

from __future__ import annotations

import copy

import loss
import torch
from feed import DEVICE, HAS_BFLOAT16, PRECISION, Batch
from network import Networks
from optimiser import Optimiser
from torch import Tensor

AVERAGING = 0.998  # The weights that ship are a running average over some hundreds of steps.


def evaluate(networks: Networks, batch: Batch, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A row of the loss's terms for each network, the error in telling music, and the state after the batch."""
    with torch.autocast(DEVICE.type, torch.bfloat16, enabled=HAS_BFLOAT16, cache_enabled=False):
        inputs = batch.features.to(PRECISION), batch.nodes, batch.taught, batch.removes_music
        neural, studio, music, state = networks(*inputs, state)
    terms = torch.stack([loss.terms(neural, batch, False), loss.terms(studio, batch, True)])
    return terms, loss.music_error(music, batch), state


class Learner:
    """A step is thousands of tiny operations, so on a GPU it is recorded once and then replayed.

    Whatever a step reads or keeps is therefore a tensor that is changed in place.
    """

    def __init__(self, networks: Networks, lanes: int) -> None:
        self.average = copy.deepcopy(networks).to(DEVICE).requires_grad_(False)
        self.networks = networks.to(DEVICE)
        self.optimiser = Optimiser(self.networks)
        self.state = torch.zeros(lanes, sum(networks.state_sizes), device=DEVICE)
        self.totals = torch.zeros(2, len(loss.WEIGHTS), device=DEVICE)
        self.rate = torch.zeros((), device=DEVICE)
        self.recorded: tuple[torch.cuda.CUDAGraph, Batch] | None = None

    def step(self, batch: Batch, rate: float) -> None:
        self.rate.fill_(rate)
        if DEVICE.type != "cuda":
            return self.descend(batch)
        graph, inputs = self.recorded = self.recorded or self.record(batch)
        for slot, part in zip(inputs, batch, strict=True):
            slot.copy_(part)
        graph.replay()

    def record(self, batch: Batch) -> tuple[torch.cuda.CUDAGraph, Batch]:
        inputs = Batch(*(part.clone() for part in batch))
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            for _ in range(2):  # Lets the libraries choose their kernels.
                self.descend(inputs)
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            self.descend(inputs)
        return graph, inputs

    def descend(self, batch: Batch) -> None:
        self.networks.zero_grad()
        terms, music_error, state = evaluate(self.networks, batch, self.state * batch.continues[:, None])
        (terms.sum() + music_error).backward()  # type: ignore[no-untyped-call]
        with torch.no_grad():
            self.state.copy_(state.nan_to_num(0, 0, 0))
            self.totals += terms
            for parameter in self.networks.parameters():
                assert parameter.grad is not None
                parameter.grad.nan_to_num_(0, 0, 0)
            for network in self.networks.children():
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            self.optimiser.step(self.rate)
            for parameter, mean in zip(self.networks.parameters(), self.average.parameters(), strict=True):
                mean.lerp_(parameter, 1 - AVERAGING)
