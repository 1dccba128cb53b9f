"""What a method saw and decided, as spectrograms."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from declack import _native

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from declack._native import _RecordingOptions, _Sample, _Taught

Spectrogram = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Analysis:
    """One channel in steps of 10 ms. Spectrograms are (steps, bins); None where the method has none."""

    cleaned: NDArray[Any]
    """What `clean` returns."""
    times: NDArray[np.float64]
    """The centre of each step, in seconds."""
    frequencies: NDArray[np.float64]
    """The centre of each bin, in hertz."""
    hits: NDArray[np.bool_]
    """The steps in which a transient is being removed."""
    power: Spectrogram
    """The input's power."""
    gains: Spectrogram
    """What each amplitude is multiplied by."""
    noise_power: Spectrogram | None = None
    """The steady noise, on the scale of `power`."""
    transient_power: Spectrogram | None = None
    """The transients, on the scale of `power`."""
    speech_presence: Spectrogram | None = None
    """The probability of speech."""
    speech: Spectrogram | None = None
    """With `low_rank_noise` and `outliers`, the decomposition that `ldlsd` and `lowrank` make."""
    low_rank_noise: Spectrogram | None = None
    outliers: Spectrogram | None = None


def analyse(
    samples: NDArray[_Sample],
    rate: int,
    profile: _Taught = None,
    **options: Unpack[_RecordingOptions],
) -> Analysis:
    """As `clean`, for one channel, keeping every intermediate result."""
    return Analysis(**_native.analyse(samples, rate, profile, dict(options)))
