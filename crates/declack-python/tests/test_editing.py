import declack
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from signals import RATE


def clean_in_blocks(cleaner, samples):
    blocks = np.split(samples, [0, 1, 2, 161, 5000, 5007])
    return np.concatenate([*map(cleaner.process, blocks), cleaner.finish()])


@pytest.mark.parametrize("frames", [0, 50, None])
def test_a_cleaner_gives_the_clips_samples(frames, stereo, profile):
    samples, cleaner = stereo[:frames].astype(np.float64), declack.Cleaner(RATE, 2, profile, limit=20)
    for _ in range(2):
        output = clean_in_blocks(cleaner, samples)
        assert_array_equal(output, declack.clean(samples, RATE, profile, limit=20), strict=True)


def test_only_the_chosen_stretches_change(noisy):
    output = declack.clean(noisy, RATE, only=[("0:01", None)], except_=np.array([[2, 2.5]]))
    everywhere = declack.clean(noisy, RATE)
    for start, end, expected in [
        (0, 1, noisy),
        (1.01, 1.99, everywhere),
        (2, 2.5, noisy),
        (2.51, 3, everywhere),
    ]:
        part = slice(int(start * RATE), int(end * RATE))
        assert_array_equal(output[part], expected[part])
    assert_array_equal(declack.clean(noisy, RATE, only=[]), noisy)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_deleting_a_label_undoes_that_removal(encoding, lesson, profile, tmp_path):
    cleaner, path = declack.Cleaner(RATE, 1, profile, keep_background=True), tmp_path / "hits.txt"
    expected = clean_in_blocks(cleaner, lesson)
    first, *others = cleaner.hits
    assert len(others) > 20 and abs(first.start - 0.5) < 0.03 and -35 < first.level_db < -15
    declack.write_labels(path, cleaner.hits)
    assert declack.read_labels(path)[0].text == f"hit 1 ({first.level_db:.0f} dBFS)"
    path.write_text(path.read_text().split("\n", 1)[1], encoding=encoding)

    expected[: round(first.end * RATE)] = lesson[: round(first.end * RATE)]
    for chosen in [{"only": path}, {"only": others}, {"except_": [first]}]:
        assert_array_equal(declack.clean(lesson, RATE, profile, keep_background=True, **chosen), expected)


def test_a_broken_label_track_is_named(tmp_path):
    (tmp_path / "labels.txt").write_text("1\t2\n3\tfour\n")
    with pytest.raises(ValueError, match=r"labels\.txt: line 2"):
        declack.clean(np.zeros(9), RATE, only=tmp_path / "labels.txt")


def test_channels_are_cleaned_together_or_apart(noisy):
    scene = noisy[:, None] + np.random.default_rng(0).normal(0, 0.003, (len(noisy), 2))
    auto, together, apart = (declack.clean(scene, RATE, link=link) for link in ["auto", "together", "apart"])
    assert_array_equal(apart[:, 1], declack.clean(scene[:, 1], RATE))
    assert np.sum((auto - together) ** 2) < np.sum((auto - apart) ** 2) / 10


def test_sensitivity_moves_the_line(noisy):
    low, high = (declack.analyse(noisy, RATE, method="graph", sensitivity=it).hits.sum() for it in [0, 1])
    assert low < high
