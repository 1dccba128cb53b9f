"""Makes what the graph filters embed: statistics of speech and noise, and the built-in profile."""

from __future__ import annotations

import declack_training
import numpy as np
from backgrounds import background
from corpus import FULL_RATE, SPEECH_RATE, Audio, Corpus
from export import DATA
from numpy.random import Generator
from objects import lesson, make_object, trimmed
from sounds import excerpt, pick, white

FRAME_BYTES = 32
SNIPPET_FRAMES = 110  # Of each talker: a few syllables.
OBJECTS = 600
NOISES, EMBEDDED_NOISES, NOISE_FRAMES = 500, 24, 300


def sampler(corpus: Corpus, rng: Generator) -> Audio:
    """A lesson with two hits of every recorded object."""
    sources = [source for kind in corpus.objects.values() for source in kind for _ in range(2)]
    track = white((len(sources) + 1) * FULL_RATE // 2, rng) * np.float32(1e-4)
    for index, source in enumerate(sources):
        hit = trimmed(pick(source, rng))[: FULL_RATE // 5]
        track[(index + 1) * FULL_RATE // 2 :][: len(hit)] += hit * np.linspace(1, 0, len(hit)) ** 0.5
    return track


def fit_graph(corpus: Corpus, seed: int) -> None:
    rng = np.random.default_rng(seed)
    voices = [(voice, SPEECH_RATE) for voice in corpus.speech]
    voices += [(excerpt(voice, 20 * FULL_RATE, rng), FULL_RATE) for voice in corpus.fullband_speech * 8]
    talkers = [declack_training.recording_bands(voice[: 60 * rate], rate) for voice, rate in voices]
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

    lessons = (lesson(make_object(corpus, rng).hits[FULL_RATE], FULL_RATE, rng) for _ in range(OBJECTS))
    profiles = [declack_training.lesson_profile(sampler(corpus, rng), FULL_RATE)]
    profiles += filter(None, (declack_training.lesson_profile(track, FULL_RATE) for track in lessons))
    (DATA / "built-in.declack").write_bytes(
        declack_training.built_in_profile(b"".join(talkers), b"".join(noises), profiles)
    )
