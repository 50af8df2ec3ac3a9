import pickle
import sys

import huggingface_hub
import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.special import softmax
from scipy.stats import norm
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from spkrec import (
    CMVN,
    FilterbankExtractor,
    IVectorEmbedder,
    Mixture,
    ONNXEmbedder,
    SupervectorEmbedder,
    train_ubm,
)


def test_supervector_equals_naive_map_adaptation(frames):
    ubm = train_ubm(frames, 4)
    z = (frames[0][:, None] - ubm.means) / np.sqrt(ubm.covariances)
    logs = (norm.logpdf(z) - np.log(ubm.covariances) / 2).sum(axis=2) + np.log(ubm.weights)
    weights = softmax(logs, axis=1)[..., None]
    shifts = (weights * z).sum(axis=0) / (weights.sum(axis=0) + 3)
    embedder = clone(SupervectorEmbedder(relevance=3, ubm=ubm)).fit(frames[:1])
    expected = (np.sqrt(ubm.weights)[:, None] * shifts).ravel()
    np.testing.assert_allclose(embedder.transform(frames[:1])[0], expected, atol=1e-4)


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


def test_background_alone_trains_the_ubm(frames, voices):
    embedder = SupervectorEmbedder(4, background=["s00", "s01"]).fit(frames, voices.target)
    np.testing.assert_array_equal(embedder.ubm_.means, train_ubm(frames[:12], 4).means)


def test_unsuitable_ubms(frames):
    with pytest.raises(ValueError, match="fewer Gaussians"):
        train_ubm(frames[:1], 256)
    with pytest.raises(ValueError, match="same front end"):
        SupervectorEmbedder(ubm=train_ubm([frames[0][:, :3]], 2)).fit(frames)
    with pytest.raises(ValueError, match="train_ubm"):
        SupervectorEmbedder(ubm="ubm.npz").fit(frames)


def test_onnx_with_wespeakers_interface(voices, onnx_network):
    network = onnx_network(80)
    X = [(audio.samples[: 8000 + 999 * i], 16000) for i, audio in enumerate(voices.data[:4])]
    pipeline = make_pipeline(
        FilterbankExtractor(), CMVN(variance=False), ONNXEmbedder("network.onnx")
    )
    vectors = pickle.loads(pickle.dumps(pipeline.fit(X))).transform(X)
    np.testing.assert_allclose(vectors, [network(x) for x in pipeline[:-1].transform(X)], atol=1e-5)


def test_onnx_from_the_hub(frames, onnx_network, monkeypatch, tmp_path):
    network = onnx_network(13)
    files = {("someone/net", "net.onnx", "v1"): str(tmp_path / "network.onnx")}
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda a, b, revision: files[a, b, revision]
    )
    embedder = ONNXEmbedder("someone/net", filename="net.onnx", revision="v1")
    np.testing.assert_allclose(embedder.transform(frames[:1])[0], network(frames[0]), atol=1e-5)


def test_onnx_errors(frames, onnx_network, monkeypatch):
    onnx_network(80)
    onnx_network(13, "fitting.onnx")
    with pytest.raises(ValueError, match="front end that it was trained with"):
        ONNXEmbedder("network.onnx").fit(frames)
    with pytest.raises(ValueError, match="network failed"):
        ONNXEmbedder("fitting.onnx", output_name="absent").fit(frames)
    with pytest.raises(FileNotFoundError, match="filename="):
        ONNXEmbedder("someone/net").fit(frames)
    onnx_network(13, "unopened.onnx")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ImportError, match=r"\[onnx\]"):
        ONNXEmbedder("unopened.onnx").fit(frames)
