"""Noticing that scikit-learn has replaced the labels in y with 0, 1, 2 and so on.

Its ensembles and `cross_val_predict` do. The numbers then mean other speakers than `background=`
does, and two speakers pass for impostor and target. y does not show it, so the callers must.
"""

import inspect
from collections.abc import Iterator
from types import FrameType

import numpy as np
from sklearn.preprocessing import LabelEncoder


def _callers_in_sklearn() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").startswith("sklearn."):
            yield frame


def _recodes(frame: FrameType) -> bool:
    if frame.f_code.co_name == "_fit_and_predict":
        return frame.f_locals.get("method") != "predict"
    return frame.f_globals["__name__"].startswith("sklearn.ensemble")


def _original_labels(frames: list[FrameType]) -> Iterator[list]:
    for names in (frame.f_locals for frame in frames):
        for value in (*names.values(), *getattr(names.get("self"), "__dict__", {}).values()):
            if isinstance(value, LabelEncoder) and hasattr(value, "classes_"):
                yield value.classes_.tolist()


def require_own_labels(labels: np.ndarray, *, has_background: bool) -> None:
    """Refuse labels whose meaning may have changed. In a worker process, nothing can tell."""
    if labels.dtype.kind not in "iu" or not (has_background or set(labels.tolist()) == {0, 1}):
        return
    if not any(map(_recodes, frames := list(_callers_in_sklearn()))):
        return
    originals = list(_original_labels(frames))
    is_same = (x == list(range(len(x))) or (x == [-1, 1] and not has_background) for x in originals)
    if not (originals and all(is_same)):
        raise ValueError(
            "A scikit-learn ensemble or cross_val_predict has renumbered y, so the labels do not "
            "tell impostors from speakers. Use FusedVerifier to combine verifiers, and "
            "CalibratedVerifier to calibrate one."
        )
