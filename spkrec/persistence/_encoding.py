"""Objects to JSON and arrays. Every JSON object has one key, which names a type."""

import math
from pathlib import PurePath

import numpy as np
from sklearn.frozen import FrozenEstimator

from spkrec._base.composition import is_search
from spkrec._base.items import Audio, AudioFile, Frames
from spkrec.persistence._classes import name_of, parameters_of, state_of

type Json = bool | int | float | str | list[Json] | dict[str, Json] | None


class Encoder:
    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self._seen: dict[int, tuple[np.ndarray, Json]] = {}

    def encode(self, value: object) -> Json:
        if isinstance(value, np.generic):
            return {"scalar": [value.dtype.str, self.encode(value.item())]}
        if value is None or type(value) is bool or type(value) is int or type(value) is str:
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
        if type(value) is tuple or type(value) is set or type(value) is frozenset:
            return {type(value).__name__: self.encode(list(value))}
        return self._other(value)

    def _array(self, array: np.ndarray) -> Json:
        if isinstance(array, Frames):
            return {"frames": self.encode([np.asarray(array), array.log_energy, array.frame_step])}
        if array.dtype == object and array.ndim == 1:
            return {"objects": self.encode(list(array))}
        if array.dtype.kind not in "biufU":
            raise TypeError(f"Cannot save an array of type {array.dtype}.")
        self.arrays.append(array.ravel("F" if array.flags.fnc else "C"))
        layout = [len(self.arrays) - 1, array.dtype.str, list(array.shape)]
        return {"array": self.encode([*layout, "F" if array.flags.fnc else "C"])}

    def _other(self, value: object) -> Json:
        if isinstance(value, range):
            return {"range": [value.start, value.stop, value.step]}
        if isinstance(value, PurePath):
            return {"path": value.as_posix()}
        if isinstance(value, AudioFile):
            return {"AudioFile": [value.path.as_posix(), value.start, value.end, value.channel]}
        if isinstance(value, np.random.RandomState):
            return {"RandomState": self.encode(value.get_state())}
        if type(value).__module__.startswith("pandas"):
            if hasattr(value, "columns"):
                return {"table": self.encode([np.asarray(value), list(value.columns)])}
            return self.encode(np.asarray(value))  # labels, as for background=
        if is_search(value) and hasattr(value, "best_estimator_"):
            return self.encode(value.best_estimator_)
        if name := name_of(value):
            return {"function": name}
        return self._object(Audio(*value) if isinstance(value, Audio) else value)

    def _object(self, value: object) -> Json:
        kind: type = type(value)
        if not (name := name_of(kind)):
            raise TypeError(
                f"Cannot save {kind.__name__}: a model file holds only spkrec's estimators "
                "and some of scikit-learn's. Replace that step, or use joblib.dump, whose files "
                "run code when loaded."
            )
        held = getattr(value, "__dict__", {}).copy()
        parameters = {key: getattr(value, key) for key in parameters_of(kind)}
        if isinstance(parameters.get("estimator"), FrozenEstimator) and "estimator_" in held:
            # The frozen original may still know a speaker who has since been removed.
            parameters["estimator"] = FrozenEstimator(held["estimator_"])
        state = {key: held[key] for key in state_of(kind)[0] if key in held}
        if output := held.get("_sklearn_output_config"):  # `set_output` has no getter
            state["output"] = output["transform"]
        if requests := held.get("_metadata_request"):  # as `set_fit_request` and the like left it
            by_method = {m: getattr(requests, m).requests for m in ("fit", "transform", "score")}
            state["requests"] = {method: dict(x) for method, x in by_method.items() if x}
        return {"estimator": [name, self.encode(parameters), self.encode(state)]}
