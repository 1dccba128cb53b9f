"""Random scenes: speech, background and transients through one microphone, with what was taught."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import declack_training
import numpy as np
import torch
from backgrounds import background
from corpus import FULL_RATE, SPEECH_RATE, Audio, Corpus
from model import BANDS, FEATURES, NODE_FRAMES, NODES
from numpy.random import Generator
from objects import Object, make_object, performance
from sounds import (
    BIN_HZ,
    FRAMES,
    Pool,
    Sound,
    db,
    equaliser,
    excerpt,
    high_pass,
    length,
    log_uniform,
    low_pass,
    pick,
    white,
)
from talkers import air, speech
from torch import Tensor

Layer = tuple[Audio, int, Audio]


class Scene(NamedTuple):
    """The first four have a row for each frame. The speech has unit power."""

    features: Tensor
    spectrum: Tensor  # The mixture's, to 8 kHz, as real and imaginary pairs.
    speech: Tensor  # A hop of samples at 16 kHz.
    powers: Tensor  # In each band: of the speech, of that with the background, and of everything.
    nodes: Tensor
    taught: Tensor


def layer(sound: Sound, gains: Audio, level_db: float, rng: Generator) -> Layer:
    gains = gains[: len(sound.power)]
    # Twice the bins' sum, over the window's mean square of a half, is the power of the samples.
    scale = db(level_db) / np.sqrt(4 * float(sound.power @ gains**2) + 1e-20)
    count = length(sound.rate)
    samples = sound.samples if len(sound.samples) == count else excerpt(sound.samples, count, rng)
    return samples, sound.rate, gains * np.float32(scale)


def bandwidth(rate: int, rng: Generator) -> Audio:
    """What all of a scene passes through: anything from a studio to a telephone."""
    gains = high_pass(log_uniform(10, 150, rng) if rng.random() < 0.4 else 5, 2)
    kind = rng.random()
    if rate == FULL_RATE:
        return gains * low_pass(rng.uniform(9000, 22_000), 40) if kind < 0.35 else gains
    if kind < 0.22:
        if kind < 0.17:
            gains *= high_pass(rng.uniform(150, 400), rng.uniform(2, 6)) * equaliser(
                0, rng, rng.uniform(0, 4)
            )
        return np.asarray(gains * low_pass(rng.uniform(3300, 4200), 30) * (BIN_HZ < 4000), np.float32)
    return gains * low_pass(rng.uniform(4500, 7900), 40) if kind < 0.32 else gains


class Studio:
    """Makes scenes without end."""

    def __init__(self, corpus: Corpus, rng: Generator, pool_size: int) -> None:
        self.rng = rng
        rates = (SPEECH_RATE, FULL_RATE)
        self.speech = {r: Pool(partial(speech, corpus, r, rng), 2 * pool_size, 3.5, rng) for r in rates}
        self.backgrounds = {r: Pool(partial(background, corpus, r, rng), pool_size, 12, rng) for r in rates}
        self.objects = Pool(partial(make_object, corpus, rng), 2 * pool_size, 16, rng)
        self.hiss = white(2 * length(FULL_RATE), rng)

    def talk(self, rate: int, microphone: Audio) -> list[Layer]:
        rng = self.rng
        is_fullband = rate == FULL_RATE and rng.random() < 0.35
        sound = self.speech[FULL_RATE if is_fullband else SPEECH_RATE].draw()
        layers = [layer(sound, microphone * equaliser(2.5, rng, rng.normal(0, 0.8)), 0, rng)]
        if rate == FULL_RATE and not is_fullband and rng.random() < 0.8:
            top = air(sound, excerpt(self.hiss, length(rate), rng))
            meeting = np.mean((sound.power * layers[0][2] ** 2)[190:240]) / top.power[200:].mean()
            slope = np.exp(-(BIN_HZ - 7000).clip(0) / rng.uniform(2500, 9000)) * high_pass(7700, 30)
            gains = slope * microphone / microphone[215] * np.sqrt(meeting) * db(rng.uniform(-6, 3))
            layers.append((top.samples, rate, gains.astype(np.float32)))
        return layers

    def noise(self, rate: int, microphone: Audio, snr: float) -> list[Layer]:
        rng = self.rng
        if rng.random() < 0.07:
            hiss = Sound(self.hiss, rate, np.full(rate * 16 // 1000 + 1, 0.5 / (rate * 0.032), np.float32))
            return [layer(hiss, microphone, -snr, rng)]
        layers = []
        for below in [0, *rng.uniform(0, 20, pick([0, 1, 2], rng, [5, 4, 1]))]:
            gains = microphone * equaliser(4, rng, rng.normal(-0.5, 1.5))
            samples, own_rate, gains = layer(self.backgrounds[rate].draw(), gains, -snr - below, rng)
            if rng.random() < 0.06:  # It starts, stops or steps part-way.
                samples, cut = samples.copy(), rng.integers(len(samples))
                samples[pick([slice(cut), slice(cut, None)], rng)] *= db(rng.uniform(-30, -6))
            layers.append((samples, own_rate, gains))
        return layers

    def lesson(self, heard: list[Object], rate: int) -> Audio | None:
        """Usually what is heard, but also nothing, something else, or both."""
        rng = self.rng
        if rng.random() < 0.3:
            return None
        taught = heard[:1] if heard and rng.random() < 0.97 else [self.objects.draw()]
        if rng.random() < 0.12:
            taught.append(heard[1] if len(heard) > 1 else self.objects.draw())
        rate = rate if rng.random() < 0.85 else pick([SPEECH_RATE, FULL_RATE], rng)
        lessons = [nodes for source in taught if (nodes := source.nodes[rate]) is not None]
        return np.concatenate(lessons)[:: len(lessons)] if lessons else None

    def scene(self) -> Scene:
        rng = self.rng
        rate = pick([SPEECH_RATE, FULL_RATE], rng, [72, 28])
        channel = bandwidth(rate, rng)
        gains = channel * equaliser(2, rng)
        kind = pick(["transients", "both", "background", "clean"], rng, [35, 11, 44, 10])
        talk = self.talk(rate, gains) if kind == "clean" or rng.random() < 0.98 else []
        noise = []
        if kind == "transients" and rng.random() < 0.92:
            noise = self.noise(rate, gains, rng.uniform(15, 38))
        elif kind in ("both", "background"):
            snr = pick([rng.uniform(-12, 0), rng.uniform(-2, 18), rng.uniform(15, 30)], rng, [20, 70, 10])
            noise = self.noise(rate, gains, snr + 4 * (kind == "both"))
        heard = []
        if kind in ("transients", "both"):
            heard = [self.objects.draw() for _ in range(pick([1, 2], rng, [9, 1]))]
        # Mostly the lesson was recorded with the same microphone in the same place.
        moved = channel * equaliser(pick([0.3, 2.5], rng, [3, 1]), rng)
        hits = [layer(performance(source, rate, rng), moved, -rng.uniform(-5, 21), rng) for source in heard]
        features, spectrum, clean, powers = map(
            torch.from_numpy, declack_training.mix(FRAMES, talk, noise, hits)
        )
        nodes = self.lesson(heard, rate)
        return Scene(
            features=features.view(FRAMES, BANDS * FEATURES).half(),
            spectrum=spectrum.view(FRAMES, -1).half(),
            speech=clean.view(FRAMES, -1).half(),
            powers=powers.view(FRAMES, 3, BANDS).bfloat16(),
            nodes=torch.zeros(NODES, NODE_FRAMES * BANDS) if nodes is None else torch.from_numpy(nodes),
            taught=torch.tensor(nodes is not None),
        )
