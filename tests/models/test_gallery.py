import pickle

import numpy as np
import pytest

from spkrec import CosineVerifier, GMMSpeakerID, enroll, remove_speaker
from spkrec._base.composition import final_step
from spkrec.models._verifier import ModelVerifier

BACKGROUND = [f"p{i:03d}" for i in range(100, 130)]


def assert_alike(first, second, X):
    assert first.classes_.tolist() == second.classes_.tolist()
    np.testing.assert_allclose(first.score_samples(X), second.score_samples(X), atol=0.02)
    assert final_step(first).threshold_ == pytest.approx(final_step(second).threshold_, abs=0.03)


@pytest.mark.parametrize("normalization", [None, "as"])
def test_with_a_background_changes_equal_a_refit_and_touch_nobody_else(
    make_verifier, population, normalization
):
    def fitted(speakers):
        model = make_verifier(background=BACKGROUND, normalization=normalization, cohort_size=20)
        return model.fit(*population([*speakers, *range(100, 130)], 4))

    model, (tests, _) = fitted([1, 2]), population(range(5), 1, seed=1)
    before, threshold = model.score_samples(tests), final_step(model).threshold_
    X, y = population([0], 4)
    enroll(enroll(model, X[:2], y[:2]), X[2:], "p000")
    np.testing.assert_allclose(model.score_samples(tests)[:, 1:], before, atol=1e-4)
    assert final_step(model).threshold_ != threshold
    assert_alike(model, fitted([0, 1, 2]), tests)
    assert_alike(remove_speaker(model, "p001"), fitted([0, 2]), tests)


def test_without_a_background_changes_equal_a_refit(make_verifier, population):
    if hasattr(make_verifier(), "steps"):
        make_verifier = CosineVerifier  # a learned front end is not refitted
    model, (tests, _) = (
        make_verifier().fit(*population(range(10), 4)),
        population(range(5), 1, seed=1),
    )
    remove_speaker(enroll(model, *population([10], 4)), "p000")
    assert_alike(model, make_verifier().fit(*population(range(1, 11), 4)), tests)


@pytest.mark.parametrize("background", [None, BACKGROUND], ids=["alone", "background"])
def test_a_removed_speaker_leaves_nothing(make_verifier, population, background):
    X, y = population([*range(8), *range(100, 130)], 4)
    model = make_verifier(background=background).fit(X, y)
    own = np.float32(np.concatenate(X[:4]))
    if hasattr(model, "steps"):
        own = model[:-1].transform(X)[:4]
    traces = [b"p000", "p000".encode("utf-32-le"), *(row.tobytes() for row in own)]
    assert all(trace in pickle.dumps(model) for trace in traces)
    content = pickle.dumps(remove_speaker(model, "p000"))
    assert not any(trace in content for trace in traces)


def test_a_failed_call_changes_nothing(make_verifier, population, monkeypatch):
    X, y = population([0, 1, *range(100, 130)], 4)
    model = make_verifier(background=BACKGROUND).fit(X, y)
    before = model.score_samples(X), final_step(model).threshold_
    for label, message in (("p100", "impostor label"), (7, "type of the enrolled")):
        with pytest.raises(ValueError, match=message):
            enroll(model, X[:1], label)

    def interrupt(self, rate):
        if not isinstance(self, CosineVerifier) or isinstance(model, CosineVerifier):
            raise KeyboardInterrupt
        return {}

    monkeypatch.setattr(ModelVerifier, "_run_trials", interrupt)
    for change in (lambda: enroll(model, X[:1], "new"), lambda: remove_speaker(model, "p000")):
        with pytest.raises(KeyboardInterrupt):
            change()
        np.testing.assert_equal((model.score_samples(X), final_step(model).threshold_), before)


def test_later_changes_to_x_do_not_reach_the_model(rng):
    X = rng.normal(size=(4, 3))
    model, expected = CosineVerifier().fit(X, list("abcd")), X.copy()
    X[:] = 1
    assert remove_speaker(model, "d").predict(expected[:3]).tolist() == list("abc")


def test_one_background_label_grows_from_two_classes(population):
    X, y = population(range(40), 3)
    model = CosineVerifier(background="others").fit(X, np.where(y == "p000", y, "others"))
    assert model.classes_.tolist() == ["others", "p000"]
    assert enroll(model, *population([50], 3)).classes_.tolist() == ["p000", "p050"]
    with pytest.raises(ValueError, match="two-class"):
        enroll(CosineVerifier().fit(X, (y == "p000") * 1), X[:1], 2)


def test_gmm_gallery(population):
    X, y = population(range(3), 2)
    model = enroll(GMMSpeakerID(2).fit(X[2:], y[2:]), X[:2], y[:2])
    np.testing.assert_array_equal(model.means_, GMMSpeakerID(2).fit(X, y).means_)
    assert remove_speaker(remove_speaker(model, "p001"), "p002").means_.shape == (1, 2, 8)
    for speaker, message in (
        ("p000", "only speaker"),
        ("p001", "not enrolled"),
        (["p000"] * 2, "one label"),
    ):
        with pytest.raises(ValueError, match=message):
            remove_speaker(model, speaker)
