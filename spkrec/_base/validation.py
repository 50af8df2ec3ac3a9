"""The contract for X, checked here for every estimator."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from spkrec._base.items import Degraded, Frames, object_array, source_of
from spkrec._base.types import Encoded, Utterances


def is_pair(item: Any) -> bool:
    """Whether this is (samples, rate), also as a list or a row of an object array."""
    boxed = isinstance(item, tuple | list) or (
        isinstance(item, np.ndarray) and item.dtype == object and item.ndim == 1
    )
    if not (boxed and len(item) == 2 and isinstance(item[1], Real)):
        return False
    return is_encoded(item[0]) or np.ndim(item[0]) > 0


def is_swapped_pair(item: object) -> bool:
    """Whether this is (rate, samples), as from SciPy or Gradio."""
    return isinstance(item, tuple | list) and len(item) == 2 and is_pair(item[::-1])


def is_recording(item: object) -> bool:
    """Whether this can only be a recording. A bare array could be frames or a vector too."""
    if isinstance(item, Mapping):
        return "array" in item or "bytes" in item
    is_named = isinstance(item, str | os.PathLike | Degraded)
    return is_named or is_encoded(item) or is_pair(item) or is_swapped_pair(item)


def is_encoded(item: object) -> TypeGuard[Encoded]:
    """Whether this is a file's content, or an open file."""
    is_bytes = isinstance(item, memoryview) and item.itemsize == 1
    return is_bytes or isinstance(item, bytes | bytearray) or hasattr(item, "read")


def describe(item: object, index: int) -> str:
    source = source_of(item)
    return f"X[{index}]" + ("" if source is None else f" ({source})")


@contextmanager
def blame(item: object, index: int) -> Iterator[None]:
    """Put the item's index and path in front of an error about it."""
    try:
        yield
    except (ValueError, OSError, ImportError) as error:
        kind = ValueError if isinstance(error, ValueError) else type(error)
        raise kind(f"{describe(item, index)}: {error}") from error


def _one_utterance(what: str) -> ValueError:
    return ValueError(f"X holds one item per utterance, but got {what}. Wrap it in a list: [x].")


def as_items(X: Any) -> list:
    """The items of a list, tuple, array or Series, refusing a lone utterance."""
    if isinstance(X, str | os.PathLike) and Path(X).is_dir():
        raise ValueError(
            f"X is the folder {X}. List its recordings first: "
            "X, y = spkrec.datasets.load_folder(folder, return_X_y=True), or without "
            "labels X = sorted(Path(folder).iterdir())."
        )
    if is_recording(X):
        raise _one_utterance("a single recording")
    if isinstance(X, Frames):
        raise _one_utterance("the frames of a single utterance")
    if not isinstance(X, Sequence):
        if not hasattr(X, "__array__"):
            raise TypeError(
                f"X must be a list, tuple, array or Series, not {type(X).__name__}. "
                "Pass list(X), or the .data of a corpus."
            )
        X = np.atleast_1d(np.asarray(X))
    if getattr(X, "dtype", None) == np.dtype(object) and np.shape(X)[1:] == (1,):
        X = np.ravel(X)  # a table of one column
    if len(X) == 0:
        raise ValueError("X is empty: it needs at least one utterance.")
    if isinstance(X[0], Real):
        raise _one_utterance("a single waveform")
    return list(X)


def is_one_utterance(X: Any) -> bool:
    """Whether this is a recording, frames or a vector, and no sequence of them."""
    is_flat = isinstance(X, Sequence | np.ndarray) and len(X) > 0 and isinstance(X[0], Real)
    return is_recording(X) or isinstance(X, Frames) or is_flat


def count_utterances(X: Utterances) -> int:
    is_table = getattr(X, "ndim", 1) > 1 and not isinstance(X, Frames) and len(X) > 0
    return len(X) if is_table else len(as_items(X))


def check_recordings(X: Utterances) -> list:
    """The items of X, each of which must be a recording."""
    items = as_items(X)
    if isinstance(X, np.ndarray) and X.dtype.kind in "fiu" and X.ndim == 2 and X.shape[1] <= 2:
        raise _one_utterance("a single waveform")
    for index, item in enumerate(items):
        if hasattr(item, "read") and not getattr(item, "seekable", bool)():
            raise ValueError(f"X[{index}] can be read only once. Pass its bytes: file.read().")
        if isinstance(item, Frames):
            raise ValueError(
                f"X[{index}] holds feature frames, but this step takes recordings. "
                "Use one extractor, and put channels before it."
            )
    return items


def holds_vectors(X: Utterances) -> bool:
    """Whether X is for scikit-learn's own validation: anything but frames and recordings."""
    if isinstance(X, Frames) or is_recording(X):
        return False
    if getattr(X, "ndim", None) == 3:
        return False
    boxed = isinstance(X, list | tuple) or (getattr(X, "dtype", None) == np.dtype(object))
    first: Any = next(iter(X), None) if boxed else None
    return not (is_recording(first) or np.ndim(first) == 2)


def frame_matrices(X: Utterances, step: str, width: int | None = None) -> list[np.ndarray]:
    """One finite float32 matrix per utterance, all of one width."""
    items = as_items(X)
    if getattr(X, "ndim", None) == 2 and not is_recording(items[0]):
        raise ValueError(
            f"{step} takes a matrix of frames per utterance, but X is one matrix. Wrap it in a "
            "list if that is a single utterance. If its rows are embeddings, put this step "
            "before the embedder."
        )
    for index, item in enumerate(items):
        with blame(item, index):
            items[index] = _check_matrix(item, width, step)
        width = items[index].shape[1]
    return items


def check_frames(estimator: BaseEstimator, X: Utterances, *, reset: bool) -> list[np.ndarray]:
    """`frame_matrices` of the width that the estimator knows, or learns here."""
    width = None if reset else getattr(estimator, "n_features_in_", None)
    items = frame_matrices(X, type(estimator).__name__, width)
    if reset:
        estimator.n_features_in_ = items[0].shape[1]
        vars(estimator).pop("feature_names_in_", None)
    return items


def _check_matrix(item: Any, width: int | None, step: str) -> np.ndarray:
    if is_recording(item) or np.ndim(item) != 2:
        raise ValueError(
            f"{step} takes a matrix of shape (n_frames, n_features) per utterance. Put an "
            "extractor such as MFCCExtractor before it, or, if X is the matrix of a single "
            "utterance, wrap it in a list."
        )
    values = np.asarray(item, dtype=np.float32)
    if values.size == 0:
        raise ValueError("it has no frames; every utterance needs at least one.")
    if width is not None and values.shape[1] != width:
        raise ValueError(
            f"it has {values.shape[1]} features, but {step} is expecting {width} features. "
            "Use the same front end for every utterance."
        )
    if not math.isfinite(np.vdot(values, values)):  # one pass, and no mask
        raise ValueError("it contains NaN or infinity. Remove those frames.")
    return item if isinstance(item, Frames) and item.dtype == values.dtype else values


def check_utterances(estimator: BaseEstimator, X: Utterances) -> np.ndarray:
    """Training input: an array of frame matrices, or of vectors as matrices of one frame."""
    estimator.vector_input_ = holds_vectors(X)
    return _utterances(estimator, X, reset=True)


def check_like_training(estimator: BaseEstimator, X: Utterances) -> np.ndarray:
    """Later input of a step with one result per utterance, which must not take frames for rows."""
    check_is_fitted(estimator)
    if not estimator.vector_input_:
        return object_array(check_frames(estimator, X, reset=False))
    return _utterances(estimator, X, reset=False)


def _utterances(estimator: BaseEstimator, X: Utterances, *, reset: bool) -> np.ndarray:
    if holds_vectors(X):
        return check_vectors(estimator, X, reset=reset)[:, None]
    return object_array(check_frames(estimator, X, reset=reset))


def check_vectors(estimator: BaseEstimator, X: Utterances, *, reset: bool) -> np.ndarray:
    """One ordinary 2-D array, with a row per utterance."""
    step = type(estimator).__name__
    if isinstance(X, Mapping) and not issparse(X):
        raise TypeError(f"{step} takes vectors, not a dict. Pass list(X.values()), or X.data.")
    if not holds_vectors(X):
        as_items(X)
        raise ValueError(
            f"{step} takes one vector per utterance. Put an extractor and an embedder, such "
            "as MFCCExtractor and SupervectorEmbedder, before it."
        )
    if getattr(X, "ndim", None) == 1 and np.asarray(X).dtype == object:
        X = list(X)
    if isinstance(X, list | tuple) and len({np.shape(row) for row in X}) > 1:
        raise ValueError(
            f"{step} got vectors of different lengths. If they are waveforms, put an "
            "extractor such as MFCCExtractor before it."
        )
    if isinstance(X, list | tuple) and all(isinstance(row, np.ndarray) for row in X):
        X = np.array(X)  # keeps float32, which a list would lose
    return validate_data(estimator, X, reset=reset, dtype=[np.float64, np.float32])
