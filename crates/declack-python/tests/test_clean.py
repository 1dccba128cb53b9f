import sys
import threading

import declack
import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal
from signals import RATE, keystrokes


@pytest.mark.parametrize("method", declack.METHODS)
def test_every_method_gives_the_commands_output(method, stereo, profile, command, tmp_path):
    soundfile.write(tmp_path / "in.wav", stereo, RATE, "FLOAT")
    profile.save(path := tmp_path / "keys.declack")
    options = ["--method", method, "--limit", 30, "--profile", path]
    command("clean", tmp_path / "in.wav", "-o", tmp_path / "out.wav", *options)
    expected, _ = soundfile.read(tmp_path / "out.wav", dtype="float32")
    assert_array_equal(declack.clean(stereo, RATE, path, method=method, limit=30), expected)


def test_taught_keystrokes_are_removed(profile):
    typing = keystrokes(3, seed=3)
    assert np.sum(declack.clean(typing, RATE, profile) ** 2) < np.sum(typing**2) / 10


def test_the_type_is_kept(noisy):
    pcm = np.rint(noisy * 32768).astype(np.int16)
    expected = declack.clean(pcm / np.float32(32768), RATE)
    doubles, integers = declack.clean(pcm / 32768, RATE), declack.clean(pcm, RATE)
    assert (expected.dtype, doubles.dtype, integers.dtype) == (np.float32, np.float64, np.int16)
    assert_array_equal(doubles, expected)
    assert_array_equal(integers, np.rint(expected * 32768))


def test_int16_clips_and_does_not_wrap():
    square = np.random.default_rng(0).normal(0, 1000, 2 * RATE).astype(np.int16)
    square[-4000:] = np.where(np.arange(4000) // 40 % 2, 32767, -32768)
    unclipped = np.rint(declack.clean(square / 32768, RATE, method="omlsa") * 32768)
    assert np.abs(unclipped).max() > 32768
    assert_array_equal(declack.clean(square, RATE, method="omlsa"), np.clip(unclipped, -32768, 32767))


def test_any_memory_layout_gives_the_same_result(stereo):
    expected = declack.clean(stereo, RATE)
    alone = declack.clean(stereo, RATE, link="apart")
    misaligned = np.frombuffer(b"\0" + stereo.tobytes(), np.float32, offset=1).reshape(-1, 2)
    for view in np.asfortranarray(stereo), stereo[::-1].copy()[::-1], misaligned:
        assert_array_equal(declack.clean(view, RATE), expected)
    assert_array_equal(declack.clean(stereo[:, 1], RATE), alone[:, 1])
    assert_array_equal(declack.clean(stereo[:, :1], RATE), alone[:, :1])


@pytest.mark.parametrize("shape", [(0,), (0, 2), (1,), (1, 2), (5, 8)])
def test_tiny_clips_keep_their_shape(shape):
    assert declack.clean(np.zeros(shape), RATE).shape == shape


def test_a_limit_of_zero_changes_nothing_and_the_input_is_never_written(noisy):
    before = noisy.copy()
    assert_allclose(declack.clean(noisy, RATE, limit=0), before, atol=1e-7)
    declack.clean(noisy, RATE)
    assert_array_equal(noisy, before)


@pytest.mark.parametrize(
    ("samples", "options", "error", "words"),
    [
        (np.zeros((2, 48_000)), {}, ValueError, r"samples\.T"),
        (np.zeros((1, 48_000)), {}, ValueError, r"samples\.T"),
        (np.zeros((9, 0)), {}, ValueError, "channel"),
        (np.zeros((9, 2, 2)), {}, ValueError, "3-dimensional"),
        (np.zeros(9, np.int32), {}, TypeError, "int32"),
        (np.zeros(9, ">f4"), {}, TypeError, ">f4"),
        ([0.0], {}, TypeError, "list"),
        (np.zeros(9), {"rate": 123}, ValueError, "123"),
        (np.zeros(9), {"method": "magic"}, ValueError, "magic"),
        (np.zeros(9), {"limit": -3}, ValueError, "limit"),
        (np.zeros(9), {"limit": "loud"}, TypeError, "limit"),
        (np.zeros(9), {"limits": 3}, TypeError, "limits"),
        (np.zeros(9), {"sensitivity": 2}, ValueError, "sensitivity"),
        (np.zeros(9), {"link": "mono"}, ValueError, "together"),
        (np.zeros(9), {"only": (1, 2)}, TypeError, "pairs"),
        (np.zeros(9), {"only": ("10", "25")}, TypeError, "pairs"),
        (np.zeros(9), {"only": [(2, 1)]}, ValueError, "before"),
        (np.zeros(9), {"only": [("1:75", None)]}, ValueError, "1:75"),
        (np.zeros(9), {"except_": "absent.txt"}, FileNotFoundError, "absent.txt"),
        (np.zeros(9), {"profile": 3}, TypeError, "Profile"),
        (np.zeros(9), {"profile": "absent.declack"}, FileNotFoundError, "absent.declack"),
    ],
)
def test_bad_arguments_say_what_is_wrong(samples, options, error, words):
    with pytest.raises(error, match=words):
        declack.clean(samples, **{"rate": RATE} | options)


@pytest.mark.parametrize(
    "job",
    [declack.clean, declack.analyse, declack.learn, lambda x, rate: declack.Stream(rate).process(x)],
)
def test_the_gil_is_released(job, lesson):
    # With forced switches off, this thread runs before the other ends only if that one lets go.
    finished, interval = [], sys.getswitchinterval()
    long = np.tile(lesson, 6)
    thread = threading.Thread(target=lambda: finished.append(job(long, RATE)))
    sys.setswitchinterval(1000)
    try:
        thread.start()
        assert not finished
    finally:
        sys.setswitchinterval(interval)
        thread.join()
    assert finished
