"""The dry sounds of one object, at the full rate: recorded, or modelled where the corpus has few."""

from __future__ import annotations

import numpy as np
import soxr
from corpus import FULL_RATE, SPEECH_RATE, Audio, Corpus
from music import pattern, piece
from numpy.random import Generator
from sounds import db, excerpt, faded, log_uniform, phase_of, pick, resonator, unit, wander, white
from voices import glottis, modelled_voice, recorded_voice, vowel

HITS, LONG_HITS = 20, 8  # Half for the lesson, half for scenes.
SHORT, LONG = FULL_RATE // 2, 3 * FULL_RATE // 2  # The most samples in a hit.
TIME = np.linspace(0, SHORT / FULL_RATE, SHORT, endpoint=False, dtype=np.float32)
KIND_WEIGHTS = {
    "keyboard": 40,
    "other": 17,
    "call": 20,
    "knock": 10,
    "household": 9,
    "mouse": 4,
    "jackhammer": 2,
}


def decay(time: Audio, seconds: float | Audio) -> Audio:
    return np.exp(-np.minimum(time / seconds, 30), dtype=np.float32)


def widened(samples: Audio) -> Audio:
    return np.asarray(soxr.resample(samples, SPEECH_RATE, FULL_RATE, "LQ"), np.float32)


def of_kind(corpus: Corpus, kind: str, rng: Generator) -> list[Audio]:
    source = pick(corpus.objects[kind], rng)
    if kind == "call" and rng.random() < 0.3:  # One lesson may hold several animals.
        source = source + pick(corpus.objects[kind], rng)
    is_long = kind in ("call", "tune") or (kind == "other" and rng.random() < 0.3)
    slowed = 0 if is_long else 2
    speed = pick([1, log_uniform(0.7, 1.4, rng), log_uniform(0.3, 0.7, rng)], rng, [3, 5, slowed])
    spread = 0 if kind == "tune" else pick([0.002, 0.04], rng)
    hits = []
    for index in np.resize(rng.permutation(len(source)), LONG_HITS if is_long else HITS):
        ratio = speed * (1 + rng.uniform(-spread, spread))
        stored = source[index][: int((LONG if is_long else SHORT) * ratio)]
        hit = soxr.resample(stored.astype(np.float32), ratio, 1, "QQ")
        hits.append(faded(hit, 1, len(hit) // 8))
    return hits


def recorded(corpus: Corpus, rng: Generator) -> list[Audio]:
    kinds = sorted(set(corpus.objects) & set(KIND_WEIGHTS))
    return of_kind(corpus, pick(kinds, rng, [KIND_WEIGHTS[kind] for kind in kinds]), rng)


def struck(corpus: Corpus, rng: Generator) -> list[Audio]:
    """Damped modes with a burst of noise, struck once or with bounces: doors, cups, claps, keys."""
    # The modes' range in hertz, the longest decay in seconds, and the burst's level in decibels.
    low, high, longest, burst_db = pick(
        [(60, 900, 0.06, -22), (150, 3000, 0.04, -12), (900, 12_000, 0.16, -14), (400, 6000, 0.015, 6)],
        rng,
        [4, 3, 2, 2],
    )
    count = rng.integers(3, 20)
    hz = np.sort([log_uniform(low, high, rng) for _ in range(count)]).astype(np.float32)[:, None]
    decays = longest * log_uniform(0.25, 1, rng) * rng.uniform(0.3, 1, (count, 1)) * (hz[0] / hz) ** 0.35
    modes = np.sin(np.float32(2 * np.pi) * hz * TIME) * decay(TIME, decays.astype(np.float32))
    strengths = rng.normal(0, 0.8, count) + rng.normal(0, rng.uniform(0.15, 0.7), (HITS, count))
    rings = np.exp(strengths).astype(np.float32) @ modes / np.float32(count**0.5)
    burst = decay(TIME, log_uniform(0.001, 0.025, rng)) * db(burst_db + rng.normal(0, 7))
    if rng.random() < 0.15:  # A slide or a rattle, like a drawer's.
        rough = np.exp(0.7 * wander(SHORT, log_uniform(10, 200, rng), rng))
        burst += (
            rough * np.exp(-np.minimum((TIME / rng.uniform(0.1, 0.3)) ** 4, 30)) * db(rng.uniform(-25, -8))
        )
    noise = white(2 * SHORT, rng)
    bounces, gap = pick([0, 1, 3, 8], rng, [5, 2, 1, 1]), log_uniform(0.01, 0.09, rng) * FULL_RATE
    hits = []
    for ring in rings:
        strike = ring + burst * noise[(start := rng.integers(SHORT)) : start + SHORT]
        hit = strike.copy()
        for delay in np.cumsum(rng.uniform(0.3, 1.5, bounces) * gap).astype(int):
            hit[delay:] += strike[: max(SHORT - delay, 0)] * db(rng.uniform(-16, 0))
        hits.append(hit * (1 - TIME / TIME[-1]))
    return hits


def mouth_clicks(corpus: Corpus, rng: Generator) -> list[Audio]:
    """Wet ticks of a millisecond or two, alone or in a cluster."""
    hits = []
    for _ in range(HITS):
        ticks = np.zeros(FULL_RATE // 20, np.float32)
        ticks[[0, *rng.integers(len(ticks) // 2, size=rng.integers(4))]] = rng.uniform(0.3, 1)
        hits.append(resonator(ticks, log_uniform(1500, 8000, rng), log_uniform(150, 2000, rng), FULL_RATE))
    return hits


def coughs(corpus: Corpus, rng: Generator) -> list[Audio]:
    """A blast of breath through one throat, then a rough trace of voice."""
    throat, pitch, hits = int(rng.integers(2**31)), log_uniform(120, 420, rng), []
    for _ in range(LONG_HITS):
        time = np.arange(0, rng.uniform(0.22, 0.5), 1 / SPEECH_RATE, dtype=np.float32)
        blast = decay(time, rng.uniform(0.015, 0.05)) + db(rng.uniform(-18, -5)) * decay(time, 0.15)
        air = white(len(time), rng) * blast * np.exp(0.4 * wander(len(time), 40, rng))
        swell = np.exp(-(((time / time[-1] - rng.uniform(0.1, 0.8)) * 8) ** 2).clip(max=30))
        hz = np.exp(np.log(pitch) + 0.08 * wander(len(time), 30, rng) - time, dtype=np.float32)
        source = air + glottis(hz, -8, 0.5, rng) * swell * db(rng.uniform(-25, -3))
        cough = vowel(source, np.random.default_rng(throat)) + unit(air) * db(rng.uniform(-20, -4))
        hits.append(widened(faded(cough, int(rng.integers(30, 200)), len(time) // 4)))
    return hits


def creaks(corpus: Corpus, rng: Generator) -> list[Audio]:
    """A hinge sticks and slips, at a rate that lurches, and rings the door."""
    centre, hits = log_uniform(18, 500, rng), []
    modes = [(log_uniform(200, 6000, rng), log_uniform(15, 200, rng)) for _ in range(5)]
    for _ in range(LONG_HITS):
        count = int(rng.uniform(0.3, 1.2) * SPEECH_RATE)
        hz = centre * np.exp(0.45 * wander(count, rng.uniform(2, 9), rng) + 0.04 * wander(count, 80, rng))
        slips = (np.diff(phase_of(hz.astype(np.float32), SPEECH_RATE), prepend=0) < 0) * np.exp(
            0.6 * wander(count, 15, rng)
        )
        ring = sum(unit(resonator(slips.astype(np.float32), *mode, SPEECH_RATE)) for mode in modes)
        hits.append(widened(faded(np.asarray(ring), count // 10, count // 5)))
    return hits


def beeps(corpus: Corpus, rng: Generator) -> list[Audio]:
    """An alarm's even beeps, or a message's one or two ringing notes."""
    is_alarm, seconds = rng.random() < 0.5, log_uniform(0.05, 0.25, rng)
    hz = log_uniform(1500, 4500, rng) if is_alarm else log_uniform(350, 2500, rng)
    hit = np.zeros(LONG, np.float32)
    for index in range(rng.integers(1, 5 if is_alarm else 3)):
        phase = np.float32(2 * np.pi * hz * (1 if is_alarm else pick([1, 0.75, 1.26, 1.5], rng))) * TIME
        tone = np.sin(phase) + sum(np.sin(n * phase) * db(rng.uniform(-35, -6)) for n in (2, 3))
        note = tone[: int(seconds * FULL_RATE)] if is_alarm else tone * decay(TIME, seconds)
        place = hit[int(index * seconds * (2 if is_alarm else 1) * FULL_RATE) :][: len(note)]
        place += faded(note.astype(np.float32), 100, 200 if is_alarm else SHORT // 4)[: len(place)]
    return [np.trim_zeros(hit, "b")] * LONG_HITS


def loudest_parts(samples: Audio, count: int, rng: Generator) -> list[Audio]:
    """A few sounds cut from a recording. Each is in the lesson and in the scenes."""
    size = int(log_uniform(0.3, 1.4, rng) * FULL_RATE)
    parts = sorted((excerpt(samples, size, rng).copy() for _ in range(8)), key=lambda part: -part @ part)
    parts = [faded(part, int(log_uniform(100, 3000, rng)), size // 5) for part in parts[:count]]
    return [parts[index // 2 % count] for index in range(LONG_HITS)]


def tunes(corpus: Corpus, rng: Generator) -> list[Audio]:
    """A ringtone: music unless it is taught."""
    kind = pick(["tune", "piece", "pattern"], rng, [4 * ("tune" in corpus.objects), 3, 3])
    if kind == "tune":
        return of_kind(corpus, kind, rng)
    source = piece(corpus, FULL_RATE, rng) if kind == "piece" else pattern(corpus, FULL_RATE, 2 * LONG, rng)
    return loudest_parts(source[: 2 * LONG], int(rng.integers(1, 4)), rng)


def cries(corpus: Corpus, rng: Generator) -> list[Audio]:
    """A pet's or a person's habitual sound: a voice unless it is taught. No two are quite alike."""
    if rng.random() < 0.6:
        source = recorded_voice(corpus, FULL_RATE, 3 * LONG, rng)
    else:
        source = widened(modelled_voice(corpus, LONG, rng))
    parts = loudest_parts(source, int(rng.integers(2, 5)), rng)
    return [soxr.resample(part, rng.uniform(0.94, 1.06), 1, "QQ") for part in parts]
