"""spkrec's estimators inside scikit-learn's meta-estimators and joblib's backends."""

import numpy as np
import pytest
from joblib import parallel_config
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline, make_union

from spkrec import (
    CalibratedVerifier,
    CosineVerifier,
    EnergyVAD,
    GMMSpeakerID,
    LPCCExtractor,
    MFCCExtractor,
    SVMVerifier,
    load,
    save,
    train_ubm,
)
from spkrec._numerics import linear_svm

RECODERS = {
    "voting": lambda model, X, y: VotingClassifier([("a", model)]).fit(X, y),
    "workers": lambda model, X, y: VotingClassifier([("a", model)], n_jobs=2).fit(X, y),
    "stacking": lambda model, X, y: StackingClassifier([("a", model)], cv=2).fit(X, y),
    "predict": lambda model, X, y: cross_val_predict(model, X, y, cv=2, method="decision_function"),
    "calibrated": lambda model, X, y: CalibratedClassifierCV(model, cv=2, ensemble=False).fit(X, y),
}


@pytest.mark.parametrize("run", RECODERS.values(), ids=RECODERS)
def test_renumbered_labels_never_name_other_impostors(vectors, run):
    X, y = vectors
    with parallel_config("threading"):
        with pytest.raises(ValueError, match="renumbered y"):
            run(CosineVerifier(background=range(1, 7)), X, y + 1)
        with pytest.raises(ValueError, match="renumbered y"):
            run(CosineVerifier(), X[:12], np.repeat(["ann", "bob"], 6))


def test_labels_that_keep_their_meaning_pass(vectors):
    X, y = vectors
    for model, labels in [
        (CosineVerifier(), np.char.add("s", y.astype(str))),
        (CosineVerifier(), y == 0),
        (CosineVerifier(background=range(1, 7)), y),
    ]:
        voted = RECODERS["voting"](model, X, labels).predict(X)
        np.testing.assert_array_equal(voted, model.fit(X, labels).predict(X))


def test_routing_requests_survive_saving(vectors):
    with config_context(enable_metadata_routing=True):
        model = CalibratedVerifier(CosineVerifier()).set_fit_request(groups="session")
        save(make_pipeline(model).fit(*vectors, session=np.arange(240) % 3), "model")
    assert load("model")[-1].get_metadata_routing().fit.requests["groups"] == "session"


def test_the_multiprocessing_backend(voices):
    with parallel_config("multiprocessing"):
        frames = MFCCExtractor(n_jobs=2).transform(voices.data[:3])
    np.testing.assert_array_equal(frames, MFCCExtractor().transform(voices.data[:3]))


@pytest.mark.parametrize("shorter", [0, 3000])
def test_a_union_of_extractors_joins_columns(voices, shorter):
    X = [voices.data[0], (voices.data[1].samples[shorter:], 16000)]
    parts = MFCCExtractor(13, deltas=0), LPCCExtractor(frame_length=0.025, frame_step=0.01)
    joined = make_pipeline(make_union(*parts), EnergyVAD()).fit_transform(X)
    alone = [make_pipeline(part, EnergyVAD()).fit_transform(X) for part in parts]
    for found, *expected in zip(joined, *alone, strict=True):
        np.testing.assert_array_equal(found, np.hstack(expected))
    with pytest.raises(ValueError, match="same frame_length and frame_step"):
        make_union(MFCCExtractor(), MFCCExtractor(frame_step=0.02)).fit_transform(X)


@pytest.mark.parametrize("n_features", [1, 2, 6, 20])
@pytest.mark.parametrize("seed", range(3))
def test_a_background_model_separates_distant_clusters(rng, n_features, seed):
    frames = rng.normal(0, 0.3, (1000, n_features))
    frames[500:, 0] += 10
    means = train_ubm([frames], 2, random_state=seed).means
    np.testing.assert_allclose(np.sort(means[:, 0]), [0, 10], atol=0.1)


def test_solvers_that_stop_early_warn(frames, voices, monkeypatch):
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        GMMSpeakerID(max_iter=2).fit(frames, voices.target)
    monkeypatch.setattr(linear_svm, "_MAX_EVALUATIONS", 1)
    with pytest.warns(ConvergenceWarning, match="Lower C"):
        SVMVerifier(n_landmarks=50).fit(frames, voices.target)


def test_numpy_still_takes_a_list_of_frames(voices):
    same = MFCCExtractor().transform(voices.data[:2])
    ragged = MFCCExtractor().transform([voices.data[0], (voices.data[1].samples[3000:], 16000)])
    assert np.shape(same) == (2, *same[0].shape)
    assert len(np.concatenate(ragged)) == sum(map(len, ragged))
    assert len(np.concatenate([ragged, ragged])) == 4
