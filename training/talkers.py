"""The wanted voice in a scene: real talkers, varied, and turns of singing, shouting or laughter."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from corpus import FULL_RATE, SPEECH_RATE, Audio, Corpus
from numpy.random import Generator
from scipy import fft, ndimage, signal
from sounds import Sound, at_speed, by_length, db, faded, in_room, length, log_uniform, pick, unit, white
from voices import breath, modelled_voice, recorded_voice, with_click_consonants

SOME_WORDS = 0.3  # The recorded voices mix words with cries and notes.


class Speech(NamedTuple):
    sound: Sound
    words: Audio  # For each frame, 1 within a turn of talk.


def talk(corpus: Corpus, rate: int, count: int, rng: Generator) -> Audio:
    talker = by_length(corpus.fullband_speech if rate == FULL_RATE else corpus.speech, 0.25, rng)
    speed = pick([1, log_uniform(0.84, 1.18, rng), log_uniform(1.18, 1.6, rng)], rng, [40, 57, 3])
    return unit(at_speed(talker, speed, count, rng))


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


def turn(corpus: Corpus, rate: int, count: int, rng: Generator) -> tuple[Audio, float]:
    """The samples, and whether they are words."""
    style = pick(["talk", "recorded", "modelled", "whisper", "clicks"], rng, [72, 8, 15, 2.5, 2.5])
    if style == "recorded":
        return unit(recorded_voice(corpus, rate, count, rng)), SOME_WORDS
    if style == "talk" or rate == FULL_RATE:
        return talk(corpus, rate, count, rng), 1
    if style == "modelled":
        return modelled_voice(corpus, count, rng), 0
    change = whispered if style == "whisper" else with_click_consonants
    return change(talk(corpus, rate, count, rng), rng), 1


def speech(corpus: Corpus, rate: int, rng: Generator) -> Speech:
    """One or two turns, with pauses of digital silence or a breath, and sometimes a room."""
    count, hop = length(rate), rate // 100
    samples, words = np.zeros(count, np.float32), np.zeros(count // hop, np.float32)
    start = int(pick([0, rng.uniform(0.05, 0.8), rng.uniform(0.8, 3.5)], rng, [4, 5, 1]) * rate)
    is_all_words = True
    while start < count - rate // 2:
        end = count if rng.random() < 0.6 else min(count, start + int(rng.uniform(1, 4) * rate))
        voice, words[start // hop : end // hop] = turn(corpus, rate, end - start, rng)
        is_all_words &= words[start // hop] == 1
        fade = int(log_uniform(0.0002, 0.03, rng) * rate)
        samples[start:end] = faded(voice, fade, fade) * db(rng.normal(0, 3.5))
        if rate == SPEECH_RATE and rng.random() < 0.15 and len(drawn := breath(rng)) + hop * 6 < start:
            samples[start - hop * 6 - len(drawn) :][: len(drawn)] += drawn * db(rng.uniform(-28, -14))
        start = end + int(rng.exponential(0.5) * rng.integers(2) * rate)
    # Singers and shouters stand further from the microphone.
    if rng.random() < (0.13 if is_all_words else 0.45):
        wet_db = rng.uniform(-22, -5 if is_all_words else 0)
        samples = in_room(samples, pick(corpus.rooms, rng), wet_db, 0.3, rate)
    elif rng.random() < 0.3:
        samples = reflected(samples, rate, rng)
    if rng.random() < 0.18:
        samples = gated(unit(samples), rate, rng)
    if rng.random() < (0.02 if is_all_words else 0.06):
        samples = samples.clip(*(np.array([-1, 1]) * np.abs(samples).max() * rng.uniform(0.2, 0.7)))
    return Speech(Sound.of(unit(samples), rate), words)


def air(talk: Sound, hiss: Audio) -> Sound:
    """Noise that follows the loudness of a talker's top octave, to continue them above 8 kHz."""
    blocks = talk.samples.reshape(-1, 80)
    top = fft.rfft(blocks * np.hanning(80).astype(np.float32))[:, 25:38]
    loudness = np.sqrt((top.real**2 + top.imag**2).mean(axis=1))
    return Sound.of((hiss.reshape(-1, 240) * loudness[:, None]).ravel(), FULL_RATE)
