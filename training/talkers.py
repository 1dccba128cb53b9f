"""Speech for a scene: real talkers, varied, and the kinds of voice that the corpus lacks."""

from __future__ import annotations

import numpy as np
from corpus import FULL_RATE, SPEECH_RATE, Audio, Corpus
from numpy.random import Generator
from scipy import fft, ndimage, signal
from sounds import (
    Sound,
    at_speed,
    convolved,
    db,
    length,
    log_uniform,
    narrowed,
    pick,
    room_response,
    unit,
    wander,
    white,
)


def turn(corpus: Corpus, rate: int, count: int, rng: Generator) -> Audio:
    if rate == FULL_RATE:
        # The full-band talkers are all women; slowing them down gives lower voices.
        return unit(at_speed(pick(corpus.fullband_speech, rng), log_uniform(0.62, 1.12, rng), count, rng))
    talker = pick(corpus.speech, rng, [len(talker) ** 0.75 for talker in corpus.speech])
    return unit(at_speed(talker, log_uniform(0.84, 1.18, rng) if rng.random() < 0.7 else 1, count, rng))


def whispered(samples: Audio, rng: Generator) -> Audio:
    """The same words with noise in place of the voice, and without its lowest frequencies."""
    hz, _, spectra = signal.stft(samples, SPEECH_RATE, nperseg=256)
    envelope = np.sqrt(ndimage.uniform_filter1d(np.abs(spectra) ** 2, 5, axis=0).clip(0))
    breath = signal.stft(white(len(samples), rng), nperseg=256)[2]
    tilt = np.minimum(hz / rng.uniform(700, 1500), 1)[:, None] ** 2
    return unit(signal.istft(envelope * breath * tilt, nperseg=256)[1][: len(samples)])


def gated(samples: Audio, rate: int, rng: Generator) -> Audio:
    """Digital silence between the words, as a noise gate or an editor leaves it."""
    blocks = samples[: len(samples) // (hop := rate // 200) * hop].reshape(-1, hop)
    loud = (blocks**2).mean(1) > db(rng.uniform(-30, -14)) ** 2
    hold = int(rng.integers(2, 20))
    is_open = np.convolve(loud, np.ones(hold))[int(rng.integers(hold // 2)) :][: len(blocks)] > 0
    gate = ndimage.uniform_filter1d(is_open.repeat(hop).astype(np.float32), int(rng.integers(2, hop)))
    return np.asarray(np.pad(blocks.ravel() * gate * (gate > 1e-3), (0, len(samples) - len(gate))))


def reflected(samples: Audio, rate: int, rng: Generator) -> Audio:
    """With a desk's and a screen's echoes, which change a voice's fine structure."""
    result = samples.copy()
    for delay in rng.integers(rate // 4000, rate // 80, rng.integers(1, 6)):
        result[delay:] += samples[:-delay] * rng.uniform(-0.4, 0.4)
    return result


def held_vowel(count: int, rng: Generator) -> Audio:
    """A pulse train with a voice's drift and vibrato, through five formants."""
    seconds = count / SPEECH_RATE
    time = np.arange(count) / SPEECH_RATE
    vibrato = rng.uniform(0, 0.02) * rng.integers(2) * np.sin(2 * np.pi * rng.uniform(4, 7) * time)
    drift = log_uniform(0.002, 0.04, rng) * wander(count, 2 * seconds, rng)
    jitter = log_uniform(0.001, 0.008, rng) * wander(count, 60 * seconds, rng)
    pitch = log_uniform(80, 320, rng) * np.exp(vibrato + drift + jitter)
    half_phase = np.pi * np.cumsum(pitch) / SPEECH_RATE + 0.1
    harmonics = int(7500 / pitch.max())
    pulses = np.sin((2 * harmonics + 1) * half_phase) / np.sin(half_phase) - 1
    voice = unit(pulses) + db(rng.uniform(-40, -15)) * white(count, rng)
    voice = signal.lfilter([1], [1, -rng.uniform(0.6, 0.97)], voice)
    for low, high in ((270, 850), (850, 2300), (2300, 3100), (3200, 4000), (4200, 5200)):
        hz = rng.uniform(low, high)
        radius = np.exp(-np.pi * rng.uniform(50, 110) * (1 + hz / 2500) / SPEECH_RATE)
        voice = signal.lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / SPEECH_RATE), radius**2], voice)
    edges = np.minimum(np.minimum(time, time[::-1]) / rng.uniform(0.02, 0.1), 1)
    return unit(voice * edges * np.exp(0.12 * wander(count, 3 * seconds, rng)))


def speech(corpus: Corpus, rate: int, rng: Generator) -> Sound:
    """One or two turns, with pauses of digital silence and sometimes a room."""
    count = length(rate)
    samples = np.zeros(count, np.float32)
    start = int(pick([0, rng.uniform(0.05, 0.8), rng.uniform(0.8, 3.5)], rng, [4, 5, 1]) * rate)
    while start < count - rate // 2:
        end = count if rng.random() < 0.6 else min(count, start + int(rng.uniform(1, 4) * rate))
        style = rng.random() if rate == SPEECH_RATE else 1
        if style < 0.035:
            voice = held_vowel(end - start, rng) * db(rng.uniform(0, 5))
        else:
            voice = turn(corpus, rate, end - start, rng)
            voice = whispered(voice, rng) if style < 0.06 else voice
        fade = np.linspace(0, 1, int(log_uniform(0.0002, 0.03, rng) * rate), dtype=np.float32)
        voice[: len(fade)] *= fade
        voice[-len(fade) :] *= fade[::-1]
        samples[start:end] = voice * db(rng.normal(0, 3.5))
        start = end + int(rng.exponential(0.5) * rng.integers(2) * rate)
    if rng.random() < 0.15:
        response = room_response(pick(corpus.rooms, rng), rng.uniform(-22, -5), 0.3)
        samples = convolved(samples, response if rate == FULL_RATE else narrowed(response))
    elif rng.random() < 0.35:
        samples = reflected(samples, rate, rng)
    if rng.random() < 0.12:
        samples = gated(unit(samples), rate, rng)
    if rng.random() < 0.02:
        samples = samples.clip(*(np.array([-1, 1]) * np.abs(samples).max() * rng.uniform(0.2, 0.7)))
    return Sound.of(unit(samples), rate)


def air(talk: Sound, hiss: Audio) -> Sound:
    """Noise that follows the loudness of a talker's top octave, to continue them above 8 kHz."""
    blocks = talk.samples.reshape(-1, 80)
    top = fft.rfft(blocks * np.hanning(80).astype(np.float32))[:, 25:38]
    loudness = np.sqrt((top.real**2 + top.imag**2).mean(axis=1))
    return Sound.of((hiss.reshape(-1, 240) * loudness[:, None]).ravel(), FULL_RATE)
