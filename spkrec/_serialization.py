"""Estimators to JSON and arrays, and back, building only known classes."""

import math
import zipfile
from functools import cache
from importlib import import_module
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from spkrec import audio, channel, embedding, features, metrics, models, reduction
from spkrec._base.composition import is_search
from spkrec._base.items import Audio, AudioFile, Frames, make_frames, object_array
from spkrec._numerics.gmm import Mixture
from spkrec.models._classifier import Verifier

_CHUNK_BYTES = 2**24
# The parts of scikit-learn whose whole state is plain data.
_SKLEARN = {
    "decomposition": ["FactorAnalysis", "FastICA", "PCA", "TruncatedSVD"],
    "discriminant_analysis": ["LinearDiscriminantAnalysis"],
    "feature_selection": [
        "SelectKBest",
        "SelectPercentile",
        "VarianceThreshold",
        "f_classif",
        "mutual_info_classif",
    ],
    "frozen": ["FrozenEstimator"],
    "model_selection": [
        "GridSearchCV",
        "GroupKFold",
        "KFold",
        "LeaveOneGroupOut",
        "StratifiedGroupKFold",
        "StratifiedKFold",
        "StratifiedShuffleSplit",
        "ShuffleSplit",
        "GroupShuffleSplit",
    ],
    "pipeline": ["Pipeline"],
    "preprocessing": ["MinMaxScaler", "Normalizer", "RobustScaler", "StandardScaler"],
}
_REBUILT_FROM_PARAMETERS = ("spkrec.", "sklearn.Pipeline", "sklearn.GridSearchCV", "sklearn.Frozen")
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_RECORDS: dict[str, Any] = {"Audio": Audio, "Mixture": Mixture}


@cache
def _known(name: str) -> Any:
    """The class or function of this public name, or None if a file may not refer to it."""
    package, _, short = name.partition(".")
    if package == "sklearn":
        for module, names in _SKLEARN.items():
            if short in names:
                return getattr(import_module(f"sklearn.{module}"), short)
    elif package == "spkrec":
        for part in (audio, channel, embedding, features, metrics, models, reduction):
            if short in part.__all__ and (
                hasattr(getattr(part, short), "fit") or short.endswith("_scorer")
            ):
                return getattr(part, short)
    return None


def _public_name(thing: Any) -> str | None:
    package = str(getattr(thing, "__module__", "")).partition(".")[0]
    name = f"{package}.{getattr(thing, '__name__', '')}"
    return name if _known(name) is thing else None


class Encoder:
    """Objects to JSON. Every JSON object that it makes has one key, which names the type."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self._seen: dict[int, tuple[Any, dict]] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return {"scalar": [value.dtype.str, self.encode(value.item())]}
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is float:
            return value if math.isfinite(value) else {"float": str(value)}
        if isinstance(value, np.ndarray):
            if id(value) not in self._seen:  # the array is kept, so that its id stays its own
                self._seen[id(value)] = value, self._array(value)
            return self._seen[id(value)][1]
        if type(value) is list:
            return [self.encode(item) for item in value]
        if type(value) is dict:
            return {"dict": [[self.encode(key), self.encode(item)] for key, item in value.items()]}
        for name, kind in (_RECORDS | _COLLECTIONS).items():
            if type(value) is kind or (kind is Audio and isinstance(value, Audio)):
                return {name: self.encode(list(value))}
        return self._other(value)

    def _array(self, array: np.ndarray) -> dict:
        if isinstance(array, Frames):
            return {"frames": self.encode([np.asarray(array), array.log_energy, array.frame_step])}
        if array.dtype == object and array.ndim == 1:
            return {"objects": self.encode(list(array))}
        if array.dtype.kind not in "biufU":
            raise TypeError(f"Cannot save an array of type {array.dtype}.")
        order = "F" if array.flags.fnc else "C"
        self.arrays.append(array.ravel(order))  # type: ignore[arg-type]
        return {"array": [len(self.arrays) - 1, array.dtype.str, array.shape, order]}

    def _other(self, value: Any) -> dict:
        if isinstance(value, range):
            return {"range": [value.start, value.stop, value.step]}
        if isinstance(value, PurePath):
            return {"path": str(value)}
        if isinstance(value, AudioFile):
            return {"AudioFile": [str(value.path), value.start, value.end]}
        if isinstance(value, np.random.RandomState):
            return {"RandomState": self.encode(value.get_state())}
        if type(value).__module__.startswith("pandas"):  # labels, as for background=
            return self.encode(np.asarray(value))
        if is_search(value) and hasattr(value, "best_estimator_"):
            return self.encode(value.best_estimator_)
        if name := _public_name(value):
            return {"function": name}
        if not (name := _public_name(type(value))):
            raise TypeError(
                f"Cannot save {type(value).__name__}: a model file holds only spkrec's estimators "
                "and some of scikit-learn's. Replace that step, or use joblib.dump, whose files "
                "run code when loaded."
            )
        if isinstance(value, Verifier) and hasattr(value, "classes_"):
            value._thresholds()  # worked out now, and not by everyone who loads the file
        parameters, state = None, vars(value)
        if name.startswith(_REBUILT_FROM_PARAMETERS):
            parameters = value.get_params(deep=False)
            parameters.pop("memory", None)  # a cache folder is no part of a model
            if isinstance(parameters.get("estimator"), FrozenEstimator) and "estimator_" in state:
                # The frozen original may still know a speaker who has since been removed.
                parameters["estimator"] = FrozenEstimator(state["estimator_"])
            state = {
                key: item for key, item in state.items() if key.endswith(("_", "output_config"))
            }
        return {"estimator": [name, self.encode(parameters), self.encode(dict(state))]}


class Decoder:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._buffers: dict[int, np.ndarray] = {}

    def decode(self, node: dict) -> Any:
        """A hook for `json.loads`, which has already decoded what the node contains."""
        ((kind, content),) = node.items()
        if kind in _COLLECTIONS:
            return _COLLECTIONS[kind](content)
        if kind in _RECORDS:
            return _RECORDS[kind](*content)
        builders: dict[str, Any] = {
            "array": lambda: self._array(*content),
            "dict": lambda: dict(content),
            "estimator": lambda: _estimator(*content),
            "float": lambda: float(content),
            "frames": lambda: make_frames(*content),
            "function": lambda: _require_known(content),
            "objects": lambda: object_array(content),
            "path": lambda: Path(content),
            "range": lambda: range(*content),
            "scalar": lambda: _plain_dtype(content[0]).type(content[1]),
            "AudioFile": lambda: AudioFile.at(*content),
            "RandomState": lambda: _random_state(content),
        }
        return builders[kind]()

    def _array(self, index: int, dtype: str, shape: list[int], order: Any) -> np.ndarray:
        if index not in self._buffers:
            entry = self._archive.getinfo(f"arrays/{index:d}")
            buffer = self._buffers[index] = np.empty(entry.file_size, dtype=np.uint8)
            with self._archive.open(entry) as file:
                for start in range(0, len(buffer), _CHUNK_BYTES):
                    buffer[start : start + _CHUNK_BYTES] = np.frombuffer(
                        file.read(_CHUNK_BYTES), np.uint8
                    )
        return self._buffers[index].view(_plain_dtype(dtype)).reshape(shape, order=order)


def _plain_dtype(name: str) -> np.dtype:
    if (dtype := np.dtype(name)).kind not in "biufU":
        raise ValueError(f"arrays of type {name} are not allowed")
    return dtype


def _random_state(state: Any) -> np.random.RandomState:
    generator = np.random.RandomState()
    generator.set_state(state)
    return generator


def _require_known(name: str) -> Any:
    if (thing := _known(name)) is None:
        raise ValueError(f"it refers to {name!r}, which is not a known class")
    return thing


def _estimator(name: str, parameters: dict | None, state: dict) -> Any:
    kind = _require_known(name)
    if not isinstance(kind, type):
        raise ValueError(f"{name!r} is not a class")
    if hidden := [key for key in state if callable(getattr(kind, key, None))]:
        raise ValueError(f"it would replace {name}.{hidden[0]}")
    estimator = object.__new__(kind) if parameters is None else kind(**parameters)
    vars(estimator).update(state)
    return estimator
