"""What training minimises. Below 8 kHz it judges the resynthesised audio, and above, band powers."""

from __future__ import annotations

import torch
from feed import DEVICE, Batch
from network import Outputs
from synthesis import SIZE, filtered, resynthesise
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

LOW_BANDS = 112
COMPRESSION = 0.3
LOSS_OF_WANTED = 0.7  # Wanted sound that is lost is counted again, this many times.
# Further counts, for what is easily mistaken: a note for a machine, or a word's first burst for a click.
LOSS_OF_WORDLESS, LOSS_OF_ONSET = 3.0, 3.0
WEIGHTS = {
    "spectrum": 110.0,
    "snr": 0.13,
    "likeness": 0.7,
    "envelope": 0.7,
    "loudness": 0.55,
    "top": 120.0,
    "background": 50.0,
    "background_snr": 0.08,
    "hit": 0.5,
    "talk": 0.1,
}
MUSIC_WEIGHT = 0.08
BAND_BINS = torch.tensor([1.0] * 64 + [2.0] * 32 + [8.0] * 16 + [32.0] * 16, device=DEVICE)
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


def band_error(gains: Tensor, noisy: Tensor, wanted: Tensor) -> Tensor:
    """The error of compressed magnitudes, given those of the input and the target."""
    error = powered(gains + 1e-6, COMPRESSION) * noisy - torch.minimum(wanted, noisy)
    return (error.square() + LOSS_OF_WANTED * (-error).relu().square()).mean()


def background_snr(gains: Tensor, kept: Tensor, transients: Tensor) -> Tensor:
    """The error's level in decibels, so that a soft key in a quiet room counts as much as a loud one."""
    error = ((1 - gains).square() * kept + gains.square() * transients).mean(0) @ BAND_BINS
    return 10 * (error + (3e-5 * kept + 3e-3 * transients).mean(0) @ BAND_BINS + 1e-8).log10().mean()


def care(wanted_power: Tensor, talk: Tensor) -> Tensor:
    """How many more times a loss counts, in each scene and frame."""
    total = wanted_power.sum(-1, keepdim=True)
    before = torch.cat([total[:, :4], total[:, :-4]], 1)
    is_wordless = talk.amax(0)[:, None, None] < 0.5
    return LOSS_OF_WANTED + LOSS_OF_WORDLESS * is_wordless + LOSS_OF_ONSET * (total > 1e4 * before)


def compare(
    outputs: Outputs,
    audio: tuple[Tensor, Tensor],
    spectra: tuple[Tensor, Tensor],
    powers: Tensor,
    talk: Tensor,
) -> Tensor:
    """`audio` and `spectra` each hold the output and then the target."""
    power, wanted_power = (re * re + im * im + 1e-10 for re, im in spectra)
    size, wanted_size = powered(power, COMPRESSION / 2), powered(wanted_power, COMPRESSION / 2)
    cosine = (spectra[0] * spectra[1]).sum(0) * (power * wanted_power).rsqrt()
    spectrum_error = (size - wanted_size).square() + 0.6 * size * wanted_size * (1 - cosine)
    spectrum_error = spectrum_error + care(wanted_power, talk) * (wanted_size - size).relu().square()

    wanted, kept, noisy, transients = powers.float().unbind(2)
    # Taking the noise down by more than about 30 dB earns little, or muting would pay in every pause.
    noise = 4 * ((noisy - wanted)[..., :LOW_BANDS].mean(0) @ BAND_BINS[:LOW_BANDS]).relu()
    sizes = [powered(part + 1e-10, COMPRESSION / 2) for part in (wanted, kept, noisy)]
    transient_share = (1 - sizes[1] / sizes[2]).relu().mean(-1)
    values = {
        "spectrum": spectrum_error.mean(),
        "snr": 10 * ((audio[0] - audio[1]).square().mean(-1) + 1e-4 + 1.5e-3 * noise).log10().mean(),
        "likeness": unlikeness(*audio, 0.05),
        "envelope": envelope_error(power, wanted_power),
        "loudness": loudness_error(power, wanted_power),
        "top": band_error(*(part[..., LOW_BANDS:] for part in (outputs.wanted, sizes[2], sizes[0]))),
        "background": band_error(outputs.background, sizes[2], sizes[1]),
        "background_snr": background_snr(outputs.background, kept, transients),
        "hit": binary_cross_entropy_with_logits(outputs.hit, (transient_share * 25 - 0.25).clamp(0, 1)),
        "talk": binary_cross_entropy_with_logits(outputs.talk, talk),
    }
    return torch.stack([values[name] * weight for name, weight in WEIGHTS.items()])


def music_error(logits: Tensor, batch: Batch) -> Tensor:
    """Whether music is playing. It starts the shares off; the other terms then shape them."""
    speech, with_music = batch.powers[:, :, :2].float().sum(-1, keepdim=True).unbind(2)
    is_playing = (with_music - speech).abs() > 1e-6
    errors = binary_cross_entropy_with_logits(logits, is_playing.float().expand_as(logits), reduction="none")
    return MUSIC_WEIGHT * (errors * ~batch.removes_music[:, None]).mean()


def terms(outputs: Outputs, batch: Batch, keeps_music: bool) -> Tensor:
    """Each of WEIGHTS' terms, weighted."""
    output = resynthesise(*filtered(outputs.wanted, outputs.taps, batch.spectrum.float()))
    wanted = batch.wanted[1:, :, int(keeps_music)].transpose(0, 1).float().flatten(1)
    powers = torch.cat([batch.powers[:, :, int(keeps_music), None], batch.powers[:, :, 2:]], 2)
    return compare(outputs, (output, wanted), (analyse(output), analyse(wanted)), powers, batch.talk)
