import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from spkrec import CosineVerifier, MFCCExtractor, enroll, recipes
from spkrec.channel import AddNoise, Augmented, TelephoneChannel


def test_augmented_training_helps_and_leaves_tests_alone(voices):
    X, y = voices.data, voices.target
    noisy = AddNoise(5, random_state=1).transform(X[1::2])
    model = Augmented(recipes.mfcc_gmm(), [AddNoise(5), TelephoneChannel()]).fit(X[::2], y[::2])
    assert (
        model.score(noisy, y[1::2])
        > recipes.mfcc_gmm().fit(X[::2], y[::2]).score(noisy, y[1::2]) + 0.2
    )
    np.testing.assert_array_equal(model.predict_proba(noisy), model.estimator_.predict_proba(noisy))
    assert enroll(model, X[:1], "new").estimator_[-1].n_frames_[0] == 3 * 74
    with pytest.raises(ValueError, match="must be a list"):
        Augmented(recipes.mfcc_gmm(), AddNoise()).fit(X, y)


def test_a_search_inside_never_tests_on_a_copy(voices, rng):
    X, y = voices.data, rng.permutation(voices.target)
    search = GridSearchCV(recipes.mfcc_gmm(), {"gmm__n_components": [16]}, cv=3)
    model = Augmented(search, [AddNoise(60)]).fit(X, y)
    assert model.estimator_.best_score_ < 0.45
    assert cross_val_score(Augmented(recipes.mfcc_gmm(), [AddNoise(60)]), X, y, cv=3).mean() < 0.45


def test_a_threshold_split_never_separates_copies(crowd, monkeypatch):
    pipeline = make_pipeline(MFCCExtractor(), CosineVerifier())
    model = Augmented(pipeline, [AddNoise(80)]).fit(crowd.X, crowd.y == "s00")
    seen, fit = [], CosineVerifier.fit
    monkeypatch.setattr(
        CosineVerifier,
        "fit",
        lambda self, X, y, origin=None: seen.append(X) or fit(self, X, y, origin),
    )
    assert model.threshold_ is not None
    folds = model.estimator_[-1].impostors_.kept
    assert len(folds) == 3
    for fold, X in zip(folds, seen, strict=True):
        trained = np.array([x.mean(axis=0) for x in X])
        assert min(abs(trained - x.mean(axis=0)).max(axis=1).min() for x in fold.background.X) > 0.5
