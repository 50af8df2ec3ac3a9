"""onnxruntime's sessions. They cannot be pickled, so each process keeps its own."""

import posixpath
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from spkrec._base.parameters import import_extra
from spkrec._networks.files import HubFile, download

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_OLDEST_RUNTIME = (1, 29)  # older ones pool the last segment of CAM++ wrongly


def _external_data(path: Path, source: HubFile) -> dict[str, bytes]:
    """The weights that a model keeps in other files of its repository."""
    graph = import_extra("onnx", "onnx", "Loading a network").load(path, load_external_data=False)
    entries = (entry for tensor in graph.graph.initializer for entry in tensor.external_data)
    folder = posixpath.dirname(source.filename)
    return {
        name: download(source._replace(filename=posixpath.join(folder, name))).read_bytes()
        for name in {entry.value for entry in entries if entry.key == "location"}
    }


@lru_cache(maxsize=4)
def _session(path: Path, version: tuple[int, ...], source: HubFile | None) -> "InferenceSession":
    runtime = import_extra("onnxruntime", "onnx", "Running a network")
    if tuple(map(int, runtime.__version__.split(".")[:2])) < _OLDEST_RUNTIME:
        raise ImportError(
            f"onnxruntime {runtime.__version__} computes some networks wrongly. Upgrade it: "
            'pip install "onnxruntime>=1.29".'
        )
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # n_jobs spreads the utterances over the cores
    options.enable_cpu_mem_arena = False  # it would keep the peak of the longest utterance
    # The hub's cache links each file from another folder, where onnxruntime does not follow.
    if files := _external_data(path, source) if source else {}:
        contents = list(files.values())
        options.add_external_initializers_from_files_in_memory(
            list(files), contents, list(map(len, contents))
        )
    try:
        return runtime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base class
        raise ValueError(f"{path} is not an ONNX model that runs. Replace it. {error}") from error


def open_session(path: Path, source: HubFile | None = None) -> "InferenceSession":
    """The session of the file as it is now. `source` is where it was downloaded from."""
    status = path.stat()
    return _session(path.absolute(), (status.st_mtime_ns, status.st_size, status.st_ino), source)
