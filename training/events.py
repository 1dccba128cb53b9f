"""Finds the sounding parts of a recording, for the corpus."""

from __future__ import annotations

import numpy as np
from corpus import FULL_RATE, Audio
from scipy import ndimage, signal

BLOCK = FULL_RATE // 500  # 2 ms.
LONGEST_EVENT, MOST_OF_AN_OBJECT = 2 * FULL_RATE, 30 * FULL_RATE
GAP = FULL_RATE // 10


def block_levels(samples: Audio, block: int) -> Audio:
    """In decibels."""
    blocks = np.pad(samples, (0, -len(samples) % block)).reshape(-1, block)
    return np.asarray(10 * np.log10((blocks**2).mean(1) + 1e-14), np.float32)


def with_fades(samples: Audio, rise: int, fall: int) -> Audio:
    index = np.arange(len(samples), dtype=np.float32)
    return np.asarray(samples * np.minimum(index / rise, index[::-1] / fall).clip(max=1), np.float32)


def spoken_span(samples: Audio, rate: int) -> Audio:
    """People who record themselves start and stop with a click, which is shorter than a syllable."""
    levels = block_levels(samples, hop := rate // 100)
    syllables = np.flatnonzero(ndimage.minimum_filter1d(levels, 10) > np.percentile(levels, 95) - 20)
    if not len(syllables):
        return samples[:0]
    return with_fades(samples[max(syllables[0] - 20, 0) * hop : (syllables[-1] + 25) * hop], 3 * hop, 3 * hop)


def events(samples: Audio) -> list[Audio]:
    """The sounds that peak 18 dB over the recording's floor. A clip under a second long has no floor."""
    samples = signal.sosfilt(signal.butter(2, 40, "high", fs=FULL_RATE, output="sos"), samples)
    levels = ndimage.maximum_filter1d(block_levels(samples, BLOCK), 2)
    floor = np.percentile(levels, 15) if len(samples) > FULL_RATE else -np.inf
    # Sounds within 60 ms of each other are one event.
    sounding = ndimage.maximum_filter1d(levels > max(floor + 9, levels.max() - 45), 30, origin=12)
    found = []
    for (span,) in ndimage.find_objects(ndimage.label(sounding)[0]):
        if levels[span].max() > floor + 18:
            whole = samples[span.start * BLOCK : span.stop * BLOCK]
            parts = np.array_split(whole, len(whole) // LONGEST_EVENT + 1)
            found += [
                with_fades(part, 24, min(len(part) // 3, 15 * BLOCK)) for part in parts if len(part) > 800
            ]
    return found


def object_file(clips: list[Audio]) -> Audio:
    """An object's louder events in a random order, each followed by the zeros that set it apart."""
    found = [event for clip in clips for event in events(clip)]
    if not found:
        return np.zeros(0, np.float32)
    peaks = np.array([np.abs(event).max() for event in found])
    loud = np.random.default_rng(0).permutation(np.flatnonzero(peaks > np.percentile(peaks, 90) / 8))
    ends = np.cumsum([len(found[index]) for index in loud])
    chosen = loud[: max(int(np.searchsorted(ends, MOST_OF_AN_OBJECT)), 1)]
    return np.concatenate([np.pad(found[index] * 0.9 / peaks.max(), (0, GAP)) for index in chosen])
