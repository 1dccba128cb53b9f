"""Background noise: the corpus's recordings, and the machines, hum and crowds that it lacks."""

from __future__ import annotations

import numpy as np
from corpus import FULL_RATE, SPEECH_RATE, Audio, Corpus
from numpy.random import Generator
from scipy import fft
from sounds import (
    SECONDS,
    Sound,
    at_speed,
    by_length,
    convolved,
    db,
    equaliser,
    excerpt,
    in_room,
    log_uniform,
    phase_of,
    pick,
    resonances,
    unit,
    wander,
    white,
)

LONG = 8  # Seconds; each scene takes another excerpt.
assert LONG > SECONDS


def distant(samples: Audio, corpus: Corpus, rate: int, rng: Generator) -> Audio:
    return in_room(samples, pick(corpus.rooms, rng), rng.uniform(-6, 12), 0.6, rate)


def recorded(corpus: Corpus, rate: int, rng: Generator) -> Audio:
    source = by_length(corpus.backgrounds, 0.4, rng)
    speed = log_uniform(0.55, 1.5, rng) if rng.random() < 0.6 else 1
    samples = at_speed(source, speed * FULL_RATE / rate, LONG * rate, rng)
    samples = samples[::-1] if rng.random() < 0.3 else samples
    # Most of the recordings were made outdoors.
    return distant(samples, corpus, rate, rng) if rng.random() < 0.3 else samples


def coloured(corpus: Corpus, rate: int, rng: Generator) -> Audio:
    """Noise with a slope and a few resonances, like a fan, a duct or a cabin."""
    hz = np.arange(rate // 16 + 1, dtype=np.float32) * 8
    curve = equaliser(4, rng, rng.uniform(-8, 0), hz) * resonances(int(rng.integers(6)), hz, rng)
    return convolved(white(LONG * rate, rng), np.roll(fft.irfft(curve), rate // 16))


def surging(corpus: Corpus, rate: int, rng: Generator) -> Audio:
    """Noise whose parts swell and fade apart, like traffic, wind or sloshing water."""
    count = LONG * rate
    parts = (unit(pick([coloured, recorded], rng)(corpus, rate, rng)) for _ in range(2))
    swells = (
        np.exp(rng.uniform(0.2, 0.9) * wander(count, LONG * log_uniform(0.4, 20, rng), rng)) for _ in range(2)
    )
    return np.asarray(sum(part * swell for part, swell in zip(parts, swells, strict=True)), np.float32)


def cycles(low_hz: float, high_hz: float, rate: int, rng: Generator) -> Audio:
    """The phase, from 0 to 1, of a machine that turns at a nearly steady speed."""
    speed = log_uniform(low_hz, high_hz, rng) * (
        1 + log_uniform(1e-4, 0.01, rng) * wander(LONG * rate, 6, rng)
    )
    return np.asarray(np.cumsum(speed / rate, dtype=np.float64) % 1, np.float32)


def pounding(corpus: Corpus, rate: int, rng: Generator) -> Audio:
    """Noise in regular bursts, like an engine, a train or a jackhammer."""
    bursts = np.exp(-cycles(2, 45, rate, rng) * log_uniform(1, 12, rng)) + log_uniform(0.05, 0.6, rng)
    return np.asarray(coloured(corpus, rate, rng) * bursts, np.float32)


def hum(corpus: Corpus, rate: int, rng: Generator) -> Audio:
    """The harmonics of a motor or the mains, or a whine, over some noise."""
    whine = rng.random() < 0.3
    harmonics = np.arange(1, 3 if whine else rng.integers(4, 60))
    period = np.zeros(8193, np.complex64)
    levels = np.exp(rng.normal(0, 1, len(harmonics))) / harmonics ** rng.uniform(0.3, 1.5)
    period[harmonics] = levels * np.exp(2j * np.pi * rng.random(len(harmonics)))
    phase = cycles(300, 3800, rate, rng) if whine else cycles(20, 130, rate, rng)
    return over_noise(fft.irfft(period)[(phase * 16383).astype(np.int32)], corpus, rate, rng)


def crackle(corpus: Corpus, rate: int, rng: Generator) -> Audio:
    """Countless small grains, like rain, frying, rustling or bubbles."""
    count, per_second = LONG * rate, log_uniform(25, 1500, rng)
    centre, spread = log_uniform(300, 3500, rng), rng.uniform(0.1, 0.8)
    decay, rise = log_uniform(0.0005, 0.012, rng), rng.uniform(0, 12) * rng.integers(2)
    time = np.arange(int(5 * decay * rate), dtype=np.float32) / rate
    hz = (centre * np.exp(spread * white(24, rng))).clip(max=0.4 * rate)[:, None]
    grains = np.sin(2 * np.pi * hz * time * (1 + rise * time)) * np.exp(-time / decay)
    track = np.zeros(count + len(time), np.float32)
    starts = rng.integers(count, size=int(LONG * min(per_second, 2 / decay)))
    sizes = np.exp(rng.uniform(0.3, 1) * white(len(starts), rng))
    for index, (start, size) in enumerate(zip(starts, sizes, strict=True)):
        track[start : start + len(time)] += grains[index % len(grains)] * size
    swell = np.exp(rng.uniform(0, 0.8) * wander(count, LONG * log_uniform(0.5, 8, rng), rng))
    return over_noise(track[:count] * swell, corpus, rate, rng)


def calls(corpus: Corpus, rate: int, rng: Generator) -> Audio:
    """Tones that no person makes: too high, like birds and brakes, or too steady, like alarms."""
    count = LONG * rate
    is_steady = rng.random() < 0.4
    depth = 1e-4 if is_steady else log_uniform(0.002, 0.2, rng)
    glide = depth * wander(count, LONG * log_uniform(0.5, 40, rng), rng)
    hz = (log_uniform(550 if is_steady else 3200, 7000, rng) * np.exp(glide)).clip(max=0.45 * rate)
    phase = phase_of(hz, rate)
    overtones = (np.sin(n * phase) * db(rng.uniform(-40, -3)) for n in (2, 3) if n * hz.max() < rate / 2)
    keying = wander(count, LONG * log_uniform(0.7, 20, rng), rng) + rng.uniform(-0.8, 1.5)
    tone = (np.sin(phase) + sum(overtones)) * (keying * log_uniform(1, 10, rng)).clip(0, 1)
    return over_noise(distant(tone, corpus, rate, rng), corpus, rate, rng)


def over_noise(samples: Audio, corpus: Corpus, rate: int, rng: Generator) -> Audio:
    return np.asarray(unit(samples) + unit(coloured(corpus, rate, rng)) * db(rng.uniform(-20, 8)), np.float32)


def babble(corpus: Corpus, rate: int, rng: Generator) -> Audio:
    """A crowd in a room. It has too many voices for any one to be the talker."""
    voices = (
        excerpt(pick(corpus.speech, rng), LONG * rate, rng) for _ in range(round(log_uniform(4, 30, rng)))
    )
    crowd = np.asarray(sum(unit(voice) * db(rng.uniform(-6, 0)) for voice in voices), np.float32)
    return distant(crowd, corpus, rate, rng)


def background(corpus: Corpus, rate: int, rng: Generator) -> Sound:
    kinds = {recorded: 42, coloured: 10, surging: 12, pounding: 5, hum: 10, crackle: 3, calls: 2, babble: 16}
    make = pick(list(kinds), rng, list(kinds.values()))
    rate = SPEECH_RATE if make is babble else rate
    return Sound.of(unit(make(corpus, rate, rng)), rate)


def room_tone(corpus: Corpus, rate: int, rng: Generator) -> Sound:
    """A background with no clicks in it."""
    samples = pick([coloured, hum, recorded], rng, [2, 1, 3])(corpus, rate, rng)
    powers = np.square(np.diff(samples, prepend=0)).reshape(-1, rate // 200).mean(1)
    is_steady = powers.max() < 6 * np.median(powers)
    return Sound.of(unit(samples if is_steady else coloured(corpus, rate, rng)), rate)
