import numpy as np
import pytest
from scipy.stats import binom

from spkrec.metrics import (
    cir_interval,
    correct_identification_ratio,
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
