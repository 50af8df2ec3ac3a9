import tracemalloc

import numpy as np
import pytest
from sklearn.decomposition import PCA

from spkrec import CMVN, PCAReducer, SVMVerifier


@pytest.mark.parametrize("n_components", [None, 4, 0.9])
@pytest.mark.parametrize("whiten", [False, True])
def test_equals_scikit_learn(frames, n_components, whiten):
    reference = PCA(n_components, whiten=whiten, svd_solver="full").fit(
        np.concatenate(frames, dtype=float)
    )
    ours = PCAReducer(n_components, whiten=whiten).fit(frames)
    np.testing.assert_allclose(
        ours.explained_variance_ratio_, reference.explained_variance_ratio_, atol=1e-6
    )
    np.testing.assert_allclose(ours.transform(frames)[3], reference.transform(frames[3]), atol=1e-3)


def test_wide_vectors(rng):
    X = rng.normal(size=(10, 300))
    np.testing.assert_allclose(PCAReducer(5).fit_transform(X), PCA(5).fit_transform(X), atol=1e-8)


def test_whitening_leaves_empty_directions_empty(rng):
    x = rng.normal(size=(500, 1))
    (result,) = PCAReducer(whiten=True).fit_transform([np.hstack([x, x, 0 * x + 3])])
    np.testing.assert_allclose(result.std(axis=0), [1, 0, 0], atol=0.01)


def test_frames_are_not_stacked(rng):
    X = [rng.normal(size=(1000, 20)).astype(np.float32)] * 200
    tracemalloc.start()
    PCAReducer().fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * X[0].nbytes


def test_fisher_order(rng):
    X = [rng.normal([0, mean], [10, 1], (2000, 2)) for mean in (-1, 1)]
    reducer = PCAReducer(1, order_by="fisher").fit(X, ["a", "b"])
    assert abs(reducer.components_[0, 1]) > 0.99
    assert reducer.fisher_ratio_[0] == pytest.approx(1, abs=0.1)
    with pytest.raises(ValueError, match="CMVN after"):
        reducer.fit(CMVN().transform(X), ["a", "b"])


def test_too_many_components(frames):
    with pytest.raises(ValueError, match="n_components=14 is more than the 13"):
        PCAReducer(14).fit(frames)


@pytest.mark.parametrize("solver", ["exact", "nystroem"])
def test_full_rank_pca_cannot_change_an_rbf_svm_but_whitening_can(frames, voices, solver):
    X, y = CMVN().transform(frames[:18]), voices.target[:18]
    svm = SVMVerifier(gamma=0.1, solver=solver, n_landmarks=200)
    plain, rotated, whitened = (
        svm.fit(Z, y).score_samples(Z)
        for Z in (X, PCAReducer().fit_transform(X), PCAReducer(whiten=True).fit_transform(X))
    )
    np.testing.assert_allclose(rotated, plain, atol=2e-3)
    assert abs(whitened - plain).max() > 0.03
