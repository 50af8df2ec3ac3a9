import numpy as np
import pytest

from spkrec import CMVN, CosineVerifier, PLDAVerifier, identify, verify
from tests.models.helpers import BACKGROUND


@pytest.mark.parametrize("model", [CosineVerifier(), PLDAVerifier()], ids=repr)
def test_mean_pooling_after_cmvn_is_refused(model, frames, voices):
    with pytest.raises(ValueError, match="CMVN after"):
        model.fit(CMVN().transform(frames), voices.target)


@pytest.mark.parametrize("n_impostors", [10, 200])
def test_two_classes(make_verifier, population, n_impostors):
    X = population([2], 10)[0] + population(range(100, 100 + n_impostors), 1)[0]
    y = np.arange(len(X)) < 10
    model = make_verifier().fit(X, y)
    tests = population([2], 20, seed=1)[0] + population(range(500, 600), 1)[0]
    accepted = model.predict(tests)
    assert model.classes_.tolist() == [False, True]
    assert accepted[:20].mean() > 0.5 > accepted[20:].mean()
    if n_impostors == 200:
        assert accepted[20:].mean() < 0.05
        np.testing.assert_array_equal(verify(model, tests, True), accepted)


def test_one_speaker_and_a_background(make_verifier, population):
    model = make_verifier(background=BACKGROUND).fit(*population([0, *range(100, 150)], 4))
    X, y = population([0, 1], 1, seed=1)
    assert identify(model, X[1:]).tolist() == [None]
    assert model.score_samples(X).shape == (2, 1)
    with pytest.raises(ValueError, match="verify"):
        model.predict(X)
    for claimed in (y, "p100", 0, None):
        with pytest.raises(ValueError, match=r"not enrolled|Unknown label"):
            verify(model, X, claimed)
