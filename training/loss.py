"""What training minimises. Below 8 kHz it judges the resynthesised audio, and above, band powers."""

from __future__ import annotations

import math

import torch
from feed import DEVICE
from model import FILTERED_BINS, Outputs
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

SIZE, HOP, LOW_BANDS = 512, 160, 112
COMPRESSION = 0.3
WEIGHTS = {
    "spectrum": 110.0,
    "snr": 0.11,
    "likeness": 0.7,
    "envelope": 0.7,
    "loudness": 0.55,
    "top": 120.0,
    "background": 50.0,
    "hit": 0.15,
}

# The engine's synthesis window at 16 kHz, undoing its analysis window and scaling.
_n = torch.arange(2 * HOP, device=DEVICE) + 0.5
_rise = torch.sin(math.pi / 2 * (_n[:HOP] + SIZE - 2 * HOP) / (SIZE - HOP))
_analysis = torch.cat([_rise, torch.cos(math.pi / 2 * _n[:HOP] / HOP)])
SYNTHESIS = SIZE * torch.sin(math.pi / 2 * _n / HOP) ** 2 / _analysis
BAND_BINS = torch.tensor([1.0] * 64 + [2.0] * 32 + [8.0] * 16, device=DEVICE)
# The turn in one hop of a tone at each bin's centre.
HOP_TURN = (2j * math.pi * HOP / SIZE * torch.arange(FILTERED_BINS, device=DEVICE)).exp()
HANN = torch.hann_window(SIZE, device=DEVICE) / SIZE


def _bark_bands() -> tuple[Tensor, Tensor]:
    """Weights from bins to 44 bands of equal width in Bark, and each band's threshold of hearing."""
    hz = torch.arange(SIZE // 2 + 1) * 31.25
    bark = 13 * torch.atan(0.00076 * hz) + 3.5 * torch.atan((hz / 7500) ** 2)
    band = ((bark - 0.6) / (bark[-1] - 0.599) * 44).floor()
    weights = (band[:, None] == torch.arange(44)).float()
    khz = (hz @ weights) / weights.sum(0) / 1000
    quiet_db = 3.64 * khz**-0.8 - 6.5 * torch.exp(-0.6 * (khz - 3.3) ** 2) + 1e-3 * khz**4 - 3  # Terhardt.
    return weights * (hz**4 / (hz**4 + 100.0**4))[:, None], 10 ** (quiet_db.clamp(min=-6) / 10)


BARK, THRESHOLD = (part.to(DEVICE) for part in _bark_bands())
CRITICAL = BARK[:, 2:38].unflatten(1, (-1, 2)).sum(-1)  # From 150 Hz to 4.5 kHz.
LISTENING_POWER = 7e9  # Puts speech of unit power at about 90 dB over the threshold of hearing.


def as_complex(pairs: Tensor) -> Tensor:
    return torch.view_as_complex(pairs.unflatten(-1, (-1, 2)))


def filtered(outputs: Outputs, spectrum: Tensor) -> Tensor:
    """What the engine keeps of the spectrum, which has one more frame at each end."""
    low, high = spectrum.tensor_split([2 * FILTERED_BINS], -1)
    single, pairs, eights, _ = outputs.speech.sigmoid().split([FILTERED_BINS, 32, 16, 16], -1)
    runs = ((pairs, 4), (eights, 16), (eights[..., -1:], 2))  # Each bin is two numbers.
    high_gains = torch.cat([gains[..., None].expand(-1, -1, -1, n).flatten(2) for gains, n in runs], -1)

    bins, taps = as_complex(low), as_complex(outputs.taps)
    summed = bins[1:-1] + taps[..., 0] * (bins[:-2] * HOP_TURN) + taps[..., 1] * (bins[2:] * HOP_TURN.conj())
    power, summed_power = (torch.view_as_real(part).square().sum(-1) + 1e-14 for part in (bins[1:-1], summed))
    low_gains = torch.minimum(single, power.sqrt() * summed_power.rsqrt())  # No bin may grow.
    return torch.cat(
        [(torch.view_as_real(summed) * low_gains[..., None]).flatten(2), high[1:-1] * high_gains], -1
    )


def resynthesise(spectrum: Tensor) -> Tensor:
    """The cleaned audio at 16 kHz, one row a scene, without the first hop, which is incomplete."""
    _, first, second = torch.fft.irfft(as_complex(spectrum)).split([SIZE - 2 * HOP, HOP, HOP], -1)
    hops: Tensor = first[1:] * SYNTHESIS[:HOP] + second[:-1] * SYNTHESIS[HOP:]
    return hops.transpose(0, 1).flatten(1)


def analyse(audio: Tensor) -> Tensor:
    """Real parts, then imaginary parts."""
    spectra = torch.fft.rfft(audio.unfold(-1, SIZE, SIZE // 2) * HANN)
    return torch.view_as_real(spectra).movedim(-1, 0).contiguous()


def powered(values: Tensor, exponent: float) -> Tensor:
    return (values.log() * exponent).exp()


def loudness_error(power: Tensor, wanted: Tensor) -> Tensor:
    """Audible differences in loudness, in the manner of ITU-T P.862: added sound counts for more
    than lost sound, and the worst moments for more than the rest."""
    heard, meant = power @ BARK * LISTENING_POWER, wanted @ BARK * LISTENING_POWER
    total = meant.sum(-1, keepdim=True)
    # A change in a whole frame's level is only half heard.
    heard = heard * ((total + 5e3) / (heard.sum(-1, keepdim=True) + 5e3)).clamp(3e-4, 5).sqrt()
    loud, wanted_loud = (
        0.187 * (powered(p + THRESHOLD, 0.23) - (2 * THRESHOLD) ** 0.23).relu() for p in (heard, meant)
    )
    error = ((loud - wanted_loud).abs() - 0.25 * torch.minimum(loud, wanted_loud)).relu()
    excess = powered((heard + 50) / (meant + 50), 1.2).clamp(max=12)
    added = 21 * (error * excess * (excess - 2).clamp(0, 1)).mean(-1)
    frames = torch.stack([14 * (error.square().mean(-1) + 1e-4).sqrt(), added])
    frames = frames / ((total[..., 0] + 1e5) / 1e7) ** 0.04
    frames = 45 * torch.asinh(frames / 45) + 0.01
    changed, added = (frames.unfold(-1, 20, 10).pow(6).mean(-1) ** (1 / 3)).mean(-1).sqrt()
    return (0.1 * changed + 0.031 * added).mean()


def unlikeness(first: Tensor, second: Tensor, least: float) -> Tensor:
    """One less the cosine along the last dimension, counted only where `second` exceeds `least`.

    It ignores level, so it still asks for the speech's shape where muting would be the safest bet.
    """
    power, wanted = first.square().mean(-1), second.square().mean(-1)
    cosine = (first * second).mean(-1) * ((power + least / 100) * (wanted + least / 100)).rsqrt()
    return ((1 - cosine) * wanted / (wanted + least)).mean()


def envelope_error(power: Tensor, wanted: Tensor) -> Tensor:
    """How unlike the bands' envelopes are over a third of a second, which bears on intelligibility."""
    frames = power.shape[1] // 20 * 20
    envelopes = ((part[:, :frames] @ CRITICAL).sqrt().unflatten(1, (-1, 20)).mT for part in (power, wanted))
    heard, meant = (envelope - envelope.mean(-1, keepdim=True) for envelope in envelopes)
    return unlikeness(heard, meant, 2e-6)


def band_error(logits: Tensor, noisy: Tensor, wanted: Tensor) -> Tensor:
    """The error of compressed magnitudes, given those of the input and the target."""
    return ((logsigmoid(logits) * COMPRESSION).exp() * noisy - torch.minimum(wanted, noisy)).square().mean()


def compare(
    logits: Outputs, audio: tuple[Tensor, Tensor], spectra: tuple[Tensor, Tensor], powers: Tensor
) -> dict[str, Tensor]:
    """`audio` and `spectra` each hold the output and then the speech."""
    power, wanted_power = (re * re + im * im + 1e-10 for re, im in spectra)
    size, wanted_size = powered(power, COMPRESSION / 2), powered(wanted_power, COMPRESSION / 2)
    cosine = (spectra[0] * spectra[1]).sum(0) * (power * wanted_power).rsqrt()
    spectrum_error = (size - wanted_size).square() + 0.6 * size * wanted_size * (1 - cosine)

    spectrum_error = spectrum_error + 0.4 * (wanted_size - size).relu().square()  # Lost speech counts more.
    # Taking the noise down by more than about 25 dB earns little, or muting would pay in every pause.
    noise = 4 * ((powers[:, :, 2, :LOW_BANDS] - powers[:, :, 0, :LOW_BANDS]).mean(0) @ BAND_BINS).relu()

    alone, kept, noisy = powered(powers + 1e-10, COMPRESSION / 2).unbind(2)
    transient_share = (1 - kept / noisy).relu().mean(-1)
    values = {
        "spectrum": spectrum_error.mean(),
        "snr": 10 * ((audio[0] - audio[1]).square().mean(-1) + 2e-4 + 3e-3 * noise).log10().mean(),
        "likeness": unlikeness(*audio, 0.05),
        "envelope": envelope_error(power, wanted_power),
        "loudness": loudness_error(power, wanted_power),
        "top": band_error(*(part[..., LOW_BANDS:] for part in (logits.speech, noisy, alone))),
        "background": band_error(logits.background, noisy, kept),
        "hit": binary_cross_entropy_with_logits(logits.hit, (transient_share * 25 - 0.25).clamp(0, 1)),
    }
    return {name: value * WEIGHTS[name] for name, value in values.items()}


def terms(outputs: Outputs, spectrum: Tensor, speech: Tensor, powers: Tensor) -> dict[str, Tensor]:
    """Each term, weighted. Arguments are a Scene's, with frames first and scenes second."""
    output, wanted = resynthesise(filtered(outputs, spectrum)), speech[1:].transpose(0, 1).flatten(1)
    return compare(outputs, (output, wanted), (analyse(output), analyse(wanted)), powers)
