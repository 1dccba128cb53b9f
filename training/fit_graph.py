"""Makes what the graph filters embed: statistics of speech and noise, and the built-in profile."""

from __future__ import annotations

import declack_training
import numpy as np
from backgrounds import background
from corpus import FULL_RATE, SPEECH_RATE, Audio, Corpus
from model_file import DATA
from numpy.random import Generator
from objects import lesson, noise_object, trimmed
from sounds import excerpt, pick, white

FRAME_BYTES = 32
SNIPPET_FRAMES = 110  # Of each talker: a few syllables.
TALKERS, FULLBAND_TALKERS = 200, 24
OBJECTS, SAMPLED_OBJECTS = 600, 70
NOISES, EMBEDDED_NOISES, NOISE_FRAMES = 500, 24, 300


def sampler(corpus: Corpus, rng: Generator) -> Audio:
    """A lesson with two hits each of some keyboards, mice, knocks and household things."""
    usual = [
        source for kind in ("keyboard", "mouse", "knock", "household") for source in corpus.objects[kind]
    ]
    sources = [usual[index] for index in rng.permutation(len(usual))[:SAMPLED_OBJECTS].repeat(2)]
    track = white((len(sources) + 1) * FULL_RATE // 2, rng) * np.float32(1e-4)
    for index, source in enumerate(sources):
        hit = trimmed(pick(source, rng).astype(np.float32))[: FULL_RATE // 5]
        track[(index + 1) * FULL_RATE // 2 :][: len(hit)] += hit * np.linspace(1, 0, len(hit)) ** 0.5
    return track


def fit_graph(corpus: Corpus, seed: int) -> None:
    rng = np.random.default_rng(seed)
    voices = [(pick(corpus.speech, rng), SPEECH_RATE) for _ in range(TALKERS)]
    voices += [(pick(corpus.fullband_speech, rng), FULL_RATE) for _ in range(FULLBAND_TALKERS)]
    talkers = [
        declack_training.recording_bands(excerpt(voice, 20 * rate, rng), rate) for voice, rate in voices
    ]
    starts = [
        int(rng.integers(len(talker) // FRAME_BYTES - SNIPPET_FRAMES)) * FRAME_BYTES for talker in talkers
    ]
    snippets = [
        talker[start:][: SNIPPET_FRAMES * FRAME_BYTES] for talker, start in zip(talkers, starts, strict=True)
    ]
    (DATA / "speech-bands.bin").write_bytes(
        b"".join(snippets[index] for index in rng.permutation(len(snippets)))
    )

    sounds = (background(corpus, FULL_RATE, rng) for _ in range(NOISES))
    noises = [
        declack_training.recording_bands(sound.samples, sound.rate)[-NOISE_FRAMES * FRAME_BYTES :]
        for sound in sounds
    ]
    (DATA / "noise-bands.bin").write_bytes(b"".join(noises[:EMBEDDED_NOISES]))

    lessons = (lesson(noise_object(corpus, rng).hits[FULL_RATE], FULL_RATE, rng) for _ in range(OBJECTS))
    profiles = [declack_training.lesson_profile(sampler(corpus, rng), FULL_RATE)]
    profiles += filter(None, (declack_training.lesson_profile(track, FULL_RATE) for track in lessons))
    (DATA / "built-in.declack").write_bytes(
        declack_training.built_in_profile(b"".join(talkers), b"".join(noises), profiles)
    )
