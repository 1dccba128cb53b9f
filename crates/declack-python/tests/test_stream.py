import declack
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from signals import RATE


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_blocks_of_any_size_give_the_clip_late(dtype, stereo, profile):
    samples, stream = stereo.astype(dtype), declack.Stream(RATE, 2, profile)
    expected = declack.clean(samples, RATE, profile, method="neural")
    for _ in range(2):  # A flushed stream starts afresh.
        blocks = np.split(samples, [0, 1, 2, 161, 5000, 5007])
        output = np.concatenate([*map(stream.process, blocks), stream.flush()])
        assert output.dtype == dtype
        assert_array_equal(output[stream.latency :], expected)


def test_controls_change_while_running(noisy):
    stream = declack.Stream(RATE)
    assert (stream.limit, stream.keep_background, stream.output) == (None, False, "cleaned")
    stream.process(noisy)
    stream.output, stream.limit = "bypass", 12
    assert (stream.limit, stream.output) == (12, "bypass")
    assert_allclose(stream.process(noisy)[RATE + stream.latency :], noisy[RATE : -stream.latency], atol=1e-7)


def test_the_other_controls_are_kept_when_one_changes():
    stream = declack.Stream(RATE, 2, sensitivity=0.25, link="apart")
    stream.remove_music = True
    assert (stream.remove_music, stream.sensitivity, stream.link) == (True, 0.25, "apart")
    stream.sensitivity, stream.link = 1, "together"
    assert (stream.remove_music, stream.sensitivity, stream.link) == (True, 1, "together")
    with pytest.raises(TypeError, match="recordings"):
        declack.Stream(RATE, only=[(1, 2)])


def test_a_profile_changes_while_running(noisy, profile):
    stream, untaught = declack.Stream(RATE, limit=20), declack.Stream(RATE, limit=20)
    assert_array_equal(stream.process(noisy), untaught.process(noisy))
    stream.set_profile(profile)
    output, taught = stream.process(noisy), declack.Stream(RATE, 1, profile, limit=20).process(noisy)
    assert_array_equal(output[:RATE], untaught.process(noisy)[:RATE])
    assert_array_equal(output[2 * RATE :], taught[2 * RATE :])


def test_a_refused_control_changes_nothing():
    stream = declack.Stream(RATE, limit=6)
    with pytest.raises(ValueError, match="limit"):
        stream.limit = -1
    with pytest.raises(ValueError, match="louder"):
        stream.output = "louder"
    assert (stream.limit, stream.output) == (6, "cleaned")


@pytest.mark.parametrize("shape", [(160,), (160, 3), (2, 160), (2, 8)])
def test_a_block_must_have_the_streams_channels(shape):
    with pytest.raises(ValueError, match=r"\(frames, channels\)"):
        declack.Stream(RATE, 2).process(np.zeros(shape))


def test_a_block_may_have_more_channels_than_frames() -> None:
    assert declack.Stream(RATE, 64, method="omlsa").process(np.zeros((16, 64))).shape == (16, 64)
