import numpy as np
import pytest
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import StratifiedKFold

from spkrec import CalibratedVerifier, CosineVerifier, enroll
from spkrec.metrics import cllr, fit_calibration, min_cllr, verification_trials


@pytest.mark.parametrize("how", ["folds", "sessions", "splitter", "frozen"])
def test_calibration_nears_min_cllr(vectors, how):
    X, y = vectors
    take = np.arange(len(y)) % 6
    train, test = take < 4, (take >= 4) & (y < 30)
    verifier = CosineVerifier(background=range(30, 40))
    raw = verification_trials(clone(verifier).fit(X[train], y[train]), X[test], y[test])
    if how == "frozen":
        frozen = FrozenEstimator(verifier.fit(X[take < 3], y[take < 3]))
        model = CalibratedVerifier(frozen).fit(X[take == 3], y[take == 3])
        enroll(model, X[:1], 99)
        assert 99 not in verifier.classes_
    else:
        model = CalibratedVerifier(verifier, cv=StratifiedKFold(4) if how == "splitter" else 3)
        model.fit(X[train], y[train], groups=take[train] // 2 if how == "sessions" else None)
    trials = verification_trials(model, X[test], y[test])
    assert cllr(*trials) < min(min_cllr(*trials) + 0.12, cllr(*raw) / 2)


def test_calibration_needs_targets_to_hold_out(vectors):
    with pytest.raises(ValueError, match="two recordings"):
        CalibratedVerifier(CosineVerifier()).fit(vectors[0][::6], vectors[1][::6])


def test_a_list_of_scores_gets_its_true_ratios(rng):
    is_target = rng.random(40_000) < 0.3
    to_llr = fit_calibration(is_target, rng.normal(2 * is_target, 1))
    np.testing.assert_allclose(to_llr([0, 1, 2]), [-2, 0, 2], atol=0.06)


def test_a_fitted_model_is_calibrated_on_speakers_who_are_not_enrolled(vectors):
    X, y = vectors
    enrolled, first_half = y < 15, np.arange(240) % 2 == 0
    model = CosineVerifier().fit(X[enrolled & first_half], y[enrolled & first_half])
    calibrated = CalibratedVerifier(FrozenEstimator(model)).fit(X[~enrolled], y[~enrolled])
    trials = verification_trials(calibrated, X[enrolled & ~first_half], y[enrolled & ~first_half])
    assert cllr(*trials) < min_cllr(*trials) + 0.1
    assert calibrated.classes_.tolist() == list(range(15))
