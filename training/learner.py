"""One step of gradient descent, and the weights' running average."""

from __future__ import annotations

import copy

import loss
import torch
from feed import DEVICE, Batch
from model import Network
from optimiser import Optimiser
from torch import Tensor

AVERAGING = 0.997  # The weights that ship are a running average over a few hundred steps.
LOSS_SCALE = 4096.0  # Keeps 16-bit gradients from rounding to zero.
PRECISION = torch.float16 if DEVICE.type == "cuda" else torch.float32


def evaluate(network: Network, batch: Batch, state: Tensor) -> tuple[dict[str, Tensor], Tensor]:
    """The loss's terms, and the network's state after the batch."""
    with torch.autocast("cuda", enabled=DEVICE.type == "cuda", cache_enabled=False):
        outputs, state = network(batch.features.to(PRECISION), batch.nodes, batch.taught, state)
    return loss.terms(outputs, batch.spectrum.float(), batch.speech.float(), batch.powers.float()), state


class Learner:
    """A step is thousands of tiny operations, so on a GPU it is recorded once and then replayed.

    Whatever a step reads or keeps is therefore a tensor that is changed in place.
    """

    def __init__(self, network: Network, lanes: int) -> None:
        self.average = copy.deepcopy(network).to(DEVICE).requires_grad_(False)
        self.network = network.to(DEVICE)
        self.optimiser = Optimiser(self.network)
        self.state = torch.zeros(lanes, network.state_size, device=DEVICE)
        self.totals = torch.zeros(len(loss.WEIGHTS), device=DEVICE)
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
        self.network.zero_grad()
        terms, state = evaluate(self.network, batch, self.state * batch.continues[:, None])
        values = torch.stack(list(terms.values()))
        (values.sum() * LOSS_SCALE).backward()  # type: ignore[no-untyped-call]
        with torch.no_grad():
            self.state.copy_(state.nan_to_num(0, 0, 0))
            self.totals += values
            parameters = list(self.network.parameters())
            for parameter in parameters:
                assert parameter.grad is not None
                parameter.grad.nan_to_num_(0, 0, 0).div_(LOSS_SCALE)
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            self.optimiser.step(self.rate)
            for parameter, mean in zip(parameters, self.average.parameters(), strict=True):
                mean.lerp_(parameter, 1 - AVERAGING)
