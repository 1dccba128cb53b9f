"""Things that click and knock: each has hits for scenes, and others from which it was taught."""

from __future__ import annotations

from dataclasses import dataclass

import declack_training
import numpy as np
import soxr
from corpus import FULL_RATE, SPEECH_RATE, Audio, Corpus
from model import NODES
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
    wander,
    white,
)

HITS = 20  # Half for the lesson, half for scenes.
SPAN = 36_864  # Samples (0.77 s) in a hit with its room.
DRY_SPAN = 24_000
TIME = np.arange(DRY_SPAN, dtype=np.float32) / FULL_RATE
SPAN_HZ = fft.rfftfreq(SPAN, 1 / FULL_RATE).astype(np.float32)
KIND_WEIGHTS = {"keyboard": 40, "household": 28, "knock": 22, "mouse": 6, "jackhammer": 4}


@dataclass(frozen=True)
class Object:
    hits: dict[int, list[Audio]]  # By rate.
    nodes: dict[int, Audio | None]  # By the lesson's rate.


def recorded_hits(corpus: Corpus, rng: Generator) -> list[Audio]:
    kinds = sorted(corpus.objects)
    source = pick(corpus.objects[pick(kinds, rng, [KIND_WEIGHTS[kind] for kind in kinds])], rng)
    speed = pick([1, log_uniform(0.7, 1.4, rng), log_uniform(0.3, 0.7, rng)], rng, [2, 5, 3])
    hits = []
    for index in np.resize(rng.permutation(len(source)), HITS):
        ratio = speed * rng.uniform(0.96, 1.04)
        hit = soxr.resample(source[index][: int(DRY_SPAN * ratio)], ratio, 1, "QQ")[:DRY_SPAN]
        fade = len(hit) // 8 + 1
        hit[-fade:] *= np.linspace(1, 0, fade, dtype=np.float32)
        hits.append(hit)
    return hits


def modelled_hits(corpus: Corpus, rng: Generator) -> list[Audio]:
    """Damped modes with a burst of noise, struck once or with bounces: doors, cups, claps, keys."""
    # The modes' range in hertz, the longest decay in seconds, and the burst's level in decibels.
    low, high, decay, burst_db = pick(
        [(60, 900, 0.06, -22), (150, 3000, 0.04, -12), (900, 12_000, 0.16, -14), (400, 6000, 0.015, 6)],
        rng,
        [4, 3, 2, 2],
    )
    count = rng.integers(3, 20)
    hz = np.sort([log_uniform(low, high, rng) for _ in range(count)]).astype(np.float32)[:, None]
    decays = decay * log_uniform(0.25, 1, rng) * rng.uniform(0.3, 1, (count, 1)) * (hz[0] / hz) ** 0.35
    modes = np.sin(np.float32(2 * np.pi) * hz * TIME) * np.exp(
        -np.minimum(TIME / decays.astype(np.float32), 30)
    )
    strengths = rng.normal(0, 0.8, count) + rng.normal(0, rng.uniform(0.15, 0.7), (HITS, count))
    rings = np.exp(strengths).astype(np.float32) @ modes / np.float32(count**0.5)
    burst = np.exp(-np.minimum(TIME / log_uniform(0.001, 0.025, rng), 30)) * db(burst_db + rng.normal(0, 7))
    if rng.random() < 0.15:  # A slide or a rattle, like a drawer's.
        rough = np.exp(0.7 * wander(DRY_SPAN, log_uniform(10, 200, rng), rng))
        burst += (
            rough * np.exp(-np.minimum((TIME / rng.uniform(0.1, 0.3)) ** 4, 30)) * db(rng.uniform(-25, -8))
        )
    noise = white(2 * DRY_SPAN, rng)
    bounces, gap = pick([0, 1, 3, 8], rng, [5, 2, 1, 1]), log_uniform(0.01, 0.09, rng) * FULL_RATE
    hits = []
    for ring in rings:
        strike = ring + burst * noise[(start := rng.integers(DRY_SPAN)) : start + DRY_SPAN]
        hit = strike.copy()
        for delay in np.cumsum(rng.uniform(0.3, 1.5, bounces) * gap).astype(int):
            hit[delay:] += strike[: max(DRY_SPAN - delay, 0)] * db(rng.uniform(-16, 0))
        hits.append(hit * (1 - TIME / TIME[-1]))
    return hits


def trimmed(hit: Audio) -> Audio:
    peak = np.abs(hit).max() + 1e-20
    return np.asarray(hit[: len(hit) - int(np.argmax(np.abs(hit[::-1]) > peak * 1e-3))] / peak, np.float32)


def scatter(hits: list[Audio], starts: list[int], count: int, spread_db: float, rng: Generator) -> Audio:
    track = np.zeros(count, np.float32)
    for start in starts:
        hit = pick(hits, rng)[: max(count - start, 0)]
        track[start : start + len(hit)] += hit * db(-rng.random() * spread_db)
    return track


def lesson(hits: list[Audio], rate: int, rng: Generator) -> Audio:
    """The hits as a user might record them, apart or in a run."""
    gap = pick([0.45, 0.16], rng, [3, 1])
    starts = (rate * (0.4 + np.cumsum(rng.uniform(0.5, 1.5, 14) * gap))).astype(int)
    track = scatter(hits, list(starts), starts[-1] + rate // 2, 8, rng)
    track += (rng.random(len(track), np.float32) - 0.5) * db(rng.uniform(-65, -32))
    return track


def minimum_phase(gains: Audio) -> NDArray[np.complex64]:
    """The filter with these gains that rings only after it is struck."""
    cepstrum = fft.irfft(np.log(gains))
    cepstrum[1 : SPAN // 2] *= 2
    return np.asarray(np.exp(fft.rfft(cepstrum[: SPAN // 2 + 1], SPAN)), np.complex64)


def make_object(corpus: Corpus, rng: Generator) -> Object:
    dry = np.zeros((HITS, SPAN), np.float32)
    for row, hit in zip(dry, pick([recorded_hits, modelled_hits], rng, [68, 32])(corpus, rng), strict=True):
        row[48 : 48 + len(hit)] = hit
    colour = equaliser(4.5, rng, rng.normal(-0.5, 1.8), SPAN_HZ) * high_pass(
        log_uniform(20, 200, rng), 2, SPAN_HZ
    )
    if rng.random() < 0.15:
        colour *= low_pass(log_uniform(400, 6000, rng), rng.uniform(1, 3), SPAN_HZ)
    spectra = fft.rfft(dry) * colour
    if rng.random() < 0.3:  # The desk or the case rings too.
        spectra *= minimum_phase(resonances(int(rng.integers(2, 9)), SPAN_HZ, rng))
    if rng.random() < 0.6:
        spectra *= fft.rfft(room_response(pick(corpus.rooms, rng), rng.uniform(-14, 4), 0.26), SPAN)
    hits, nodes = {}, {}
    for rate in (FULL_RATE, SPEECH_RATE):
        wet = [trimmed(hit) for hit in fft.irfft(spectra, SPAN * rate // FULL_RATE)]
        learned = declack_training.lesson_nodes(lesson(wet[1::2], rate, rng), rate)
        hits[rate], nodes[rate] = wet[::2], None if learned is None else learned.reshape(NODES, -1)
    return Object(hits, nodes)


def performance(source: Object, rate: int, rng: Generator) -> Sound:
    """The object's hits over a scene: at random, or in runs as when typing or knocking."""
    per_second = log_uniform(0.8, 9, rng)
    if rng.random() < 0.6:
        times = rng.uniform(0, 6, round(6 * per_second))
    else:
        gaps = rng.uniform(0.7, 1.3, 60) * rng.uniform(0.09, 0.3)
        times = np.cumsum(gaps + (rng.random(60) < 0.2) * rng.exponential(3 / per_second, 60))
        times += rng.uniform(0, 1) - times[0]
    starts = [int(time * rate) for time in times if time < 6]
    return Sound.of(scatter(source.hits[rate], starts, length(rate), rng.uniform(4, 14), rng), rate)
