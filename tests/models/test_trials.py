import numpy as np
import pytest

from spkrec import CosineVerifier, GMMUBMVerifier, enroll, identify, load, save, verify
from spkrec._base.composition import final_step
from tests.models.helpers import BACKGROUND


@pytest.mark.parametrize("background", [None, BACKGROUND], ids=["alone", "background"])
def test_strangers_are_kept_out(make_verifier, population, background):
    model = make_verifier(background=background)
    model.fit(*population([*range(15), *range(100, 160 if background else 0)], 5))
    strangers, _ = population(range(200, 500), 1)
    X, y = population(range(15), 6, seed=1)
    assert np.mean([verify(model, strangers, speaker) for speaker in model.classes_]) < 0.03
    assert np.mean(identify(model, strangers, unknown="?") != "?") < 0.03
    assert verify(model, X, y).mean() > 0.3
    scores = model.score_samples(X)[np.arange(len(y)), model.classes_.searchsorted(y)]
    np.testing.assert_array_equal(verify(model, X, y), scores >= final_step(model).threshold_)


def test_too_few_impostors(make_verifier, population):
    X, y = population(range(3), 40)
    model = make_verifier().fit(X, y)
    assert np.mean(model.predict(X) == y) > 0.9
    for decide in (lambda: verify(model, X, y), lambda: identify(model, X)):
        with pytest.raises(ValueError, match=r"background=.*threshold="):
            decide()
    final_step(model).set_params(threshold=-1e9)
    assert list(identify(model, X)) == list(model.predict(X))


def test_one_voice_under_two_labels_is_pointed_out(population):
    model = CosineVerifier(background=BACKGROUND).fit(*population([0, 1, 2, *range(100, 130)], 4))
    with pytest.warns(UserWarning, match=r"'p001' sounds.*'twin'|'twin' sounds.*'p001'"):
        enroll(model, population([1], 4)[0], "twin")


@pytest.mark.filterwarnings("error")
def test_one_voice_under_two_labels_is_pointed_out_without_a_background(rng):
    y = np.arange(12).repeat(6)
    X = rng.normal(size=(12, 100))[y] + 0.5 * rng.normal(size=(72, 100))
    assert verify(CosineVerifier().fit(X, y), X, y).all()
    y[6:9] = 13
    with pytest.warns(UserWarning, match="1 and 13 sound far more alike"):
        verify(CosineVerifier().fit(X, y), X, y)


@pytest.mark.parametrize("background", [None, BACKGROUND], ids=["alone", "background"])
def test_too_little_speech_for_the_trials_stops_only_the_decisions(population, background):
    X, y = population(range(90, 110), 2)
    model = GMMUBMVerifier(350 if background else 700, background=background).fit(X, y)
    save(model, "model")
    assert np.mean(load("model").predict(X[:20]) == y[:20]) > 0.9
    with pytest.raises(ValueError, match="too few impostors"):
        verify(model, X[:1], y[:1])
