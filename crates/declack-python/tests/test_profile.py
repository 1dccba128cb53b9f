import pickle

import declack
import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal
from signals import RATE


def test_learning_gives_the_commands_profile(lesson, profile, command, tmp_path):
    soundfile.write(tmp_path / "keys.wav", lesson, RATE, "FLOAT")
    command("learn", tmp_path / "keys.wav", "-o", tmp_path / "keys.declack")
    assert bytes(declack.Profile.load(tmp_path / "keys.declack")) == bytes(profile)
    assert profile.hits == 29
    assert profile.lesson_seconds == pytest.approx(10, abs=0.1)


def test_several_recordings_make_one_profile(lesson, profile):
    assert declack.learn([lesson, lesson], RATE).hits == 2 * profile.hits


def test_a_profile_survives_pickling_and_saving(profile, noisy, tmp_path):
    profile.save(path := tmp_path / "clé.declack")
    expected = declack.clean(noisy, RATE, profile, method="graph")
    assert not np.array_equal(expected, declack.clean(noisy, RATE, method="graph"))
    for same in pickle.loads(pickle.dumps(profile)), path, str(path), [profile]:
        assert_array_equal(declack.clean(noisy, RATE, same, method="graph"), expected)


def test_a_damaged_file_is_named(profile, tmp_path):
    (path := tmp_path / "cut.declack").write_bytes(bytes(profile)[:-9])
    with pytest.raises(declack.ProfileError, match="cut.declack"):
        declack.Profile.load(path)


def test_silence_teaches_nothing_and_the_error_pickles():
    with pytest.raises(declack.LearnError, match="silen") as caught:
        declack.learn(np.zeros(5 * RATE), RATE)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), declack.LearnError)
