"""Stretches of a recording, in seconds. Lists of either serve as `only` and `except_`."""

from typing import NamedTuple


class Hit(NamedTuple):
    """A keystroke or knock that was removed."""

    start: float
    end: float
    level_db: float
    """The level of what was removed at its loudest, in dBFS."""


class Label(NamedTuple):
    """A line of an Audacity label track."""

    start: float
    end: float
    text: str
