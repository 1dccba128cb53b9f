"""Removes keystrokes, knocks and background noise from speech.

profile = declack.learn(typing_alone, rate)
cleaned = declack.clean(samples, rate, profile)
"""

from declack._analysis import Analysis, analyse
from declack._native import (
    METHODS,
    Cleaner,
    LearnError,
    Profile,
    ProfileError,
    Stream,
    __version__,
    clean,
    learn,
    read_labels,
    write_labels,
)
from declack._times import Hit, Label

__all__ = [
    "METHODS",
    "Analysis",
    "Cleaner",
    "Hit",
    "Label",
    "LearnError",
    "Profile",
    "ProfileError",
    "Stream",
    "__version__",
    "analyse",
    "clean",
    "learn",
    "read_labels",
    "write_labels",
]
