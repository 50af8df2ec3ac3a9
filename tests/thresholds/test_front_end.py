"""A step that has learned the enrolled voices must not make the threshold too low."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

from spkrec import (
    CMVN,
    NAP,
    CosineVerifier,
    Framewise,
    FusedVerifier,
    GMMUBMVerifier,
    IVectorEmbedder,
    MFCCExtractor,
    PCAReducer,
    PLDAVerifier,
    SupervectorEmbedder,
    SVMRFESelector,
    SVMVerifier,
    TunedThresholdVerifierCV,
    enroll,
    identify,
    load,
    load_audio,
    remove_speaker,
    save,
    verify,
)
from tests.models.helpers import small_recognizer

VOICES = np.random.default_rng(0).normal(size=(412, 40))
Y = np.arange(12).repeat(6)
NOISE = 0.5 * np.random.default_rng(1).normal(size=(472, 40))
X, STRANGERS = VOICES[Y] + NOISE[:72], VOICES[12:] + NOISE[72:]


def false_accepts(model):
    return np.mean([verify(model, STRANGERS, speaker) for speaker in range(12)])


def tuned(*steps, **settings):
    return TunedThresholdVerifierCV(make_pipeline(*steps, CosineVerifier()), **settings)


def fused(*steps):
    return FusedVerifier([("model", make_pipeline(*steps, CosineVerifier()))])


class OwnPCA(PCA):
    pass


class OwnScaler(StandardScaler):
    pass


class Duck:
    def fit(self, X, y=None):
        self.mean_ = np.mean(X, axis=0)
        return self

    def transform(self, X):
        return X - self.mean_


def test_these_voices_do_fool_a_verifier_that_cannot_refit():
    pca = FrozenEstimator(PCAReducer(11).fit(X))
    assert false_accepts(make_pipeline(pca, CosineVerifier()).fit(X, Y)) > 0.1


@pytest.mark.parametrize(
    "model",
    [
        tuned(PCAReducer(11)),
        tuned(PCA(11), Normalizer(), cv=GroupKFold(4)),
        tuned(make_pipeline(NAP(2), Framewise(PCA(11))), "passthrough"),
        make_pipeline(Normalizer(), tuned(PCAReducer(11))),
        fused(PCA(11), Normalizer()),
        FusedVerifier([("inner", fused(PCA(11))), ("plain", CosineVerifier())]),
        FusedVerifier([("inner", tuned(PCA(11))), ("plain", CosineVerifier())]),
    ],
    ids=["own", "splitter", "nested", "last", "fused", "nested fusions", "fused wrapper"],
)
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_learned_steps_are_refitted_for_the_trials(model, output):
    with config_context(transform_output=output):
        save(model.fit(X, Y), "model")
        assert false_accepts(load("model")) < 0.025
        assert verify(model, VOICES[:12], range(12)).all()


@pytest.mark.parametrize(
    ("steps", "culprit"),
    [
        ([PCA(11)], "PCA"),
        ([OwnPCA(11)], "OwnPCA"),
        ([OwnScaler()], "OwnScaler"),
        ([Duck()], "Duck"),
        ([LinearDiscriminantAnalysis(), NAP(1)], "LinearDiscriminantAnalysis"),
        ([PCAReducer(11), Normalizer()], "PCAReducer"),
        ([NAP(2, background=range(6))], "NAP"),
        ([KernelPCA(11)], "KernelPCA"),
        ([make_union(PCAReducer(11))], "FeatureUnion"),
        ([make_column_transformer((PCA(11), list(range(40))))], "ColumnTransformer"),
    ],
)
def test_any_other_step_is_refused_with_the_fix(steps, culprit):
    model = make_pipeline(*steps, CosineVerifier()).fit(X, Y)
    assert model.score(X, Y) > 0.95
    for task in (
        lambda: verify(model, X, Y),
        lambda: identify(model, X),
        lambda: enroll(model, X[:1], 0),
    ):
        with pytest.raises(
            ValueError, match=f"^{culprit} may have learned.*TunedThresholdVerifierCV"
        ):
            task()
    assert verify(model.set_params(cosineverifier__threshold=0), X, Y).all()
    if culprit != "Duck":  # which cannot be cloned
        assert false_accepts(tuned(*steps).fit(X, Y)) < 0.03


def test_neither_a_cache_nor_a_copy_changes_a_fit():
    model = tuned(PCAReducer(11)).set_params(estimator__memory="cache")
    assert clone(model).fit(X, Y).threshold_ == clone(model).fit(X, Y).threshold_
    for _ in range(2):
        with pytest.raises(ValueError, match="TunedThresholdVerifierCV"):
            verify(clone(model.estimator).fit(X, Y), X, Y)
    Z = PCAReducer(11).fit_transform(X)
    assert CosineVerifier().fit(Z, Y).threshold_ == CosineVerifier().fit(Z.copy(), Y).threshold_


def test_steps_that_fit_no_voices_are_not_in_the_way(population):
    for step in (StandardScaler(), Normalizer(), FunctionTransformer(np.tanh)):
        assert false_accepts(make_pipeline(step, CosineVerifier()).fit(X, Y)) < 0.025
    frames, y = population(range(12), 4)
    lda, svm = Framewise(LinearDiscriminantAnalysis()), SVMVerifier(n_landmarks=64)
    for steps in ([lda], [PCAReducer(), SVMRFESelector(6)]):
        assert verify(make_pipeline(*steps, svm).fit(frames, y), frames, y).any()
    with pytest.raises(ValueError, match="Framewise may have learned"):
        verify(make_pipeline(lda, CosineVerifier()).fit(frames, y), frames, y)


def test_a_table_keeps_its_column_names():
    table = pd.DataFrame(X).add_prefix("e")
    model = tuned(make_column_transformer((PCA(11), list(table.columns)))).fit(table[:66], Y[:66])
    assert verify(enroll(model, table[66:], 11), table, Y).mean() > 0.8
    with pytest.warns(UserWarning, match="feature names"):
        assert 11 in enroll(tuned(PCA(11)).fit(table[:66], Y[:66]), X[66:], 11).classes_
    save(tuned(PCA(11)).fit(table, Y), "model")
    assert remove_speaker(load("model"), 0).feature_names_in_[0] == "e0"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (tuned(PCAReducer(36)), r"without some speakers failed.*n_components=36"),
        (
            FusedVerifier([("a", CosineVerifier()), ("b", GMMUBMVerifier(30))]),
            r"without some speakers failed.*30 Gaussians",
        ),
    ],
    ids=["a large step", "a later member"],
)
def test_trials_that_cannot_run_leave_no_threshold(model, message):
    assert np.mean(model.fit(X[::2], Y[::2]).predict(X) == Y) > 0.9
    assert model.threshold_ is None
    with pytest.raises(ValueError, match=message):
        verify(model, X, Y)


def test_a_frozen_model_cannot_be_tuned():
    frozen = FrozenEstimator(make_pipeline(PCA(11), CosineVerifier()).fit(X, Y))
    with pytest.raises(ValueError, match="must end in a verifier"):
        TunedThresholdVerifierCV(frozen).fit(X, Y)


@pytest.mark.parametrize("setting", [{"false_accept_rate": 0.001}, {"threshold": 0.9}], ids=str)
def test_a_decision_inside_is_not_ignored(setting):
    with pytest.raises(ValueError, match="on the TunedThresholdVerifierCV"):
        TunedThresholdVerifierCV(CosineVerifier(**setting)).fit(X, Y)


def test_waiting_folds_use_the_settings_of_the_fit():
    model = tuned(PCA(11), cv=np.int64(3)).fit(X, Y).set_params(estimator__pca__n_components=3)
    assert model.threshold_ == tuned(PCA(11)).fit(X, Y).threshold_


@pytest.mark.parametrize("wrap", [tuned, fused])
def test_changes_equal_a_new_fit(wrap):
    model = remove_speaker(enroll(wrap(NAP(5), PCA(11)).fit(X[:54], Y[:54]), X[54:], Y[54:]), 0)
    expected = wrap(NAP(5), PCA(11)).fit(X[6:], Y[6:])
    np.testing.assert_allclose(model.score_samples(X), expected.score_samples(X), atol=1e-8)
    assert model.identify_threshold_ == pytest.approx(expected.identify_threshold_)


@pytest.mark.parametrize("cv", [3, GroupKFold(15)], ids=repr)
def test_two_class_predict_is_safe_too(rng, cv):
    impostors = rng.normal(size=(150, 400))
    target = rng.normal(size=400) + 0.3 * rng.normal(size=(30, 400))
    model = tuned(PCAReducer(60, whiten=True), cv=cv)
    model.fit(np.vstack([impostors, target[:20]]), np.arange(170) >= 150)
    assert model.predict(rng.normal(size=(2000, 400))).mean() < 0.03
    assert model.predict(target[20:]).all()


@pytest.mark.parametrize(
    "embedder", [SupervectorEmbedder(32), IVectorEmbedder(50, n_gaussians=32)], ids=repr
)
def test_embedders_on_real_speech(speech, embedder):
    (X, y), (X_test, y_test) = speech("sentences/enrol"), speech("sentences/test")
    enrolled = np.unique(y)[::8]
    model = make_pipeline(MFCCExtractor(frame_step=0.02, deltas=1), CMVN(), tuned(embedder))
    model.fit(X[np.isin(y, enrolled)], y[np.isin(y, enrolled)])
    accepted = model.score_samples(X_test) >= model[-1].threshold_
    assert accepted[~np.isin(y_test, enrolled)].mean() < 0.02
    assert accepted[y_test[:, None] == enrolled].mean() > 0.4


def test_a_refit_that_collapses_gives_no_threshold(speech):
    """Two thirds of these speakers have fewer recordings than the i-vectors have dimensions."""
    X, y = speech("sentences/enrol")
    rows = np.isin(y, np.unique(y)[:8])
    steps = MFCCExtractor(frame_step=0.02, deltas=1), CMVN(), IVectorEmbedder(50, n_gaussians=32)
    model = make_pipeline(*steps, LinearDiscriminantAnalysis(), PLDAVerifier())
    with pytest.raises(ValueError, match=r"collapse.*more voices"):
        identify(TunedThresholdVerifierCV(model).fit(X[rows], y[rows]), X[:1])


def test_a_newcomer_does_not_take_over_the_recognizer(speech):
    (X, y), (X_test, y_test) = speech("sentences/enrol"), speech("sentences/test")
    first, late = np.isin(y, np.unique(y)[:3]), y == np.unique(y)[3]
    save(small_recognizer().fit(X[first], y[first]), "model")
    assert Path("model").stat().st_size < 3 * sum(4 * len(load_audio(x).samples) for x in X[first])
    grown = enroll(load("model"), X[late], y[late])
    expected = small_recognizer().fit(X[first | late], y[first | late])
    tests = X_test[np.isin(y_test, np.unique(y)[:8])]
    np.testing.assert_allclose(grown.score_samples(tests), expected.score_samples(tests), atol=1e-3)
