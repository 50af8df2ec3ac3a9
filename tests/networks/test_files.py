"""Getting a network, from a hub that the tests serve and from the real one."""

import hashlib
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from spkrec import ONNXEmbedder

COMMIT = "1" * 40
FETCH = "from spkrec._networks.files import *; print(download(HubFile{}).stat().st_size)"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        file = Path(self.server.folder, self.path.split("/", 5)[-1])
        content = file.read_bytes() if file.is_file() else b""
        self.send_response(200 if content else 404)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def hub():
    """The address of a hub that serves the working directory."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder = Path.cwd()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def run(program, **variables):
    """The hub's client reads its settings when it is imported, so each run has a process."""
    settings = os.environ | {"HF_HOME": "cache", "NO_PROXY": "127.0.0.1", "SPKREC_MODELS": ""}
    command = [sys.executable, "-c", program]
    done = subprocess.run(
        command, env=settings | variables, capture_output=True, text=True, timeout=60, check=False
    )
    return done.stdout + done.stderr


def test_external_data_comes_along_and_then_needs_no_connection(hub, onnx_network):
    expected = onnx_network(5)(np.ones((3, 5), np.float32))
    Path("onnx").mkdir()
    settings = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    onnx.save(onnx.load("network.onnx"), "onnx/split.onnx", **settings)
    np.testing.assert_allclose(
        ONNXEmbedder("onnx/split.onnx").transform([np.ones((3, 5))])[0], expected, 1e-5
    )
    program = (
        "from spkrec import ONNXEmbedder\n"
        f"e = ONNXEmbedder('a/b', filename='onnx/split.onnx', revision='{COMMIT}')\n"
        "print(round(float(e.transform([[[1] * 5] * 3]).sum()), 4))"
    )
    for offline in ("0", "1"):
        assert str(round(float(expected.sum()), 4)) in run(
            program, HF_ENDPOINT=hub, HF_HUB_OFFLINE=offline, HF_HUB_ETAG_TIMEOUT="10"
        )


def test_a_hub_that_does_not_answer_is_told_with_the_way_out():
    program = (
        "from spkrec import compare, datasets, recipes\n"
        "compare(recipes.pretrained(), *datasets.make_speakers(1, 2).data)"
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        output = run(program, HF_ENDPOINT=f"http://127.0.0.1:{silent.getsockname()[1]}")
    assert "ConnectionError: The model hub did not give" in output
    assert ".onnx in a folder, and set the environment variable SPKREC_MODELS" in output


def test_a_real_download_its_hash_and_its_cache(shared):
    file = (
        "Xenova/all-MiniLM-L6-v2",
        "onnx/model_quantized.onnx",
        "751bff37182d3f1213fa05d7196b954e230abad9",
    )
    right = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
    assert f"has the SHA-256 {right}, not 00" in run(FETCH.format((*file, "00")))
    assert "22972370" in run(FETCH.format((*file, right)), HF_HUB_OFFLINE="1")


def test_an_old_runtime_and_a_broken_file_are_refused(onnx_network, monkeypatch):
    Path("broken.onnx").write_text("<html>")
    with pytest.raises(ValueError, match=r"broken\.onnx is not an ONNX model"):
        ONNXEmbedder("broken.onnx").transform([np.ones((3, 5))])
    onnx_network(5)
    monkeypatch.setattr(onnxruntime, "__version__", "1.28.1")
    with pytest.raises(ImportError, match=r"onnxruntime>=1\.29"):
        ONNXEmbedder("network.onnx").transform([np.ones((3, 5))])
