"""Music for a scene: the corpus's pieces, varied, and patterns played on its single instruments."""

from __future__ import annotations

import numpy as np
import soxr
from corpus import FULL_RATE, Audio, Corpus
from numpy.random import Generator
from sounds import Sound, at_speed, by_length, db, faded, in_room, log_uniform, pick, unit, white

SECONDS = 8  # Each scene takes another excerpt.
LONGEST_INSTRUMENT = 25 * FULL_RATE  # Shorter recordings are notes and loops, not pieces.


def piece(corpus: Corpus, rate: int, rng: Generator) -> Audio:
    speed = log_uniform(0.65, 1.5, rng) if rng.random() < 0.85 else 1
    return at_speed(by_length(corpus.music, 0.8, rng), speed * FULL_RATE / rate, SECONDS * rate, rng)


def sampled_note(corpus: Corpus, count: int, rng: Generator) -> Audio:
    source = pick([part for part in corpus.music if len(part) < LONGEST_INSTRUMENT] or corpus.music, rng)
    attack = int(np.argmax(np.abs(source) > 8000))
    return np.asarray(source[max(attack - 200, 0) :][:count], np.float32)


def modelled_note(corpus: Corpus, count: int, rng: Generator) -> Audio:
    """A struck or plucked string, whose higher partials die sooner."""
    time, partials = np.arange(count, dtype=np.float32) / FULL_RATE, np.arange(1, rng.integers(3, 14))
    hz = log_uniform(60, 700, rng) * partials * np.sqrt(1 + log_uniform(1e-5, 1e-3, rng) * partials**2)
    decays = log_uniform(0.15, 3, rng) / partials ** rng.uniform(0.3, 1)
    levels = np.exp(0.5 * white(len(hz), rng)) / partials ** rng.uniform(0.5, 2)
    hz, decays = (np.asarray(part[:, None], np.float32) for part in (hz, decays))
    ring = levels.astype(np.float32) @ (np.sin(2 * np.pi * hz * time) * np.exp(-(time / decays).clip(max=30)))
    return np.asarray(
        ring + white(count, rng) * np.exp(-(time * 300).clip(max=30)) * db(rng.uniform(-45, -15))
    )


def part(corpus: Corpus, rate: int, count: int, beat: float, rng: Generator) -> Audio:
    """One instrument repeats a bar of notes or chords."""
    make = pick([sampled_note, modelled_note], rng, [2, 1])
    note = make(corpus, int(min(beat * log_uniform(1.2, 8, rng), 1.5) * FULL_RATE), rng)
    semitones = rng.choice([-12, -7, -5, -3, 0, 2, 4, 5, 7, 9, 12], 5) * (rng.random() < 0.8)
    notes = [soxr.resample(note, FULL_RATE * 2 ** (step / 12), rate, "QQ") for step in semitones]
    notes = [faded(note, 8, len(note) // 4) for note in notes]
    bar = rng.random((pick([6, 8, 16], rng), len(notes))) < log_uniform(0.1, 0.4, rng)
    bar[0, 0] = True
    track = np.zeros(count, np.float32)
    for step in range(int(count / rate / beat)):
        for index in np.flatnonzero(bar[step % len(bar)]):
            place = track[int((step * beat + rng.uniform(0, 0.008)) * rate) :][: len(notes[index])]
            place += notes[index][: len(place)] * db(rng.uniform(-5, 0))
    return unit(track)


def pattern(corpus: Corpus, rate: int, count: int, rng: Generator) -> Audio:
    beat = log_uniform(0.11, 0.4, rng)
    parts = (part(corpus, rate, count, beat, rng) * db(rng.uniform(-9, 0)) for _ in range(rng.integers(1, 4)))
    return np.asarray(sum(parts), np.float32)


def music(corpus: Corpus, rate: int, rng: Generator) -> Sound:
    kind = pick(["piece", "pattern", "both"], rng, [68, 18, 14])
    samples = unit(
        pattern(corpus, rate, SECONDS * rate, rng) if kind == "pattern" else piece(corpus, rate, rng)
    )
    if kind == "both":
        samples += unit(pattern(corpus, rate, SECONDS * rate, rng)) * db(rng.uniform(-10, 3))
    if rng.random() < 0.25:
        samples = in_room(samples, pick(corpus.rooms, rng), rng.uniform(-12, 6), 0.5, rate)
    if rng.random() < 0.15:  # Mastered loud, or played through an overdriven amplifier.
        samples = np.tanh(unit(samples) * log_uniform(0.4, 4, rng))
    return Sound.of(unit(samples), rate)
