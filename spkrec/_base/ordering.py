"""An order of utterances that follows from their content, so that shuffling X changes nothing."""

import os
import zlib
from collections.abc import Mapping

import numpy as np
from sklearn.utils import check_array

from spkrec._base.items import Degraded
from spkrec._base.types import Item, Utterances
from spkrec._base.validation import as_items, holds_vectors, is_pair, is_recording

_MOST_VALUES = 512


def _projected(rows: np.ndarray) -> np.ndarray:
    sample = rows[..., :: 1 + rows.shape[-1] // _MOST_VALUES]
    weights = np.cos(np.arange(sample.shape[-1]) ** 2.0)
    return (sample @ weights.astype(np.result_type(sample, np.float32))).astype(np.float64)


def _key(item: Item) -> float:
    if isinstance(item, str | os.PathLike):
        return zlib.crc32(os.fsencode(str(item)))
    if isinstance(item, Degraded):
        return _key(item.recording)
    if isinstance(item, Mapping):
        return _key(item["array"] if "array" in item else item["bytes"] or item["path"])
    if isinstance(item, bytes | bytearray):
        return zlib.crc32(item)
    if is_recording(item) and not is_pair(item):
        return zlib.crc32(repr(getattr(item, "name", id(item))).encode())  # an open file
    values = np.asarray(item[0] if is_pair(item) else item)  # type: ignore[index]
    if values.ndim == 2 and len(values) > 1:  # by lengths, which a rotation such as PCA keeps
        rows = values[:: 1 + len(values) // 32].astype(np.float64)
        values = np.vecdot(rows, rows)
    return float(_projected(values.ravel()))


def content_keys(X: Utterances) -> np.ndarray:
    """A number per utterance. Unlike a hash, it survives rounding in the steps before."""
    is_boxed = isinstance(X, list | tuple) or (getattr(X, "ndim", 2) == 1 and X.dtype == object)  # type: ignore[union-attr]
    if holds_vectors(X) and not is_boxed:
        return _projected(check_array(X, dtype=[np.float64, np.float32], ensure_all_finite=False))
    if isinstance(X, np.ndarray) and X.ndim == 3 and X.shape[1] == 1:
        return _projected(X[:, 0])
    return np.array([_key(item) for item in as_items(X)], dtype=np.float64)


def content_order(X: Utterances) -> np.ndarray:
    return content_keys(X).argsort(kind="stable")
