import inspect
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from spkrec import (
    CMVN,
    CalibratedVerifier,
    CosineVerifier,
    FusedVerifier,
    MFCCExtractor,
    SupervectorEmbedder,
    SVMVerifier,
    TunedThresholdVerifierCV,
    enroll,
    identify,
    load,
    recipes,
    remove_speaker,
    save,
    verify,
)
from spkrec._base.composition import final_step
from spkrec.models._gallery_verifier import GalleryVerifier
from spkrec.thresholds._rule import upper_quantile
from tests.models.helpers import BACKGROUND
from tests.sounds import in_one_room


@pytest.mark.parametrize("draw", ["normal", "exponential", "uniform"])
@pytest.mark.parametrize(
    ("n_scores", "rate"), [(100, 0.01), (1000, 0.01), (5000, 0.01), (500, 1e-3)]
)
def test_the_threshold_lets_in_no_more_than_asked(rng, draw, n_scores, rate):
    sample = getattr(rng, draw)
    thresholds = [upper_quantile(sample(size=n_scores), rate, n_scores) for _ in range(300)]
    accepted = 1 - np.sort(sample(size=500_000)).searchsorted(thresholds).mean() / 500_000
    assert accepted < 1.25 * rate
    assert draw == "uniform" or accepted > 0.2 * rate


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=300), st.floats(1e-4, 0.9))
def test_tied_impostors_are_rejected_together(scores, rate):
    threshold = upper_quantile(np.array(scores), rate, 1)
    assert np.mean(np.array(scores) >= threshold) <= rate + 1 / len(scores)


@pytest.mark.parametrize(("n_recordings", "shared"), [(1, 0.5), (4, 0.6)])
def test_a_lone_speaker_is_safe_from_strangers_on_the_same_microphone(rng, n_recordings, shared):
    microphone = shared * rng.normal(size=200)
    voices = rng.normal(size=(300, 200)) + microphone * (np.arange(300) < 200)[:, None]
    y = np.array([0] * n_recordings + [*range(200, 300)] * 4)
    X = voices[y] + 0.3 * rng.normal(size=(len(y), 200))
    model = CosineVerifier(background=range(200, 300)).fit(X, y)
    background, strangers = model.score_samples(voices[200:]), model.score_samples(voices[1:200])
    assert np.mean(strangers > background.max()) > 0.1
    assert verify(model, voices[:1], 0).all()
    assert verify(model, voices[1:200], 0).mean() <= 0.02


def test_the_margin_for_a_small_gallery_locks_nobody_out(rng):
    voices, y = rng.normal(size=(103, 400)), np.arange(103).repeat(8)
    noise = np.where(y == 0, 3, 0.2)[:, None]
    X, tests = voices[y] + noise * rng.normal(size=(2, len(y), 400))
    model = CosineVerifier(background=range(3, 103)).fit(X, y)
    assert verify(model, tests[y < 3], y[y < 3]).mean() > 0.9


@pytest.mark.parametrize("background", [None, BACKGROUND], ids=["alone", "background"])
def test_the_rate_can_be_changed_without_a_refit(make_verifier, population, background):
    X, y = population([*range(15), *range(100, 160 if background else 0)], 5)
    model = make_verifier(background=background).fit(X, y)
    verifier, (strangers, _) = final_step(model), population(range(200, 400), 1)
    strict = verifier.threshold_
    verifier.set_params(false_accept_rate=0.2)
    assert 0.03 < np.mean([verify(model, strangers, name) for name in model.classes_]) < 0.3
    assert verifier.set_params(false_accept_rate=0.01).threshold_ == strict
    verifier.set_params(false_accept_rate=1e-6)
    with pytest.raises(ValueError, match="too few impostors"):
        verify(model, X[:1], y[:1])


def test_scoring_runs_no_trials_and_a_saved_model_needs_none(population, monkeypatch):
    X, y = population(range(10), 4)
    expected = CosineVerifier().fit(X, y).threshold_
    save(CosineVerifier().fit(X, y), "model")
    monkeypatch.setattr(GalleryVerifier, "_trials", None)
    assert CosineVerifier().fit(X, y).score(X, y) > 0.9
    assert load("model").threshold_ == expected


def test_two_classes_run_no_trials_that_could_not_resolve_the_rate(population, monkeypatch):
    X, y = population(range(20), 4)
    model = CosineVerifier().fit(X, y == "p000")
    with monkeypatch.context() as patch:
        patch.setattr(GalleryVerifier, "_trials", None)
        assert (model.decision_function(X[:4]) > 0).all()
    assert model.set_params(false_accept_rate=0.05).threshold_ is not None


def test_a_threshold_can_be_set_on_a_fitted_wrapper(population):
    X, y = population(range(10), 4)
    model = CalibratedVerifier(CosineVerifier()).fit(X, y)
    scores = model.score_samples(X)[:, 0]
    np.testing.assert_array_equal(verify(model, X, "p000"), scores >= model.threshold_)
    strict = model.threshold_
    assert model.set_params(estimator__false_accept_rate=0.1).threshold_ < strict
    assert not verify(model.set_params(estimator__threshold=2), X, y).any()


def test_waiting_trials_use_the_settings_of_the_fit(population):
    X, y = population(range(10), 4)
    expected = SVMVerifier(n_landmarks=64).fit(X, y).threshold_
    assert SVMVerifier(n_landmarks=64).fit(X, y).set_params(C=0.001).threshold_ == expected


@pytest.mark.parametrize("model", [CosineVerifier(), FusedVerifier([("a", CosineVerifier())])])
def test_a_rate_that_was_too_strict_leaves_no_trace(population, model):
    X, y = population(range(10), 4)
    assert model.set_params(false_accept_rate=1e-4).fit(X, y).threshold_ is None
    expected = CosineVerifier().fit(X, y).threshold_
    assert model.set_params(false_accept_rate=0.01).threshold_ == pytest.approx(expected)


def test_a_threshold_does_not_depend_on_the_rates_asked_before(rng):
    y = np.arange(300).repeat(4)
    X = rng.normal(size=(300, 30))[y] + rng.normal(size=(len(y), 30))
    model = TunedThresholdVerifierCV(CosineVerifier()).fit(X, y)
    for rate in (0.01, 0.001, 0.05):
        expected = TunedThresholdVerifierCV(CosineVerifier(), rate).fit(X, y).identify_threshold_
        assert model.set_params(false_accept_rate=rate).identify_threshold_ == expected


def test_fused_members_stay_in_step_when_the_rate_changes(rng):
    y = np.arange(403).repeat(4)
    X = rng.normal(size=(403, 30))[y] + rng.normal(size=(len(y), 30))
    members = [("a", make_pipeline(PCA(29), CosineVerifier())), ("b", CosineVerifier())]
    model = FusedVerifier(members, background=range(3, 403))
    expected = model.fit(X, y).threshold_
    assert model.set_params(false_accept_rate=0.001).fit(X, y).threshold_ > expected
    assert model.set_params(false_accept_rate=0.01).threshold_ == pytest.approx(expected, 0.03)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("n_recordings", [1, 2])
def test_a_handful_of_trials_between_two_speakers_locks_neither_out(seed, n_recordings):
    rng = np.random.default_rng(seed)
    voices = rng.normal(size=(62, 100))
    y = np.array([0, 1] * n_recordings + [*range(2, 62)] * 3)
    model = CosineVerifier(background=range(2, 62))
    model.fit(voices[y] + 0.5 * rng.normal(size=(len(y), 100)), y)
    assert verify(model, voices[:2] + 0.5 * rng.normal(size=(2, 100)), [0, 1]).all()


def test_a_threshold_reaches_through_a_wrapped_search(population):
    X, y = population(range(10), 6)
    model = CalibratedVerifier(GridSearchCV(CosineVerifier(), {"cohort_size": [9]}, cv=2)).fit(X, y)
    assert verify(model, X, y).any()
    assert not verify(model.set_params(estimator__estimator__threshold=2), X, y).any()


def test_a_wrapper_gives_every_threshold_on_its_own_scale(population):
    model = CalibratedVerifier(CosineVerifier(false_accept_rate=0.1))
    model.fit(*population(range(10), 4))
    X = population(range(30), 4)[0]
    scores = model.score_samples(X)
    named = identify(model, X, unknown="") != ""
    np.testing.assert_array_equal(named, scores.max(axis=1) >= model.identify_threshold_)
    assert 0 < named.mean() < 1
    assert model.speaker_thresholds() == pytest.approx([model.threshold_] * len(model.speakers_))
    assert model.speaker_thresholds(best_of_all=True) == pytest.approx(model.identify_threshold_)


@pytest.mark.parametrize("background", [None, BACKGROUND], ids=["alone", "background"])
def test_a_search_and_a_notebook_train_nothing_for_thresholds(
    make_verifier, population, background, monkeypatch
):
    X, y = population([*range(10), *range(100, 130 if background else 0)], 4)
    monkeypatch.setattr(GalleryVerifier, "_trials", None)
    monkeypatch.setattr(TunedThresholdVerifierCV, "run_trials", None)
    search = GridSearchCV(make_verifier(background=background), {}, cv=2, error_score="raise")
    for model in (search.fit(X, y), CalibratedVerifier(search.estimator).fit(X, y)):
        assert "Verifier" in model._repr_html_()
        assert inspect.getmembers(model)


@pytest.mark.parametrize(
    "model",
    [
        recipes.recognizer(),
        recipes.lpcc_svm(),
        CalibratedVerifier(recipes.lpcc_svm(), cv=2),
        TunedThresholdVerifierCV(recipes.lpcc_svm()),
        GridSearchCV(recipes.lpcc_svm(), {}, cv=2),
        make_pipeline(MFCCExtractor(), GridSearchCV(CosineVerifier(), {}, cv=2)),
        "frozen",
    ],
    ids=["recognizer", "pipeline", "calibrated", "tuned", "search", "inner search", "frozen"],
)
def test_the_error_says_how_to_set_a_threshold(voices, model):
    X, y = voices.data[:18], voices.target[:18]
    if model == "frozen":
        model = CalibratedVerifier(FrozenEstimator(recipes.lpcc_svm().fit(X, y)))
    model.fit(X, y)
    with pytest.raises(ValueError, match="no threshold") as error:
        verify(model, voices.data[:1], "s00")
    threshold, rate = re.findall(r"model\S*set_params\(\w+=", str(error.value))
    eval(f"{rate}0.2)")
    assert final_step(model).false_accept_rate == 0.2
    eval(f"{threshold}-1e9)")
    assert verify(model, voices.data[-1:], "s00").all()


class TestOneSpeakerAndABackgroundFromElsewhere:
    @pytest.fixture(scope="class", params=["svm", "supervectors"])
    @classmethod
    def empty(cls, request, speech):
        X, y = speech("background")
        front_end = MFCCExtractor(deltas=1, frame_step=0.02), CMVN()
        steps = {
            "svm": [SVMVerifier(background=y, n_landmarks=96)],
            "supervectors": [SupervectorEmbedder(32, background=y), CosineVerifier(background=y)],
        }
        return make_pipeline(*front_end, *steps[request.param]).fit(X, y)

    def rates(self, empty, enrolment, tests):
        Z, y = empty[:-1].transform(tests[0]), tests[1]
        rates = []
        for speaker in np.unique(enrolment[1])[::3]:
            own = [x for x, label in zip(*enrolment, strict=True) if label == speaker]
            named = identify(enroll(empty, own, speaker)[-1], Z, unknown="") == speaker
            rates.append([named[y != speaker].mean(), named[y == speaker].mean()])
            remove_speaker(empty, speaker)
        return np.mean(rates, axis=0)

    def test_it_is_lenient_where_they_are_alike(self, empty, speech):
        strangers, members = self.rates(empty, speech("chapters/enrol"), speech("chapters/test"))
        assert strangers < 0.02
        assert members > 0.4

    def test_it_is_strict_in_one_room(self, empty, speech):
        enrolment, tests = (
            (in_one_room(X[:n]), y[:n])
            for (X, y), n in ((speech("sentences/enrol"), 240), (speech("sentences/test"), 120))
        )
        with pytest.warns(UserWarning, match="very unlike the background"):
            assert self.rates(empty, enrolment, tests)[0] < 0.02
        with pytest.raises(ValueError, match="Enrol a second recording"):
            identify(enroll(empty, enrolment[0][:1], "ann"), tests[0][:1])
        remove_speaker(empty, "ann")
