import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from spkrec import (
    CalibratedVerifier,
    CosineVerifier,
    FusedVerifier,
    MFCCExtractor,
    PCAReducer,
    SVMVerifier,
    enroll,
    identify,
    recipes,
    score_trials,
    score_windows,
    verify,
)
from spkrec._base.composition import final_step
from spkrec.models._threshold import upper_quantile

BACKGROUND = [f"p{i:03d}" for i in range(100, 160)]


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
    assert np.mean(np.array(scores) >= upper_quantile(np.array(scores), rate, 1)) <= rate + 1 / len(
        scores
    )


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


def test_mistakes(population):
    X, y = population(range(2), 2)
    for model, labels, message in (
        (SVMVerifier(background="absent"), y, "No background label"),
        (SVMVerifier(background=y), y, "Add a speaker"),
        (SVMVerifier(), ["a"] * 4, "other voices"),
    ):
        with pytest.raises(ValueError, match=message):
            model.fit(X, labels)
    with pytest.raises(NotFittedError):
        verify(recipes.lpcc_svm(), X, y)
    with pytest.raises(TypeError, match="spkrec classifier"):
        verify(SVC(), X, y)
    with pytest.raises(ValueError, match="claimed has 3"):
        verify(SVMVerifier(threshold=0).fit(X, y), X, y[:3])


def test_only_speech_is_accepted_whatever_it_scores(voices, rng):
    model = recipes.lpcc_svm(sample_rate=16000).set_params(svm__threshold=-1e9, svm__n_landmarks=32)
    model.fit(voices.data, voices.target)
    time, white = np.arange(48000) / 16000, rng.normal(size=48000)
    snippet = voices.data[0].samples[3200:9600]
    sounds = [
        white,
        white.cumsum(),
        *(np.sin(2 * np.pi * frequency * time) for frequency in (50, 440, 6000)),
        np.sin(2 * np.pi * 700 * time) * (time % 1 < 0.5),
        np.sin(2 * np.pi * (200 + 500 * time) * time),
        snippet,
        np.pad(snippet, 16000),
    ]
    assert not verify(model, sounds, "s00").any()
    assert identify(model, sounds).tolist() == [None] * len(sounds)
    assert verify(model, voices.data, "s00").all()
    assert verify(
        model[-1], model[:-1].transform([white, snippet, voices.data[0]]), "s00"
    ).tolist() == [False, False, True]
    with pytest.raises(ValueError, match="silent"):
        verify(model, [np.zeros(48000)], "s00")


def test_windows(crowd):
    model = (
        recipes.lpcc_svm(crowd.background).set_params(svm__n_landmarks=256).fit(crowd.X, crowd.y)
    )
    parts = [
        crowd.X[0].samples,
        np.zeros(16000),
        crowd.X[6].samples,
        crowd.strangers[0].samples[:12000],
    ]
    windows = score_windows(model, (np.concatenate(parts), 8000), window=2, step=2, unknown="?")
    assert windows.start.tolist() == [0, 2, 4, 5.5]
    assert windows.speaker.tolist() == ["s00", "?", "s01", "?"]
    np.testing.assert_allclose(windows.scores[0], model.score_samples(crowd.X[:1])[0], atol=1e-5)
    assert np.isnan(windows.scores[1]).all()


def test_trial_lists_equal_enrolling_each_recording(make_verifier, population):
    X, y = population([0, 1, *range(100, 110)], 3)
    settings = {"background": BACKGROUND, "normalization": "s"}
    model = make_verifier(**settings).fit(X, y)
    (a, b, c), _ = population([5, 6, 7], 1)
    trials = {"enrol": ["a", "p001", "b", "a"], "test": ["b", "c", "c", "c"]}
    guests = make_verifier(**settings).fit([a, b, *X[6:]], ["a", "b", *y[6:]]).score_samples([b, c])
    expected = [guests[0, 0], model.score_samples([c])[0, 1], guests[1, 1], guests[1, 0]]
    np.testing.assert_allclose(
        score_trials(model, trials, {"a": a, "b": b, "c": c}), expected, atol=0.02
    )
    with pytest.raises(ValueError, match="1 ids, such as 'c'"):
        score_trials(model, trials, {"a": a, "b": b})


def test_each_file_of_a_trial_list_is_read_once(voice_folder, voices, monkeypatch):
    model = recipes.mfcc_gmm().set_params(gmm=CosineVerifier()).fit(voices.data, voices.target)
    read, transform = [], model[0].transform
    monkeypatch.setattr(model[0], "transform", lambda X: read.extend(X) or transform(X))
    names = np.array(["s00/00.wav", "s00/01.wav", "s01/06.wav"])
    scores = score_trials(
        model, {"enrol": names.repeat(3), "test": np.tile(names, 3)}, voice_folder
    )
    assert len(read) == 3
    np.testing.assert_allclose(scores.reshape(3, 3).diagonal(), 1)


def test_a_lone_speaker_is_safe_from_strangers_on_the_same_microphone(rng):
    microphone = 0.6 * rng.normal(size=200)
    voices = rng.normal(size=(300, 200)) + microphone * (np.arange(300) < 200)[:, None]
    y = np.array([0, *range(200, 300)]).repeat(4)
    X = voices[y] + 0.3 * rng.normal(size=(len(y), 200))
    model = CosineVerifier(background=range(200, 300)).fit(X, y)
    assert model.trials_["held_out"]["scores"].max() < np.median(model.score_samples(voices[1:200]))
    assert verify(model, voices[:200], 0).tolist() == [True] + [False] * 199
    assert model.set_params(false_accept_rate=0.1).fit(X, y).threshold_ < 0.3


def test_a_threshold_can_be_set_on_a_fitted_wrapper(population):
    X, y = population(range(10), 4)
    model = CalibratedVerifier(CosineVerifier()).fit(X, y)
    scores = model.score_samples(X)[:, 0]
    np.testing.assert_array_equal(verify(model, X, "p000"), scores >= model.threshold_)
    assert not verify(model.set_params(estimator__threshold=2), X, y).any()


def test_nested_pipelines_reject_noise_too(voices, rng):
    front_end = make_pipeline(MFCCExtractor(sample_rate=16000))
    model = make_pipeline(front_end, CosineVerifier(threshold=-9)).fit(voices.data, voices.target)
    assert verify(model, [rng.normal(size=32000), voices.data[0].samples], "s00").tolist() == [
        False,
        True,
    ]


def test_one_voice_under_two_labels_is_pointed_out(population):
    model = CosineVerifier(background=BACKGROUND).fit(*population([0, 1, 2, *range(100, 130)], 4))
    with pytest.warns(UserWarning, match=r"'p001' sounds.*'twin'|'twin' sounds.*'p001'"):
        enroll(model, population([1], 4)[0], "twin")


def test_a_fusion_refits_a_front_end_that_has_heard_everyone(rng):
    voices, y = rng.normal(size=(212, 40)), np.arange(12).repeat(6)
    X = voices[y] + 0.5 * rng.normal(size=(72, 40))
    member = make_pipeline(PCAReducer(11, whiten=True), CosineVerifier())
    leaky, fused = (model.fit(X, y) for model in (member, FusedVerifier([("only", member)])))
    leaked, accepted = (
        np.mean([verify(m, voices[12:], s) for s in range(12)]) for m in (leaky, fused)
    )
    assert accepted < leaked / 2
