import numpy as np
import pytest
from scipy.stats import binom

from spkrec.metrics import (
    cir_interval,
    correct_identification_ratio,
    eer_difference,
    eer_interval,
    equal_error_rate,
)


def test_intervals_respect_that_errors_cluster_by_speaker(rng):
    y = np.arange(20).repeat(50)
    low, high = cir_interval(y, np.where(y < 4, -1, y))
    assert (low, high) == pytest.approx((0.6, 0.95), abs=0.051)  # binomial, on 20 speakers
    same = y[:, None] == np.arange(20)
    noise = rng.normal(size=same.shape)
    widths = []
    for scores in (noise + 2 * same, noise + same * rng.normal(2, 1.5, 20)):
        low, high = eer_interval(y, scores, np.arange(20), n_resamples=200)
        assert low < equal_error_rate(same, scores) < high
        widths.append(high - low)
    assert widths[1] > 3 * widths[0]


@pytest.mark.parametrize("confidence", [0.5, 0.9])
def test_one_trial_a_speaker_gives_the_binomial_interval(confidence):
    y = np.arange(400)
    interval = cir_interval(y, np.where(y < 100, -1, y), confidence=confidence)
    assert interval == pytest.approx(
        np.divide(binom.interval(confidence, 400, 0.75), 400), abs=0.006
    )


@pytest.mark.parametrize("metric", [cir_interval, correct_identification_ratio])
@pytest.mark.parametrize("names", [["1", "2"], np.array(["1", "2"], object)])
def test_numbers_are_not_compared_with_names(metric, names):
    for pair in ((names, [1, 2]), ([1, 2], names)):
        with pytest.raises(ValueError, match="same type"):
            metric(*pair)


def test_strangers_count_as_wrong_under_any_name():
    for unknown in (None, "stranger"):
        assert cir_interval([1, 1, 2, 2], np.array([1, 1, 2, unknown], object)) == (0.5, 1)


def test_a_trial_list_gives_the_interval_of_its_matrix(rng):
    y, classes = np.arange(12).repeat(5), np.arange(12)
    scores = rng.normal(2 * (y[:, None] == classes), 1)
    tests, models = np.divmod(np.arange(scores.size), 12)
    key = {
        "enrol": [f"m{i:02d}" for i in models],
        "test": [f"u{i}" for i in tests],
        "target": y[tests] == models,
    }
    known = dict(zip(key["enrol"] + key["test"], [*models, *y[tests]], strict=True))
    expected = eer_interval(y, scores, classes, n_resamples=50)
    for speakers in (None, known):
        assert eer_interval(key, scores.ravel(), speakers, n_resamples=50) == expected


def test_a_paired_difference_sees_what_the_intervals_cannot(rng):
    y, classes = np.arange(20).repeat(10), np.arange(20)
    is_target = y[:, None] == classes
    worse = rng.normal(is_target * rng.uniform(0, 4, 20), 1)
    better = worse + 0.25 * is_target
    assert eer_interval(y, better, classes)[1] > eer_interval(y, worse, classes)[0]
    found = eer_difference(y, better, worse, classes)
    gain = equal_error_rate(is_target, better) - equal_error_rate(is_target, worse)
    assert found.low < found.difference == pytest.approx(gain)
    assert found.high < 0
    assert found.p_value < 0.01
    assert eer_difference(y, worse, 2 * worse, classes, n_resamples=20).p_value == 1
