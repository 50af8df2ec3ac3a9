import csv
import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_curve

from spkrec.metrics import (
    actual_dcf,
    cllr,
    correct_identification_ratio,
    det_curve,
    equal_error_rate,
    min_cllr,
    min_dcf,
)

pytestmark = pytest.mark.filterwarnings("ignore:The EER is over")
TIED = st.lists(st.integers(-4, 4), min_size=1, max_size=25)


def trials(targets, non_targets):
    return np.arange(len(targets) + len(non_targets)) < len(targets), np.r_[targets, non_targets]


@given(TIED, TIED)
def test_against_roc_curve_and_isotonic_regression(targets, non_targets):
    y, scores = trials(targets, non_targets)
    false_accepts, hits, thresholds = roc_curve(y, scores, drop_intermediate=False)
    misses = 1 - hits
    np.testing.assert_allclose(
        det_curve(y, scores), np.flip([false_accepts, misses, thresholds], 1), atol=1e-12
    )
    eer = np.interp(0, false_accepts - misses, false_accepts)
    assert equal_error_rate(y, scores) == pytest.approx(eer)
    assert equal_error_rate(2 * y[::-1] - 1, 100 * scores[::-1] - 7) == pytest.approx(eer)
    assert min_dcf(y, scores, p_target=0.2) == pytest.approx(min(misses + 4 * false_accepts))
    # The hull's EER is the highest Bayes error over all priors.
    priors = np.linspace(0, 1, 5001)[:, None]
    bayes_errors = (priors * misses + (1 - priors) * false_accepts).min(axis=1)
    assert equal_error_rate(y, scores, method="convex_hull") == pytest.approx(
        bayes_errors.max(), abs=1e-3
    )
    posterior = IsotonicRegression().fit_transform(scores, y).clip(1e-12, 1 - 1e-12)
    ratios = np.log(posterior / (1 - posterior) * len(non_targets) / len(targets))
    assert min_cllr(y, scores) == pytest.approx(cllr(y, ratios), abs=1e-6)


def test_equal_scores_and_distances():
    assert equal_error_rate([1, 0, 0, 1, 0], [3] * 5) == 0.5
    with pytest.warns(UserWarning, match="distances"):
        assert equal_error_rate([1, 1, 0, 0], [0, 1, 2, 3]) == 1


@pytest.mark.parametrize(
    "metric", [equal_error_rate, det_curve, min_dcf, actual_dcf, cllr, min_cllr]
)
@pytest.mark.parametrize(
    ("y", "scores", "message"),
    [
        ([1, 1], [0, 1], "2 target and 0 non-target"),
        ([1, 0, 0], [np.nan, 1, np.nan], "2 of 3 scores are NaN"),
        (["a", "b"], [0, 1], "verification_trials"),
        ([0, 1, 2], [0, 1, 2], "verification_trials"),
        ([0, 1], [0, 1, 2], "one label per score"),
    ],
)
def test_bad_trials(metric, y, scores, message):
    with pytest.raises(ValueError, match=message):
        metric(y, scores)


def test_cir_with_unknown_answers():
    assert correct_identification_ratio(["a", "b"], ["a", None]) == 0.5


def test_published_values_of_rocanalysis(shared):
    with gzip.open(shared / "scores/rocanalysis/ru.2009.table.gz", "rt") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    y, scores = [row["target"] == "TRUE" for row in rows], [float(row["score"]) for row in rows]
    for prior, least, actual in (
        (0.01, 0.34593062385, 0.35877871755),
        (0.5, 0.43686049371, 0.46189884933),
    ):
        assert min_dcf(y, scores, p_target=prior, c_miss=10) == pytest.approx(least, abs=1e-10)
        assert actual_dcf(y, scores, p_target=prior, c_miss=10) == pytest.approx(actual, abs=1e-10)
    assert equal_error_rate(y, scores) == pytest.approx(0.077708, abs=1e-6)
    assert equal_error_rate(y, scores, method="convex_hull") == pytest.approx(0.077385, abs=1e-6)


def test_published_values_of_bob(shared):
    folder = shared / "scores/bob.measure"
    tied, separable = (
        trials(*(np.loadtxt(folder / f"{name}-{side}.txt") for side in ("positives", "negatives")))
        for name in ("nonsep", "linsep")
    )
    assert equal_error_rate(*tied, method="convex_hull") == pytest.approx(0.116363636)
    assert [f(*tied) for f in (equal_error_rate, cllr, min_cllr)] == pytest.approx(
        [0.116667, 3.61833, 0.403062], abs=1e-5
    )
    assert [f(*separable) for f in (equal_error_rate, cllr, min_cllr)] == pytest.approx(
        [0, 1.2097942, 0]
    )
    with pytest.raises(ValueError, match="54 of"):
        equal_error_rate(*np.loadtxt(folder / "dev-1.txt").T)


@given(TIED, TIED)
def test_costs_act_as_another_prior(targets, non_targets):
    y, scores = trials(targets, non_targets)
    for cost in (min_dcf, actual_dcf):
        weighted = cost(y, scores, p_target=0.5, c_miss=2, c_fa=6)
        assert weighted == pytest.approx(cost(y, scores, p_target=0.25))
