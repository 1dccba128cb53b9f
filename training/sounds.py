"""Small tools for making random sounds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import declack_training
import numpy as np
import soxr
from corpus import FULL_RATE, SPEECH_RATE, Audio, Stored
from numpy.random import Generator
from scipy import signal

T = TypeVar("T")
FRAMES = 600  # In a short scene, at 10 ms each.
SECONDS = (FRAMES + 4) / 100
BIN_HZ = np.linspace(0, FULL_RATE / 2, FULL_RATE * 16 // 1000 + 1, dtype=np.float32)  # Of a 32 ms frame.


@dataclass(frozen=True)
class Sound:
    samples: Audio
    rate: int
    power: Audio  # The mean in each bin, from which the level after any equaliser follows.

    @staticmethod
    def of(samples: Audio, rate: int) -> Sound:
        samples = np.ascontiguousarray(samples, np.float32)
        frames = len(samples) / rate * 100
        return Sound(samples, rate, declack_training.total_power(samples, rate) / np.float32(frames))


class Pool(Generic[T]):
    """Things that are slow to make, each drawn about `uses` times before a new one replaces it."""

    def __init__(self, make: Callable[[], T], size: int, uses: float, rng: Generator) -> None:
        self.make, self.size, self.uses, self.rng = make, size, uses, rng
        self.items: dict[int, T] = {}

    def draw(self) -> T:
        slot = int(self.rng.integers(self.size))
        if slot not in self.items or self.rng.random() < 1 / self.uses:
            self.items[slot] = self.make()
        return self.items[slot]


def pick(items: Sequence[T], rng: Generator, weights: Sequence[float] | None = None) -> T:
    if weights is None:
        return items[int(rng.integers(len(items)))]
    edges = np.cumsum(weights)
    return items[int(np.searchsorted(edges, rng.random() * edges[-1]))]


def db(value: float) -> float:
    return float(10 ** (value / 20))


def log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def length(rate: int) -> int:
    return round(SECONDS * rate)


def unit(samples: Audio) -> Audio:
    samples = np.asarray(samples, np.float32)
    return np.asarray(samples / np.sqrt(np.dot(samples, samples) / len(samples) + 1e-20), np.float32)


def white(count: int, rng: Generator) -> Audio:
    return rng.standard_normal(count, np.float32)


def excerpt(samples: Audio | Stored, count: int, rng: Generator) -> Audio:
    """`count` samples from a random place, looped if the source is too short."""
    if len(samples) > count:
        return np.asarray(samples[(start := rng.integers(len(samples) - count)) : start + count], np.float32)
    return np.resize(np.roll(samples, rng.integers(len(samples))), count).astype(np.float32)


def by_length(sources: Sequence[Stored], exponent: float, rng: Generator) -> Stored:
    """A small exponent favours variety over hours."""
    return pick(sources, rng, [len(source) ** exponent for source in sources])


def faded(samples: Audio, rise: int, fall: int) -> Audio:
    """Fades the ends in place, over these numbers of samples."""
    rise, fall = (min(max(count, 1), len(samples)) for count in (rise, fall))
    samples[:rise] *= np.linspace(0, 1, rise, dtype=np.float32)
    samples[-fall:] *= np.linspace(1, 0, fall, dtype=np.float32)
    return samples


def phase_of(hz: Audio, rate: int) -> Audio:
    """In radians, for a tone of changing frequency."""
    return np.asarray(2 * np.pi * (np.cumsum(hz / rate, dtype=np.float64) % 1), np.float32)


def resonator(samples: Audio, hz: float, width_hz: float, rate: int) -> Audio:
    radius = np.exp(-np.pi * width_hz / rate)
    poles = np.array([1, -2 * radius * np.cos(2 * np.pi * hz / rate), radius**2], np.float32)
    return np.asarray(signal.lfilter(np.ones(1, np.float32), poles, samples), np.float32)


def at_speed(samples: Audio | Stored, speed: float, count: int, rng: Generator) -> Audio:
    """An excerpt played at another speed, which moves its pitch and resonances alike."""
    percent = 2 * round(speed * 50)
    source = excerpt(samples, count * percent // 100 + 64, rng)
    return np.array(soxr.resample(source, percent, 100, "MQ")[:count], np.float32)


def narrowed(samples: Audio) -> Audio:
    return np.asarray(soxr.resample(samples, FULL_RATE, SPEECH_RATE, "MQ"), np.float32)


def wander(count: int, knots: float, rng: Generator) -> Audio:
    """A random line of unit spread with about this many turns."""
    steps = max(2, min(round(knots), count // 8))
    values = white(steps + 1, rng)
    ramp = np.linspace(0, 1, count // steps + 1, endpoint=False, dtype=np.float32)
    return np.asarray((values[:-1, None] + np.diff(values)[:, None] * ramp).ravel()[:count], np.float32)


def equaliser(spread_db: float, rng: Generator, tilt_db: float = 0, hz: Audio = BIN_HZ) -> Audio:
    """A smooth random gain for each frequency, about a tilt in decibels per octave."""
    octaves = np.log2((hz + 40) / 1000)
    knots = np.linspace(-4.7, 4.6, rng.integers(4, 14))
    curve = np.interp(octaves, knots, rng.normal(0, spread_db, len(knots))) + tilt_db * octaves
    return np.exp(curve * 0.1151).astype(np.float32)


def resonances(count: int, hz: Audio, rng: Generator) -> Audio:
    """Peaks of random place, width and height."""
    curve = np.ones_like(hz)
    for _ in range(count):
        centre = log_uniform(50, 6000, rng)
        width = centre * log_uniform(0.003, 0.2, rng)
        curve *= 1 + db(rng.uniform(3, 22)) / (1 + ((hz - centre) / width) ** 2)
    return curve


def low_pass(cutoff: float, order: float, hz: Audio = BIN_HZ) -> Audio:
    return np.asarray(1 / np.sqrt(1 + np.minimum(hz / cutoff, 10 ** (8 / order)) ** (2 * order)), np.float32)


def high_pass(cutoff: float, order: float, hz: Audio = BIN_HZ) -> Audio:
    return low_pass(1 / cutoff, order, np.reciprocal(hz + np.float32(1)))


def room_response(room: Stored, wet_db: float, seconds: float) -> Audio:
    """A room's response from its direct sound on, with the reflections turned down."""
    start = max(int(np.argmax(np.abs(room))) - 24, 0)
    response = np.asarray(room[start : start + int(seconds * FULL_RATE)] / 32768, np.float32)
    response[144:] *= db(wet_db) * np.linspace(1, 0, len(response) - 144, dtype=np.float32) ** 0.5
    return response


def in_room(samples: Audio, room: Stored, wet_db: float, seconds: float, rate: int) -> Audio:
    response = room_response(room, wet_db, seconds)
    return convolved(samples, response if rate == FULL_RATE else narrowed(response))


def convolved(samples: Audio, response: Audio) -> Audio:
    return np.asarray(signal.oaconvolve(samples, response)[: len(samples)], np.float32)
