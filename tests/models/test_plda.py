import numpy as np
import pytest
from scipy.stats import multivariate_normal

from spkrec import PLDAVerifier


def test_plda_recovers_a_known_model_and_scores_by_it(rng):
    between, within = (root @ root.T / 6 for root in rng.normal(size=(2, 3, 6)))
    y = np.arange(3000).repeat(rng.integers(1, 6, 3000))
    X = (
        5
        + rng.multivariate_normal([0] * 3, between, 3000)[y]
        + rng.multivariate_normal([0] * 3, within, len(y))
    )
    model = PLDAVerifier(length_norm=False, background=range(2, 3000), threshold=0).fit(X, y)
    back = np.linalg.inv(model.whitening_)
    B, W = back @ model.between_covariance_ @ back.T, back @ model.within_covariance_ @ back.T
    np.testing.assert_allclose([B, W], [between, within], atol=0.08)

    def joint(*rows):
        covariance = np.kron(np.ones((len(rows),) * 2), B) + np.kron(np.eye(len(rows)), W)
        return multivariate_normal(cov=covariance).logpdf(np.ravel(rows - model.mean_))

    expected = [joint(*X[y == 0], x) - joint(*X[y == 0]) - joint(x) for x in X[:9]]
    np.testing.assert_allclose(model.score_samples(X[:9])[:, 0], expected, atol=1e-8)


def test_labels_that_show_no_voice_twice_are_told(rng):
    with pytest.warns(UserWarning, match="Label them by speaker"):
        PLDAVerifier(background="others").fit(rng.normal(size=(30, 4)), ["others"] * 30)
