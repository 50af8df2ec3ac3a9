import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from spkrec import GMMUBMVerifier, train_ubm


def test_gmm_ubm_equals_naive_likelihood_ratios(frames, voices):
    ubm = train_ubm(frames, 16)

    def logs(x, means):
        return norm.logpdf(x[:, None], means, np.sqrt(ubm.covariances)).sum(axis=2) + np.log(
            ubm.weights
        )

    own = np.concatenate(frames[:6])
    posteriors = softmax(logs(own, ubm.means), axis=1)
    adapted = (posteriors.T @ own + 16 * ubm.means) / (posteriors.sum(axis=0)[:, None] + 16)
    expected = [
        np.mean(logsumexp(logs(x, adapted), 1) - logsumexp(logs(x, ubm.means), 1)) for x in frames
    ]
    for n_top, tolerance in ((16, 1e-4), (5, 0.03)):
        model = GMMUBMVerifier(ubm=ubm, n_top=n_top).fit(frames, voices.target)
        np.testing.assert_allclose(model.score_samples(frames)[:, 0], expected, atol=tolerance)


def test_a_ubm_is_reused_under_a_search_and_for_one_speaker(frames, voices):
    ubm = train_ubm(frames[:5], 4)
    search = GridSearchCV(GMMUBMVerifier(ubm=ubm), {"relevance": [4, 16]}, cv=2).fit(
        frames, voices.target
    )
    np.testing.assert_array_equal(search.best_estimator_.ubm_.means, ubm.means)
    alone = clone(search.best_estimator_).fit(frames[:6], voices.target[:6])
    np.testing.assert_allclose(
        alone.score_samples(frames)[:, 0], search.score_samples(frames)[:, 0], atol=1e-5
    )
