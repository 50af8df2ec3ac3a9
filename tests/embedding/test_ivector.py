import numpy as np
from scipy.linalg import subspace_angles

from spkrec import IVectorEmbedder, Mixture


def test_ivectors_recover_a_known_model(rng):
    ubm = Mixture(np.full(4, 0.25), 30 * rng.normal(size=(4, 5)), np.ones((4, 5)))
    loadings, factors = rng.normal(size=(4, 5, 3)) / 2, rng.normal(size=(400, 3))
    X = [
        (ubm.means + loadings @ w)[rng.integers(4, size=200)] + rng.normal(size=(200, 5))
        for w in factors
    ]
    embedder = IVectorEmbedder(3, ubm=ubm).fit(X)
    learned, true = embedder.loadings_.reshape(20, 3), loadings.reshape(20, 3)
    assert subspace_angles(learned, true).max() < 0.03
    np.testing.assert_allclose(learned @ learned.T, true @ np.cov(factors.T) @ true.T, atol=0.06)
    assert (
        np.corrcoef((embedder.transform(X) @ learned.T).ravel(), (factors @ true.T).ravel())[0, 1]
        > 0.99
    )
