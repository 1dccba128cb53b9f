"""The engine's filter and synthesis at 16 kHz, in a form that has gradients."""

from __future__ import annotations

import math

import torch
from feed import DEVICE
from network import FILTERED_BINS
from torch import Tensor

SIZE, HOP = 512, 160

# The synthesis window, undoing the analysis window and its scaling.
_n = torch.arange(2 * HOP, device=DEVICE) + 0.5
_rise = torch.sin(math.pi / 2 * (_n[:HOP] + SIZE - 2 * HOP) / (SIZE - HOP))
_analysis = torch.cat([_rise, torch.cos(math.pi / 2 * _n[:HOP] / HOP)])
WINDOW = SIZE * torch.sin(math.pi / 2 * _n / HOP) ** 2 / _analysis
# The turn in one hop of a tone at each bin's centre.
_turn = 2 * math.pi * HOP / SIZE * torch.arange(FILTERED_BINS, device=DEVICE)
COSINE, SINE = _turn.cos(), _turn.sin()


def times(re: Tensor, im: Tensor, other_re: Tensor, other_im: Tensor) -> tuple[Tensor, Tensor]:
    return re * other_re - im * other_im, re * other_im + im * other_re


def filtered(gains: Tensor, taps: Tensor, spectrum: Tensor) -> tuple[Tensor, Tensor]:
    """The real and imaginary parts of what is kept. The spectrum has one more frame at each end."""
    single, pairs, eights, _ = gains.split([FILTERED_BINS, 32, 16, 16], -1)
    runs = ((pairs, 2), (eights, 8), (eights[..., -1:], 1))
    high_gains = torch.cat([run[..., None].expand(-1, -1, -1, n).flatten(2) for run, n in runs], -1)

    re, im = spectrum[..., :FILTERED_BINS].unbind(2)
    weights = taps.unbind(2)
    before = times(*times(re[:-2], im[:-2], COSINE, SINE), *weights[:2])
    after = times(*times(re[2:], im[2:], COSINE, -SINE), *weights[2:])
    summed = [here[1:-1] + early + late for here, early, late in zip((re, im), before, after, strict=True)]
    power, summed_power = (a * a + b * b + 1e-14 for a, b in ((re[1:-1], im[1:-1]), summed))
    low_gains = torch.minimum(single, power.sqrt() * summed_power.rsqrt())  # No bin may grow.
    high = spectrum[1:-1, ..., FILTERED_BINS:].unbind(2)
    re, im = (torch.cat([a * low_gains, b * high_gains], -1) for a, b in zip(summed, high, strict=True))
    return re, im


def resynthesise(re: Tensor, im: Tensor) -> Tensor:
    """The audio, one row a scene, without the first hop, which is incomplete."""
    _, first, second = torch.fft.irfft(torch.complex(re, im)).split([SIZE - 2 * HOP, HOP, HOP], -1)
    hops: Tensor = first[1:] * WINDOW[:HOP] + second[:-1] * WINDOW[HOP:]
    return hops.transpose(0, 1).flatten(1)
