"""These tests run against the installed wheel, and compare it with the command in $DECLACK."""

import os
import subprocess

import declack
import numpy as np
import pytest
from signals import RATE, keystrokes, voice


@pytest.fixture(scope="session")
def lesson():
    return keystrokes(10, seed=1)


@pytest.fixture(scope="session")
def profile(lesson):
    return declack.learn(lesson, RATE)


@pytest.fixture(scope="session")
def noisy():
    return voice(3) + keystrokes(3, seed=2)


@pytest.fixture(scope="session")
def stereo(noisy):
    return np.stack([noisy, noisy[::-1]], axis=1)


@pytest.fixture(scope="session")
def command():
    program = os.environ.get("DECLACK", "declack")
    return lambda *arguments: subprocess.run([program, *map(str, arguments)], check=True)
