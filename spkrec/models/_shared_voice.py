"""Pointing out a lone pair of labels that seem to be one voice. They raise the threshold."""

import warnings
from typing import Any

import numpy as np


def warn_of_shared_voice(scores: np.ndarray, is_own: np.ndarray, speakers: np.ndarray) -> None:
    """Judge by the speakers' own scores, which a background keeps apart from the training."""
    own = scores[is_own]
    as_high = scores >= np.maximum(own, np.median(own))[:, None] - 1e-6
    rows, columns = np.nonzero(~is_own & as_high)
    owners = is_own.argmax(axis=1)[rows]
    if len({frozenset(pair) for pair in zip(owners, columns, strict=True)}) == 1:
        warnings.warn(
            f"A recording of {speakers[owners[0]].item()!r} sounds at least as much like "
            f"{speakers[columns[0]].item()!r}, which makes the threshold stricter for everyone. "
            "If it is mislabelled, or the two are one person, remove one and enrol them again.",
            stacklevel=2,
        )


def warn_of_outlying_pair(scores: np.ndarray, pairs: list[tuple[Any, Any]]) -> None:
    """Judge by the other pairs, since a held-out speaker has no model to score their own on."""
    first, second = sorted(pairs[scores.argmax()])
    is_theirs = np.array([pair in ((first, second), (second, first)) for pair in pairs])
    others = scores[~is_theirs]
    if np.median(scores[is_theirs]) > others.max() + 2 * others.std():
        warnings.warn(
            f"{first!r} and {second!r} sound far more alike than any other two speakers, which "
            "makes the threshold stricter for everyone. If they are one person, fit again with "
            "one label for both; if not, raise false_accept_rate.",
            stacklevel=2,
        )
