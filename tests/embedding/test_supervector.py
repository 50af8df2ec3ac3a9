import numpy as np
from scipy.special import softmax
from scipy.stats import norm
from sklearn.base import clone

from spkrec import SupervectorEmbedder, train_ubm


def test_supervector_equals_naive_map_adaptation(frames):
    ubm = train_ubm(frames, 4)
    z = (frames[0][:, None] - ubm.means) / np.sqrt(ubm.covariances)
    logs = (norm.logpdf(z) - np.log(ubm.covariances) / 2).sum(axis=2) + np.log(ubm.weights)
    weights = softmax(logs, axis=1)[..., None]
    shifts = (weights * z).sum(axis=0) / (weights.sum(axis=0) + 3)
    embedder = clone(SupervectorEmbedder(relevance=3, ubm=ubm)).fit(frames[:1])
    expected = (np.sqrt(ubm.weights)[:, None] * shifts).ravel()
    np.testing.assert_allclose(embedder.transform(frames[:1])[0], expected, atol=1e-4)
