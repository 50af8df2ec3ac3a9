"""A step that has learned the enrolled voices must not make the threshold too low."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Normalizer, StandardScaler

from spkrec import (
    CMVN,
    NAP,
    CosineVerifier,
    Framewise,
    FusedVerifier,
    IVectorEmbedder,
    MFCCExtractor,
    PCAReducer,
    PLDAVerifier,
    SupervectorEmbedder,
    SVMVerifier,
    enroll,
    identify,
    load,
    recipes,
    remove_speaker,
    save,
    verify,
)
from spkrec._base.composition import final_step

VOICES = np.random.default_rng(0).normal(size=(412, 40))
Y = np.arange(12).repeat(6)
NOISE = 0.5 * np.random.default_rng(1).normal(size=(472, 40))
X, STRANGERS = VOICES[Y] + NOISE[:72], VOICES[12:] + NOISE[72:]


def false_accepts(model):
    return np.mean([verify(model, STRANGERS, speaker) for speaker in range(12)])


def fused(*steps):
    return FusedVerifier([("model", make_pipeline(*steps, CosineVerifier()))])


def test_these_voices_do_fool_a_verifier_that_cannot_refit():
    pca = FrozenEstimator(PCAReducer(11).fit(X))
    assert false_accepts(make_pipeline(pca, CosineVerifier()).fit(X, Y)) > 0.1


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(PCAReducer(11), CosineVerifier()),
        make_pipeline(make_pipeline(NAP(2), Framewise(PCA(11))), "passthrough", CosineVerifier()),
        make_pipeline(StandardScaler(), PCAReducer(11), FusedVerifier([("a", CosineVerifier())])),
        fused(PCA(11), Normalizer()),
        FusedVerifier([("inner", fused(PCA(11))), ("plain", CosineVerifier())]),
    ],
    ids=["own step", "nested steps", "before a fusion", "inside a fusion", "nested fusions"],
)
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_learned_steps_are_refitted_for_the_trials(model, output):
    with config_context(transform_output=output):
        save(model.fit(X, Y), "model")
        assert false_accepts(load("model")) < 0.02
        assert verify(model, VOICES[:12], range(12)).all()


@pytest.mark.parametrize(
    ("steps", "culprit"),
    [
        ([PCA(11)], "PCA"),
        ([LinearDiscriminantAnalysis(), NAP(1)], "LinearDiscriminantAnalysis"),
        ([PCAReducer(11), Normalizer()], "PCAReducer"),
        ([KernelPCA(11)], "KernelPCA"),
        ([make_union(PCAReducer(11))], "FeatureUnion"),
        ([make_column_transformer((PCA(11), list(range(40))))], "ColumnTransformer"),
    ],
)
def test_steps_that_cannot_be_refitted_are_refused_with_the_fix(steps, culprit):
    model = make_pipeline(*steps, CosineVerifier()).fit(X, Y)
    assert model.score(X, Y) > 0.95
    for decide in (lambda: verify(model, X, Y), lambda: identify(model, X)):
        with pytest.raises(ValueError, match=f"^{culprit} has learned.*FusedVerifier"):
            decide()
    assert verify(model.set_params(cosineverifier__threshold=0), X, Y).all()
    assert false_accepts(fused(*steps).fit(X, Y)) < 0.03


def test_a_cached_step_is_refused_and_never_trusted():
    def fit():
        return make_pipeline(PCAReducer(11), CosineVerifier(), memory="cache").fit(X, Y)

    assert false_accepts(fit()) < 0.02
    with pytest.raises(ValueError, match="memory="):
        verify(fit(), X, Y)


def test_steps_that_fit_no_voices_are_not_in_the_way(population):
    assert false_accepts(make_pipeline(StandardScaler(), CosineVerifier()).fit(X, Y)) < 0.04
    frames, y = population(range(12), 4)
    lda = Framewise(LinearDiscriminantAnalysis())
    assert verify(make_pipeline(lda, SVMVerifier(n_landmarks=64)).fit(frames, y), frames, y).any()
    with pytest.raises(ValueError, match="Framewise has learned"):
        verify(make_pipeline(lda, CosineVerifier()).fit(frames, y), frames, y)


def test_a_step_too_large_for_fewer_voices_leaves_no_threshold():
    model = make_pipeline(PCAReducer(36), CosineVerifier()).fit(X[::2], Y[::2])
    assert np.mean(model.predict(X) == Y) > 0.9
    with pytest.raises(ValueError, match=r"cannot be refitted.*n_components=36"):
        verify(model, X, Y)


def test_trials_that_were_never_run_are_not_taken_for_passed():
    given = make_pipeline(PCAReducer(11), CosineVerifier(threshold=0.5)).fit(X, Y)
    with pytest.raises(ValueError, match=r"fitted with threshold=.*Fit again"):
        verify(given.set_params(cosineverifier__threshold=None), X, Y)
    grown = enroll(
        make_pipeline(PCAReducer(9), CosineVerifier()).fit(X[:24], Y[:24]), X[24:], Y[24:]
    )
    with pytest.raises(ValueError, match=r"too few impostors: 4.*Fit again"):
        verify(grown, X, Y)


def test_the_refitted_trials_outlast_enrolment():
    model = make_pipeline(PCAReducer(11), CosineVerifier()).fit(X, Y)
    assert false_accepts(enroll(model, VOICES[:1], 0)) < 0.02


def with_newcomers(model, seed):
    """The model, fitted on 12 voices and then given 3 more; those 15 voices; and strangers."""
    rng, y = np.random.default_rng(seed), np.arange(15).repeat(6)
    voices = rng.normal(size=(415, 200))
    X = voices[y] + 0.5 * rng.normal(size=(90, 200))
    strangers = voices[15:] + 0.5 * rng.normal(size=(400, 200))
    return enroll(model.fit(X[:72], y[:72]), X[72:], y[72:]), voices[:15], strangers


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(NAP(30), CosineVerifier()),
        make_pipeline(NAP(30), CosineVerifier(background=range(3, 12))),
        fused(NAP(30)),
    ],
    ids=["alone", "with a background", "inside a fusion"],
)
def test_strangers_are_not_taken_for_speakers_who_were_enrolled_later(model):
    rates = []
    for seed in range(12):  # one gallery's rate scatters too much to judge
        model, voices, strangers = with_newcomers(model, seed)
        common = model.score_samples(strangers)[:, -3:] >= final_step(model).threshold_
        own = [verify(model, strangers, late) for late in (12, 13, 14)]
        named = identify(model, strangers, unknown=-1) >= 12
        rates.append([np.mean(accepted) for accepted in (common, own, named)])
        assert verify(model, voices[model.classes_], model.classes_).all()
    by_common_threshold, by_own_threshold, by_identify = np.mean(rates, axis=0)
    assert by_own_threshold < 0.015 < by_common_threshold
    assert by_identify < 0.01


def test_only_those_enrolled_later_have_a_higher_threshold():
    save(with_newcomers(make_pipeline(NAP(30), CosineVerifier()), 0)[0], "model")
    verifier = load("model")[-1]
    assert (verifier.speaker_thresholds() > verifier.threshold_).tolist() == [0] * 12 + [1] * 3
    assert verifier.set_params(threshold=-1).speaker_thresholds().tolist() == [-1] * 15


def test_a_speaker_who_is_removed_and_enrolled_again_is_not_remembered():
    model = make_pipeline(PCAReducer(11), CosineVerifier()).fit(X, Y)
    assert 0 not in remove_speaker(model, 0)[-1].fitted_speakers_
    assert 0 not in enroll(model, X[:6], 0)[-1].fitted_speakers_


def test_two_class_predict_is_safe_too(rng):
    impostors = rng.normal(size=(150, 400))
    target = rng.normal(size=400) + 0.3 * rng.normal(size=(30, 400))
    model = make_pipeline(PCAReducer(60, whiten=True), CosineVerifier())
    model.fit(np.vstack([impostors, target[:20]]), np.arange(170) >= 150)
    assert model.predict(rng.normal(size=(2000, 400))).mean() < 0.03
    assert model.predict(target[20:]).all()


@pytest.mark.parametrize(
    "embedder", [SupervectorEmbedder(32), IVectorEmbedder(50, n_gaussians=32)], ids=repr
)
def test_embedders_on_real_speech(speech, embedder):
    (X, y), (X_test, y_test) = speech("sentences/enrol"), speech("sentences/test")
    enrolled = np.unique(y)[::8]
    front_end = MFCCExtractor(frame_step=0.02, deltas=1), CMVN(), embedder
    model = make_pipeline(*front_end, CosineVerifier())
    model.fit(X[np.isin(y, enrolled)], y[np.isin(y, enrolled)])
    accepted = model.score_samples(X_test) >= model[-1].threshold_
    assert accepted[~np.isin(y_test, enrolled)].mean() < 0.02
    assert accepted[y_test[:, None] == enrolled].mean() > 0.4


def test_a_refit_that_collapses_gives_no_threshold(speech):
    """Two thirds of these speakers have fewer recordings than the i-vectors have dimensions."""
    X, y = speech("sentences/enrol")
    rows = np.isin(y, np.unique(y)[:8])
    front_end = (
        MFCCExtractor(frame_step=0.02, deltas=1),
        CMVN(),
        IVectorEmbedder(50, n_gaussians=32),
    )
    model = make_pipeline(*front_end, Framewise(LinearDiscriminantAnalysis()), PLDAVerifier())
    with pytest.raises(ValueError, match="more voices"):
        identify(model.fit(X[rows], y[rows]), X[:1])


def test_one_more_speaker_does_not_lock_the_others_out(speech):
    (X, y), (X_test, y_test) = speech("sentences/enrol"), speech("sentences/test")
    first, late = np.unique(y)[:8], np.unique(y)[8]
    model = recipes.recognizer().fit(X[np.isin(y, first)], y[np.isin(y, first)])
    enroll(model, X[y == late], late)
    tested = np.isin(y_test, first)
    assert np.mean(identify(model, X_test[tested]) == y_test[tested]) > 0.5
