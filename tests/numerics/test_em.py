import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from spkrec._numerics.em import fit_mixture


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("n_frames", [1500, 40000])
def test_em_reaches_the_optimum_of_scikit_learn(full, n_frames, rng):
    centres = 1e4 + np.array([[0, 0], [6, 0], [0, 7]])
    x = (
        centres[rng.choice(3, n_frames, p=[0.2, 0.3, 0.5])] + rng.normal(size=(n_frames, 2))
    ).astype("f")
    ours, _ = fit_mixture(np.array_split(x, 7), 3, full=full, max_iter=50, tol=1e-6, seed=0)
    theirs = GaussianMixture(
        3, covariance_type="full" if full else "diag", tol=1e-6, random_state=0
    )
    theirs.fit(x.astype(float))
    for mine, reference in zip(
        ours, (theirs.weights_, theirs.means_, theirs.covariances_), strict=True
    ):
        np.testing.assert_allclose(
            mine[ours.weights.argsort()], reference[theirs.weights_.argsort()], atol=0.02
        )


def test_em_survives_identical_frames():
    mixture, _ = fit_mixture([np.ones((50, 2), np.float32)], 4, max_iter=5, tol=0, seed=0)
    np.testing.assert_allclose(mixture.means, 1)
    assert (mixture.covariances > 0).all()
