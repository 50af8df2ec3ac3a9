"""Splitting X so that a recording and its degraded copies stay on one side."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from spkrec._base.composition import is_search
from spkrec._base.items import Vectors, with_sounds
from spkrec._base.ordering import content_keys
from spkrec._base.types import Utterances
from spkrec._base.validation import count_utterances

type Split = tuple[np.ndarray, np.ndarray]


def fit_with_origin(
    estimator: BaseEstimator, X: Utterances, y: ArrayLike, origin: ArrayLike | None
) -> BaseEstimator:
    """Fit, telling each step that splits its data which items are copies of one recording."""
    names = [] if origin is None else _origin_parameters(estimator)
    with config_context(enable_metadata_routing=False):
        return estimator.fit(X, y, **dict.fromkeys(names, origin))


def _origin_parameters(estimator: BaseEstimator) -> list[str]:
    if is_search(estimator):
        return _origin_parameters(estimator.estimator)
    if isinstance(estimator, Pipeline):
        return [
            f"{name}__{parameter}"
            for name, step in estimator.steps
            for parameter in _origin_parameters(step)
        ]
    return ["origin"] if has_fit_parameter(estimator, "origin") else []


def check_origin(origin: ArrayLike | None, X: Utterances) -> np.ndarray:
    """A number per utterance, which copies of a recording share, and by which recordings sort."""
    if origin is None:
        return content_keys(X)
    given = np.asarray(origin)
    if given.shape != (count := count_utterances(X),):
        raise ValueError(f"origin has {given.size} entries for {count} utterances.")
    return given if given.dtype.kind == "f" else np.unique(given, return_inverse=True)[1] + 0.0


def first_copies(origin: ArrayLike | None, labels: np.ndarray) -> np.ndarray:
    """For each item, the index of the first item that comes from the same recording."""
    if origin is None:
        return np.arange(len(labels))
    codes = [np.unique(column, return_inverse=True)[1] for column in (labels, np.asarray(origin))]
    _, first, inverse = np.unique(codes, axis=1, return_index=True, return_inverse=True)
    return first[inverse.ravel()]


def splits_with_copies(splits: Iterable[Split], first: np.ndarray) -> list[Split]:
    """Turn splits of the original recordings into splits that also train on their copies."""
    originals = np.unique(first)
    return [
        (np.flatnonzero(np.isin(first, originals[train])), originals[test])
        for train, test in splits
    ]


def take(X: Utterances, indices: np.ndarray | slice) -> Utterances:
    """The utterances of X at the given positions."""
    if hasattr(X, "iloc"):
        return X.iloc[indices]
    if isinstance(X, Sequence):
        return [X[i] for i in np.arange(len(X))[indices]]
    if isinstance(X, Vectors) and X.sounds:
        return with_sounds(X[indices], [X.sounds[i] for i in np.arange(len(X))[indices]])
    return np.asarray(X)[indices]
