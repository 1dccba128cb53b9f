import declack
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from signals import RATE, keystrokes


@pytest.mark.parametrize("method", declack.METHODS)
def test_every_method_cleans_as_usual_and_shows_its_gains(method, noisy):
    analysis = declack.analyse(noisy, RATE, method=method)
    assert_array_equal(analysis.cleaned, declack.clean(noisy, RATE, method=method))
    assert analysis.gains.shape == analysis.power.shape == (len(analysis.times), len(analysis.frequencies))
    assert_allclose(analysis.times[:300], np.arange(300) / 100)
    assert_allclose(analysis.frequencies[[0, -1]], [0, RATE / 2], rtol=1e-6)


def test_the_noise_estimate_is_on_the_scale_of_the_power():
    hiss = np.random.default_rng(0).normal(0, 0.01, 5 * RATE)
    analysis = declack.analyse(hiss, RATE, method="omlsa")
    assert analysis.noise_power[200:400].mean() == pytest.approx(analysis.power[200:400].mean(), rel=0.5)
    assert analysis.speech_presence[200:400].mean() < 0.1
    assert analysis.outliers is None


def test_hits_are_found_where_they_are(profile):
    analysis = declack.analyse(keystrokes(3, seed=3), RATE, profile, method="graph")
    assert analysis.hits[np.searchsorted(analysis.times, [0.505, 1.505, 2.505])].all()
    assert analysis.hits.mean() < 0.5
    assert analysis.transient_power[analysis.hits].sum() > analysis.power.sum() / 2


def test_the_decomposition_is_exposed(noisy):
    analysis = declack.analyse(noisy, RATE, method="ldlsd")
    for part in analysis.speech, analysis.low_rank_noise, analysis.outliers:
        assert part.shape == analysis.power.shape and part.any()


def test_channels_are_analysed_one_at_a_time(stereo):
    with pytest.raises(ValueError, match="one channel"):
        declack.analyse(stereo, RATE)
