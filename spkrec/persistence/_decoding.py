"""JSON and arrays to plain data, and plain data to objects of known classes only."""

import zipfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import numpy as np
from sklearn import config_context

from spkrec._base.items import AudioFile, make_frames, object_array
from spkrec.persistence._classes import conforms, known, parameters_of, state_of
from spkrec.persistence._node import Node

_CHUNK_BYTES = 2**20


def _plain_dtype(name: str) -> np.dtype:
    if (dtype := np.dtype(name)).kind not in "biufU":
        raise ValueError(f"arrays of type {name} are not allowed")
    return dtype


def _random_state(state: tuple) -> np.random.RandomState:
    generator = np.random.RandomState()
    generator.set_state(state)
    return generator


def _require_known(name: str) -> Callable:
    if (thing := known(name)) is None:
        raise ValueError(f"it refers to {name!r}, which is not a known class")
    return thing


_TYPES: dict[str, Callable] = {
    "dict": dict,
    "estimator": lambda content: Node(*content),
    "float": float,
    "frames": lambda content: make_frames(*content[:3]),
    "frozenset": frozenset,
    "function": _require_known,
    "objects": object_array,
    "path": Path,
    "range": lambda content: range(*content),
    "scalar": lambda content: _plain_dtype(content[0]).type(content[1]),
    "set": set,
    "table": lambda x: import_module("pandas").DataFrame(x[0], columns=x[1]),
    "tuple": tuple,
    "AudioFile": lambda content: AudioFile.at(*content),
    "RandomState": _random_state,
}


class Reader:
    def __init__(self, archive: zipfile.ZipFile, more_types: dict[str, Callable]) -> None:
        self._archive, self._types = archive, more_types | _TYPES
        self._arrays: dict[int, np.ndarray] = {}

    def read(self, node: dict[str, Any]) -> object:
        """A hook for `json.loads`, which has already read what the node contains."""
        ((kind, content),) = node.items()
        return self._array(*content) if kind == "array" else self._types[kind](content)

    def _array(
        self, index: int, dtype: str, shape: list[int], order: Literal["C", "F"]
    ) -> np.ndarray:
        if index not in self._arrays:
            entry = self._archive.getinfo(f"arrays/{index:d}")
            buffer = np.empty(entry.file_size, dtype=np.uint8)
            with self._archive.open(entry) as file:
                for start in range(0, len(buffer), _CHUNK_BYTES):
                    chunk = np.frombuffer(file.read(_CHUNK_BYTES), np.uint8)
                    buffer[start : start + _CHUNK_BYTES] = chunk
            self._arrays[index] = buffer.view(_plain_dtype(dtype)).reshape(shape, order=order)
        return self._arrays[index]


def build(value: Any) -> Any:
    """The same data with an object in place of each node."""
    if isinstance(value, Node):
        return _object(value.name, build(value.parameters), build(value.state))
    if type(value) is dict:
        return {key: build(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(build, value))
    if isinstance(value, np.ndarray) and value.dtype == object:
        return object_array(list(map(build, value)))
    return value


def _check(name: str, values: dict[str, object], hints: dict[str, object]) -> None:
    for key, value in values.items():
        if key not in hints:
            raise ValueError(f"{name} has no {key}")
        if not conforms(value, hints[key]):
            raise ValueError(f"{name}'s {key} cannot be of type {type(value).__name__}")


def _object(name: str, parameters: dict[str, object], state: dict[str, object]) -> object:
    if not isinstance(kind := _require_known(name), type):
        raise ValueError(f"{name!r} is not a class")
    if name.startswith("sklearn."):  # its settings come and go between its releases
        parameters = {key: x for key, x in parameters.items() if key in parameters_of(kind)}
    (hints, optional), output = state_of(kind), state.pop("output", None)
    requests: Any = state.pop("requests", {})
    _check(name, parameters, parameters_of(kind))
    _check(name, state, hints)
    if state and (missing := hints.keys() - optional - state.keys()):
        raise ValueError(f"{name} lacks {min(missing)}")
    made = kind(**parameters)
    if output is not None:
        made.set_output(transform=output)
    with config_context(enable_metadata_routing=True):
        for method, aliases in requests.items():
            getattr(made, f"set_{method}_request")(**aliases)
    if state:
        vars(made).update(state)
        _derive_state(made)
    return made


def _derive_state(estimator: Any) -> None:
    if hasattr(type(estimator), "derive_state"):
        estimator.derive_state()
    elif type(estimator).__name__ == "LinearDiscriminantAnalysis":
        # Its `transform` reads these two, and scikit-learn offers no public way to set them.
        most = min(len(estimator.classes_) - 1, estimator.n_features_in_)
        estimator._max_components = estimator._n_features_out = estimator.n_components or most
