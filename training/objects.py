"""Things that click, knock and call: each has hits for scenes, and others from which it was taught."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import declack_training
import hits as dry_hits
import numpy as np
from corpus import FULL_RATE, SPEECH_RATE, Audio, Corpus
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft
from sounds import (
    Sound,
    db,
    equaliser,
    high_pass,
    length,
    log_uniform,
    low_pass,
    pick,
    resonances,
    room_response,
)

Role = Literal["speech", "music", "background", "transient"]
ROOM_SECONDS = 0.26
SPANS = [3 * 2**12 * n for n in (2, 3, 4, 6, 8)]  # Fast FFT sizes at both rates.
NOISES = {
    dry_hits.recorded: 66,
    dry_hits.struck: 16,
    dry_hits.coughs: 4.5,
    dry_hits.creaks: 2,
    dry_hits.beeps: 2.5,
    dry_hits.mouth_clicks: 1.5,
}


@dataclass(frozen=True)
class Object:
    hits: dict[int, list[Audio]]  # By rate.
    nodes: dict[int, Audio | None]  # By the lesson's rate.
    untaught_role: Role


def trimmed(hit: Audio) -> Audio:
    peak = np.abs(hit).max() + 1e-20
    return np.asarray(hit[: len(hit) - int(np.argmax(np.abs(hit[::-1]) > peak * 1e-3))] / peak, np.float32)


def scatter(hits: list[Audio], starts: list[int], count: int, spread_db: float, rng: Generator) -> Audio:
    track = np.zeros(count, np.float32)
    for start in starts:
        hit = pick(hits, rng)[: max(count - start, 0)]
        track[start : start + len(hit)] += hit * db(-rng.random() * spread_db)
    return track


def loud_seconds(hits: list[Audio], rate: int) -> float:
    """How long a typical hit takes to give out nine tenths of its energy."""
    energies = [np.cumsum(hit[::16] ** 2) for hit in hits[:4]]
    return float(np.mean([np.searchsorted(energy, 0.9 * energy[-1]) for energy in energies])) * 16 / rate


def lesson(hits: list[Audio], rate: int, rng: Generator) -> Audio:
    """The hits as a user might record them, apart or in a run."""
    gap = pick([0.4, 0.14], rng, [3, 1]) + loud_seconds(hits, rate)
    starts = (rate * (0.2 + np.cumsum(rng.uniform(0.6, 1.4, min(round(6 / gap), 14)) * gap))).astype(int)
    track = scatter(hits, list(starts), starts[-1] + rate, 8, rng)
    track += (rng.random(len(track), np.float32) - 0.5) * db(rng.uniform(-65, -32))
    return track


def minimum_phase(gains: Audio) -> NDArray[np.complex64]:
    """The filter with these gains that rings only after it is struck."""
    cepstrum = fft.irfft(np.log(gains))
    cepstrum[1 : len(gains) - 1] *= 2
    return np.asarray(np.exp(fft.rfft(cepstrum[: len(gains)], len(cepstrum))), np.complex64)


def placed(corpus: Corpus, hits: list[Audio], role: Role, rng: Generator) -> Object:
    """The object on some desk in some room."""
    needed = max(map(len, hits)) + 48 + int(ROOM_SECONDS * FULL_RATE)
    span = next(span for span in SPANS if span >= needed)
    dry, hz = np.zeros((len(hits), span), np.float32), fft.rfftfreq(span, 1 / FULL_RATE).astype(np.float32)
    for row, hit in zip(dry, hits, strict=True):
        row[48 : 48 + len(hit)] = hit
    is_noise = role == "transient"
    colour = equaliser(4.5 if is_noise else 2, rng, rng.normal(-0.5, 1.8) * is_noise, hz)
    colour *= high_pass(log_uniform(20, 200, rng), 2, hz)
    if is_noise and rng.random() < 0.15:
        colour *= low_pass(log_uniform(400, 6000, rng), rng.uniform(1, 3), hz)
    spectra = fft.rfft(dry) * colour
    if is_noise and rng.random() < 0.25:  # The desk or the case rings too.
        spectra *= minimum_phase(resonances(int(rng.integers(2, 9)), hz, rng))
    if rng.random() < 0.55:
        spectra *= fft.rfft(room_response(pick(corpus.rooms, rng), rng.uniform(-14, 4), ROOM_SECONDS), span)
    played, nodes = {}, {}
    for rate in (FULL_RATE, SPEECH_RATE):
        wet = [trimmed(hit) for hit in fft.irfft(spectra, span * rate // FULL_RATE)]
        played[rate], nodes[rate] = (
            wet[::2],
            declack_training.lesson_nodes(lesson(wet[1::2], rate, rng), rate),
        )
    return Object(played, nodes, role)


def noise_object(corpus: Corpus, rng: Generator) -> Object:
    return placed(corpus, pick(list(NOISES), rng, list(NOISES.values()))(corpus, rng), "transient", rng)


def doubtful_object(corpus: Corpus, rng: Generator) -> Object:
    """One that might be wanted, so that only a lesson says that it is not."""
    if rng.random() < 0.5:
        return placed(corpus, dry_hits.tunes(corpus, rng), "music", rng)
    return placed(corpus, dry_hits.cries(corpus, rng), "speech", rng)


def performance(source: Object, rate: int, rng: Generator) -> Sound:
    """The object's hits over a scene: at random, or in runs as when typing or knocking."""
    seconds = loud_seconds(source.hits[rate], rate)
    per_second = min(log_uniform(0.8, 9, rng), rng.uniform(0.4, 1) / (seconds + 0.01))
    if seconds > 0.2 or rng.random() < 0.6:
        times = rng.uniform(0, 5.8, max(round(6 * per_second), 2))
    else:
        gaps = rng.uniform(0.7, 1.3, 60) * rng.uniform(0.09, 0.3)
        times = np.cumsum(gaps + (rng.random(60) < 0.2) * rng.exponential(3 / per_second, 60))
        times += rng.uniform(0, 1) - times[0]
    starts = [int(time * rate) for time in times if time < 6]
    return Sound.of(scatter(source.hits[rate], starts, length(rate), rng.uniform(4, 14), rng), rate)
