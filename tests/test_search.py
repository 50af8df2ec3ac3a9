"""The main job, inside stock scikit-learn."""

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline, make_pipeline

from spkrec import (
    CMVN,
    EnergyVAD,
    GMMSpeakerID,
    LPCCExtractor,
    MFCCExtractor,
    PCAReducer,
    SVMRFESelector,
    SVMVerifier,
    verify,
)
from spkrec.datasets import load_folder, load_manifest
from spkrec.metrics import neg_eer_scorer

GRID = {"svm__C": [0.1, 1], "pca__n_components": [2, 24]}


def paper_pipeline(memory=None):
    steps = [
        ("lpcc", LPCCExtractor()),
        ("vad", EnergyVAD()),
        ("cmvn", CMVN()),
        ("pca", PCAReducer()),
    ]
    return Pipeline([*steps, ("svm", SVMVerifier(n_landmarks=48))], memory=memory)


def test_processes_caches_and_the_default_score_agree(voice_folder):
    X, y = load_folder(voice_folder, return_X_y=True)
    plain, parallel, cached = (
        GridSearchCV(paper_pipeline(memory), GRID, cv=3, error_score="raise", **options).fit(X, y)
        for memory, options in (
            (None, {"scoring": neg_eer_scorer}),
            (None, {"scoring": neg_eer_scorer, "n_jobs": 2}),
            ("cache", {}),
        )
    )
    expected = plain.cv_results_["mean_test_score"]
    np.testing.assert_allclose(parallel.cv_results_["mean_test_score"], expected, atol=0.01)
    np.testing.assert_allclose(cached.cv_results_["mean_test_score"] - 1, expected)
    assert plain.best_params_["pca__n_components"] == 24
    assert verify(plain, X, y).mean() > 0.5


@pytest.mark.parametrize(("scoring", "perfect"), [(None, 1), (neg_eer_scorer, 0), ("roc_auc", 1)])
def test_two_class_search(voices, scoring, perfect):
    search = GridSearchCV(paper_pipeline(), GRID, scoring=scoring, cv=3, error_score="raise")
    search.fit(voices.data, (voices.target == "s00").astype(int))
    assert perfect - 0.2 < search.best_score_ <= perfect
    assert search.predict(voices.data[[0, -1]]).tolist() == [1, 0]


def test_grouped_by_chapter_on_real_speech(shared):
    chapters = load_manifest(shared / "speech/chapters/manifest.csv")
    used = np.isin(chapters.target, np.unique(chapters.target[chapters.split == "enrol"])[::2])
    search = GridSearchCV(
        paper_pipeline(), {"svm__C": [1]}, cv=GroupKFold(3), error_score="raise", refit=False
    )
    search.fit(chapters.data[used], chapters.target[used], groups=chapters.session[used])
    assert search.best_score_ > 0.8


def test_every_step_with_its_defaults_on_real_speech(speech):
    front_end = make_pipeline(MFCCExtractor(), EnergyVAD(), CMVN(), PCAReducer(), SVMRFESelector())
    (X, y), (X_test, y_test) = speech("chapters/enrol"), speech("chapters/test")
    X, y, X_test, y_test = X[:96], y[:96], *(x[np.isin(y_test, y[:96])] for x in (X_test, y_test))
    frames, tests = front_end.fit_transform(X, y), front_end.transform(X_test)
    for classifier in (GMMSpeakerID(), SVMVerifier()):
        assert np.mean(classifier.fit(frames, y).predict(tests) == y_test) > 0.7
