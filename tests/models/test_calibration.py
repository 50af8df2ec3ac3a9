import numpy as np
import pytest
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import StratifiedKFold

from spkrec import CalibratedVerifier, CosineVerifier, enroll
from spkrec.metrics import cllr, min_cllr, verification_trials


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
