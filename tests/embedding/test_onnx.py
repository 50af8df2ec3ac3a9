import pickle
import sys

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from spkrec import CMVN, FilterbankExtractor, ONNXEmbedder


def test_onnx_with_wespeakers_interface(voices, onnx_network):
    network = onnx_network(80)
    X = [(audio.samples[: 8000 + 999 * i], 16000) for i, audio in enumerate(voices.data[:4])]
    pipeline = make_pipeline(
        FilterbankExtractor(), CMVN(variance=False), ONNXEmbedder("network.onnx")
    )
    vectors = pickle.loads(pickle.dumps(pipeline.fit(X))).transform(X)
    np.testing.assert_allclose(vectors, [network(x) for x in pipeline[:-1].transform(X)], atol=1e-5)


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
