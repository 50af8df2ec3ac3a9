"""onnxruntime's sessions. They cannot be pickled, so each process keeps its own."""

import posixpath
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from spkrec._base.parameters import check_option, import_extra
from spkrec._networks.files import HubFile, download

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_OLDEST_RUNTIME = (1, 29)  # older ones pool the last segment of CAM++ wrongly
_opening = threading.Lock()


class Setup(NamedTuple):
    providers: tuple[str, ...] = ("CPUExecutionProvider",)
    n_threads: int = 1  # n_jobs usually spreads the utterances over the cores instead
    rebuild: Callable[[Path], bytes] | None = None


_PLAIN = Setup()


def _external_data(path: Path, source: HubFile) -> dict[str, bytes]:
    """The weights that a model keeps in other files of its repository."""
    graph = import_extra("onnx", "onnx", "Loading a network").load(path, load_external_data=False)
    entries = (entry for tensor in graph.graph.initializer for entry in tensor.external_data)
    folder = posixpath.dirname(source.filename)
    return {
        name: download(source._replace(filename=posixpath.join(folder, name))).read_bytes()
        for name in {entry.value for entry in entries if entry.key == "location"}
    }


@lru_cache(maxsize=6)
def _session(
    path: Path, version: tuple[int, ...], source: HubFile | None, setup: Setup
) -> InferenceSession:
    runtime = import_extra("onnxruntime", "onnx", "Running a network")
    if tuple(map(int, runtime.__version__.split(".")[:2])) < _OLDEST_RUNTIME:
        raise ImportError(
            f"onnxruntime {runtime.__version__} computes some networks wrongly. Upgrade it: "
            'pip install "onnxruntime>=1.29".'
        )
    for provider in setup.providers:  # onnxruntime would only warn, and use the CPU
        check_option("A provider", provider, runtime.get_available_providers())
    options = runtime.SessionOptions()
    options.intra_op_num_threads = setup.n_threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_cpu_mem_arena = False  # it would keep the peak of the longest utterance
    # The hub's cache links each file from another folder, where onnxruntime does not follow.
    if files := _external_data(path, source) if source else {}:
        contents = list(files.values())
        options.add_external_initializers_from_files_in_memory(
            list(files), contents, list(map(len, contents))
        )
    try:
        model = setup.rebuild(path) if setup.rebuild else str(path)
        return runtime.InferenceSession(model, options, providers=list(setup.providers))
    except Exception as error:  # onnxruntime's errors share no narrower base class
        raise ValueError(f"{path} is not an ONNX model that runs. Replace it. {error}") from error


def open_session(
    path: Path, source: HubFile | None = None, setup: Setup = _PLAIN
) -> InferenceSession:
    """The session of the file as it is now. `source` is where it was downloaded from."""
    status = path.stat()
    version = status.st_mtime_ns, status.st_size, status.st_ino
    with _opening:  # or each thread would open its own
        return _session(path.absolute(), version, source, setup)
