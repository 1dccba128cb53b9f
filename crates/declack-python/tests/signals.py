"""Synthetic test audio."""

import numpy as np

RATE = 16_000


def keystrokes(seconds, seed):
    """Three decaying bursts a second over a quiet floor."""
    rng = np.random.default_rng(seed)
    samples = rng.normal(0, 3e-4, seconds * RATE)
    decay = np.exp(-np.arange(RATE // 10) / (0.006 * RATE))
    for start in range(RATE // 2, len(samples) - len(decay), RATE // 3):
        samples[start : start + len(decay)] += rng.normal(0, rng.uniform(0.06, 0.12), len(decay)) * decay
    return samples.astype(np.float32)


def voice(seconds):
    """A gliding buzz in syllables."""
    time = np.arange(seconds * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(130 + 20 * np.sin(2 * np.pi * 0.7 * time)) / RATE
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 20))
    return (0.03 * buzz * np.maximum(np.sin(2 * np.pi * 1.1 * (time - 0.5)), 0)).astype(np.float32)
