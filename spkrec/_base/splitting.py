"""Splitting X so that a recording and its degraded copies stay on one side."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from spkrec._base.composition import is_search


def fit_with_origin(estimator: Any, X: Any, y: Any, origin: np.ndarray | None) -> Any:
    """Fit, telling each step that splits its data which items are copies of one recording."""
    names = [] if origin is None else _origin_parameters(estimator)
    with config_context(enable_metadata_routing=False):
        return estimator.fit(X, y, **dict.fromkeys(names, origin))


def _origin_parameters(estimator: Any) -> list[str]:
    if is_search(estimator):
        return _origin_parameters(estimator.estimator)
    if isinstance(estimator, Pipeline):
        return [
            f"{name}__{parameter}"
            for name, step in estimator.steps
            for parameter in _origin_parameters(step)
        ]
    return ["origin"] if has_fit_parameter(estimator, "origin") else []


def check_origin(origin: Any, n_utterances: int) -> np.ndarray:
    """For each item, the index of the first item that comes from the same recording."""
    if origin is None:
        return np.arange(n_utterances)
    if len(origin) != n_utterances:
        raise ValueError(f"origin has {len(origin)} entries for {n_utterances} utterances.")
    _, first, inverse = np.unique(origin, return_index=True, return_inverse=True)
    return first[inverse]


def splits_with_copies(splits: Any, origin: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Turn splits of the original recordings into splits that also train on their copies."""
    originals = np.unique(origin)
    return [
        (np.flatnonzero(np.isin(origin, originals[train])), originals[test])
        for train, test in splits
    ]


def take(X: Any, indices: Any) -> Any:
    """The utterances of X at the given positions."""
    if hasattr(X, "iloc"):
        return X.iloc[indices]
    return [X[i] for i in indices] if isinstance(X, list | tuple) else np.asarray(X)[indices]
