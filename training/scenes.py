"""Random scenes: voices, music, background and transients through one microphone, and what was taught."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple, get_args

import declack_training
import numpy as np
import torch
from backgrounds import background, room_tone
from corpus import FULL_RATE, SPEECH_RATE, Audio, Corpus
from music import music
from network import BANDS, NODE_FRAMES, NODES
from numpy.random import Generator
from objects import Object, Role, doubtful_object, noise_object, performance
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

KINDS = {"transients": 42, "both": 8, "background": 24, "clean": 9, "music": 13, "doubtful": 8}
SPEECHLESS = {"transients": 0.07, "both": 0.03, "background": 0.02, "music": 0.3, "doubtful": 0.12}
LONG_SHARE, LONG_PARTS = 0.02, 4  # A long scene has this many times a short one's frames.
AUDIBLE_SPEECH = 1e-3  # A frame's power, summed over the bands.


class Layer(NamedTuple):
    samples: Audio
    rate: int
    gains: Audio  # For each bin.


class Scene(NamedTuple):
    """The first five have a row for each frame. The speech has unit power."""

    features: Tensor
    spectrum: Tensor  # The mixture's, to 8 kHz, as real parts and imaginary parts.
    wanted: Tensor  # A hop of samples at 16 kHz: of the speech, and of that with the kept music.
    powers: Tensor  # In each band, as each role is added in turn; then the transients' alone.
    talk: Tensor  # Whether words are being spoken.
    nodes: Tensor
    taught: Tensor
    removes_music: Tensor


def layer(sound: Sound, gains: Audio, level_db: float, rng: Generator) -> Layer:
    gains = gains[: len(sound.power)]
    # Twice the bins' sum, over the window's mean square of a half, is the power of the samples.
    scale = db(level_db) / np.sqrt(4 * float(sound.power @ gains**2) + 1e-20)
    count = length(sound.rate)
    samples = sound.samples if len(sound.samples) == count else excerpt(sound.samples, count, rng)
    return Layer(samples, sound.rate, gains * np.float32(scale))


def lengthened(short: Layer, role: Role, spoken: Audio) -> Layer:
    """Speech sounds only in the `spoken` parts. A background runs to and fro, so that it has no seam."""
    if role == "speech":
        return short._replace(samples=np.outer(spoken, short.samples).ravel())
    there_and_back = [short.samples, short.samples[:: -1 if role == "background" else 1]]
    return short._replace(samples=np.concatenate(there_and_back * (LONG_PARTS // 2)))


def bandwidth(rate: int, rng: Generator) -> Audio:
    """What all of a scene passes through: anything from a studio to a telephone."""
    gains = high_pass(log_uniform(10, 150, rng) if rng.random() < 0.4 else 5, 2)
    kind = rng.random()
    if rate == FULL_RATE:
        return gains * low_pass(rng.uniform(9000, 22_000), 40) if kind < 0.35 else gains
    if kind < 0.2:
        if kind < 0.15:
            gains *= high_pass(rng.uniform(150, 400), rng.uniform(2, 6)) * equaliser(
                0, rng, rng.uniform(0, 4)
            )
        return np.asarray(gains * low_pass(rng.uniform(3300, 4200), 30) * (BIN_HZ < 4000), np.float32)
    return gains * low_pass(rng.uniform(4500, 7900), 40) if kind < 0.32 else gains


class Scenery:
    """Makes scenes without end."""

    def __init__(self, corpus: Corpus, rng: Generator, pool_size: int) -> None:
        self.rng = rng
        rates = (SPEECH_RATE, FULL_RATE)
        self.speech = {r: Pool(partial(speech, corpus, r, rng), pool_size, 2, rng) for r in rates}
        self.backgrounds = {r: Pool(partial(background, corpus, r, rng), pool_size, 8, rng) for r in rates}
        self.room_tones = {r: Pool(partial(room_tone, corpus, r, rng), pool_size // 8, 8, rng) for r in rates}
        self.music = {r: Pool(partial(music, corpus, r, rng), pool_size // 4, 3, rng) for r in rates}
        self.objects = Pool(partial(noise_object, corpus, rng), pool_size, 8, rng)
        self.doubtful = Pool(partial(doubtful_object, corpus, rng), pool_size // 4, 5, rng)
        self.hiss = white(2 * length(FULL_RATE), rng)

    def talk(self, rate: int, microphone: Audio) -> tuple[list[Layer], Audio]:
        rng = self.rng
        is_fullband = rate == FULL_RATE and rng.random() < 0.55
        sound, words = self.speech[FULL_RATE if is_fullband else SPEECH_RATE].draw()
        layers = [layer(sound, microphone * equaliser(2.5, rng, rng.normal(0, 0.8)), 0, rng)]
        if rate == FULL_RATE and not is_fullband and rng.random() < 0.8:
            top = air(sound, excerpt(self.hiss, length(rate), rng))
            meeting = np.mean((sound.power * layers[0].gains ** 2)[190:240]) / top.power[200:].mean()
            slope = np.exp(-(BIN_HZ - 7000).clip(0) / rng.uniform(2500, 9000)) * high_pass(7700, 30)
            gains = slope * microphone / microphone[215] * np.sqrt(meeting) * db(rng.uniform(-6, 3))
            layers.append(Layer(top.samples, rate, gains.astype(np.float32)))
        return layers, words

    def noise(self, rate: int, microphone: Audio, snr: float) -> list[Layer]:
        rng = self.rng
        if rng.random() < 0.06:
            hiss = Sound(self.hiss, rate, np.full(rate * 16 // 1000 + 1, 0.5 / (rate * 0.032), np.float32))
            return [layer(hiss, microphone, -snr, rng)]
        # Many recorded backgrounds have clicks. Faint ones would teach that a soft key is part of the room.
        pool = (self.room_tones if snr > 20 else self.backgrounds)[rate]
        layers = []
        for below in [0, *rng.uniform(0, 20, pick([0, 1, 2], rng, [6, 3.5, 0.5]))]:
            gains = microphone * equaliser(3.5, rng, rng.normal(-0.5, 1.4))
            noise = layer(pool.draw(), gains, -snr - below, rng)
            if rng.random() < 0.06:  # It starts, stops or steps part-way.
                samples, cut = noise.samples.copy(), rng.integers(len(noise.samples))
                samples[pick([slice(cut), slice(cut, None)], rng)] *= db(rng.uniform(-30, -6))
                noise = noise._replace(samples=samples)
            layers.append(noise)
        return layers

    def accompaniment(self, rate: int, channel: Audio, is_alone: bool) -> Layer:
        """Steady, or faded up or down part-way as an editor would."""
        rng = self.rng
        level_db = rng.uniform(-6, 4) if is_alone else rng.uniform(-24, 2)
        tune = layer(
            self.music[rate].draw(), channel * equaliser(2.5, rng, rng.normal(0, 0.8)), level_db, rng
        )
        if rng.random() < 0.7:
            return tune
        time = np.linspace(0, 6, len(tune.samples), dtype=np.float32)[:: pick([1, -1], rng)]
        fade = ((time - rng.uniform(1, 5)) / log_uniform(0.05, 2, rng)).clip(0, 1)
        return tune._replace(
            samples=tune.samples * np.exp(fade * pick([-1.2, -2, -9], rng), dtype=np.float32)
        )

    def snr(self, kind: str) -> float | None:
        """Of the background, if there is one."""
        rng = self.rng
        loud = pick([rng.uniform(-12, 0), rng.uniform(-2, 18), rng.uniform(15, 30)], rng, [17, 71, 12])
        if kind in ("both", "background"):
            return loud + 4 * (kind == "both")
        if kind == "music":
            return pick([None, rng.uniform(28, 50), rng.uniform(8, 28)], rng, [2, 5, 3])
        return rng.uniform(17, 48) if kind != "clean" and rng.random() < 0.96 else None

    def heard(self, kind: str) -> list[Object]:
        rng = self.rng
        if kind == "doubtful":
            return [self.doubtful.draw()]
        if kind in ("transients", "both") or (kind == "music" and rng.random() < 0.55):
            return [self.objects.draw() for _ in range(pick([1, 2], rng, [9, 1]))]
        return []

    def taught(self, heard: list[Object], kind: str) -> list[Object]:
        """Usually what is heard, but also nothing, something else, or both."""
        rng = self.rng

        def other() -> Object:
            return pick([self.objects, self.doubtful], rng, [1, 1] if kind == "doubtful" else [6, 1]).draw()

        if rng.random() < (0.15 if kind == "doubtful" else 0.35):
            return []
        taught = heard[:1] if heard and rng.random() < (0.75 if kind == "doubtful" else 0.97) else [other()]
        return [*taught, heard[1] if len(heard) > 1 else other()] if rng.random() < 0.12 else taught

    def scene(self) -> Scene:
        rng = self.rng
        rate = pick([SPEECH_RATE, FULL_RATE], rng, [62, 38])
        channel = bandwidth(rate, rng)
        gains = channel * equaliser(2, rng)
        kind = pick(list(KINDS), rng, list(KINDS.values()))
        roles: dict[Role, list[Layer]] = {role: [] for role in get_args(Role)}
        words = np.zeros(length(100), np.float32)
        if rng.random() >= SPEECHLESS.get(kind, 0):
            roles["speech"], words = self.talk(rate, gains)
        if (snr := self.snr(kind)) is not None:
            roles["background"] = self.noise(rate, gains, snr)
        removes_music = rng.random() < 0.18
        music_role: Role = "background" if removes_music else "music"
        if kind == "music":
            roles[music_role].append(self.accompaniment(rate, channel, not roles["speech"]))

        heard = self.heard(kind)
        lesson_rate = rate if rng.random() < 0.85 else pick([SPEECH_RATE, FULL_RATE], rng)
        taught = [source for source in self.taught(heard, kind) if source.nodes[lesson_rate] is not None]
        # Mostly the lesson was recorded with the same microphone in the same place.
        moved = channel * equaliser(pick([0.3, 2.5], rng, [3, 1]), rng)
        is_soft = kind == "transients" and (snr or 50) > 28 and rng.random() < 0.55
        for source in heard:
            role = "transient" if any(source is other for other in taught) else source.untaught_role
            below = rng.uniform(20, min((snr or 50) - 3, 40)) if is_soft else rng.uniform(-5, 20)
            hits = layer(performance(source, rate, rng), moved, -below, rng)
            roles[music_role if role == "music" else role].append(hits)

        frames = FRAMES
        if kind in ("transients", "both", "background") and rng.random() < LONG_SHARE:
            frames, spoken = FRAMES * LONG_PARTS, np.zeros(LONG_PARTS, np.float32)
            spoken[[0, -1]] = rng.random(2) < (0.7, 0.4)
            roles = {
                role: [lengthened(part, role, spoken) for part in parts] for role, parts in roles.items()
            }
            words = np.outer(spoken, words).ravel()
        arrays = declack_training.mix(frames, list(roles.values()))
        features, spectrum, wanted, powers = (torch.from_numpy(array).view(frames, -1) for array in arrays)
        lessons = [torch.as_tensor(source.nodes[lesson_rate]).view(NODES, -1) for source in taught]
        nodes = torch.cat(lessons)[:: len(lessons)] if lessons else torch.zeros(NODES, NODE_FRAMES * BANDS)
        return Scene(
            features=features.bfloat16(),
            spectrum=spectrum.view(frames, 2, -1).half(),
            wanted=wanted.view(frames, 2, -1).half(),
            powers=powers.view(frames, -1, BANDS).bfloat16(),
            talk=torch.from_numpy(words[2:][:frames]) * (powers[:, :BANDS].sum(1) > AUDIBLE_SPEECH),
            nodes=nodes,
            taught=torch.tensor(bool(lessons)),
            removes_music=torch.tensor(removes_music),
        )
