"""Removes keystrokes, knocks and background noise from speech.

profile = declack.learn(typing_alone, rate)
cleaned = declack.clean(samples, rate, profile)
"""

from declack._analysis import Analysis, analyse
from declack._native import METHODS, LearnError, Profile, ProfileError, Stream, __version__, clean, learn

__all__ = [
    "METHODS",
    "Analysis",
    "LearnError",
    "Profile",
    "ProfileError",
    "Stream",
    "__version__",
    "analyse",
    "clean",
    "learn",
]
