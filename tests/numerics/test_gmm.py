import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from spkrec._numerics.gmm import Mixture, centre_of, densities, mean_log_likelihoods
from tests.numerics.helpers import LENGTHS, utterances


@given(LENGTHS, st.booleans(), st.sampled_from([1, 1e4]))
def test_log_likelihoods_equal_scipy(lengths, full, distance):
    rng, items = np.random.default_rng(0), utterances(lengths)
    means, roots = rng.normal(size=(2, 4, 3)), rng.normal(size=(2, 4, 3, 6))
    means[1] *= distance
    covariances = roots @ roots.mT if full else (roots**2).sum(-1)
    mixtures = Mixture(rng.dirichlet(np.ones(4), 2), means, covariances)
    expected = [
        [
            np.logaddexp.reduce(
                [
                    np.log(w) + multivariate_normal(m, c).logpdf(x)
                    for w, m, c in zip(*one, strict=True)
                ]
            ).mean()
            for one in zip(*mixtures, strict=True)
        ]
        for x in items
    ]
    prepared = densities(mixtures, centre_of(mixtures), np.dtype(np.float32))
    np.testing.assert_allclose(mean_log_likelihoods(items, prepared), expected, rtol=1e-4)
