import numpy as np
import pytest
from scipy.linalg import sqrtm

from spkrec import NAP


@pytest.mark.parametrize("n_features", [10, 200])
def test_removes_a_planted_channel(rng, n_features):
    y, channel = np.arange(20).repeat(4), np.linalg.qr(rng.normal(size=(n_features, 2)))[0].T
    X = rng.normal(size=(20, n_features))[y] + 30 * rng.normal(size=(80, 2)) @ channel
    assert abs(NAP(2).fit_transform(X, y) @ channel.T).max() < 1e-6


@pytest.mark.parametrize("n_features", [5, 60])
def test_ridge_is_within_class_covariance_normalisation(rng, n_features):
    X, y = rng.normal(size=(40, n_features)), np.arange(10).repeat(4) + 2
    deviations = X - X.reshape(10, 4, -1).mean(axis=1).repeat(4, axis=0)
    within = deviations.T @ deviations
    whitening = np.linalg.inv(sqrtm(within / (0.5 * within.diagonal().mean()) + np.eye(n_features)))
    np.testing.assert_allclose(
        NAP(99, ridge=0.5).fit_transform(X, y), (X - X.mean(0)) @ whitening, atol=1e-8
    )


def test_learns_from_the_background_alone(rng):
    X, y = rng.normal(size=(12, 8)), np.repeat(list("abc"), 4)
    expected = NAP(2).fit(X[:8], y[:8]).transform(X)
    np.testing.assert_allclose(NAP(2, background=["a", "b"]).fit_transform(X, y), expected)
    by_recording = NAP(2, background="x").fit(X, ["x"] * 8 + ["c"] * 4, origin=y).transform(X)
    np.testing.assert_allclose(by_recording, expected)
    with pytest.raises(ValueError, match="several recordings"):
        NAP().fit(X[:3], list("abc"))
