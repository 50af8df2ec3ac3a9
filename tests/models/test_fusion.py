import numpy as np
import pytest
from sklearn.base import clone

from spkrec import CalibratedVerifier, CosineVerifier, FusedVerifier, GMMSpeakerID, PLDAVerifier


def test_fusion_is_the_weighted_mean(vectors):
    X, y = vectors
    members = [("a", CosineVerifier()), ("b", CalibratedVerifier(PLDAVerifier()))]
    fused = FusedVerifier(members, weights=[3, 1]).fit(X, y)
    a, b = (clone(member).fit(X, y).score_samples(X) for _, member in members)
    np.testing.assert_allclose(fused.score_samples(X), 0.75 * a + 0.25 * b)
    fused.set_params(b=CosineVerifier(), b__cohort_size=7).fit(X, y)
    assert fused.named_estimators_.b.cohort_size == 7
    assert fused.threshold_ == pytest.approx(CosineVerifier().fit(X, y).threshold_)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (FusedVerifier([CosineVerifier()]), "list of"),
        (FusedVerifier([("a", CosineVerifier(false_accept_rate=0.002))]), "on the FusedVerifier"),
        (FusedVerifier([("a", GMMSpeakerID())]), "end in a verifier"),
        (FusedVerifier([("a", CosineVerifier())], weights=[1, 1]), "1 numbers"),
        (
            FusedVerifier([("a", CosineVerifier()), ("b", CosineVerifier(background=0))]),
            "different backgrounds",
        ),
    ],
)
def test_bad_fusions(vectors, model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*vectors)
