"""Picking rows of stacked arrays."""

import numpy as np


def evenly(count: int, most: float) -> np.ndarray:
    """At most `most` of `count` positions, spread evenly."""
    return np.linspace(0, count - 1, int(min(count, most))).round().astype(int)


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """The rows at which any of the columns takes a new value."""
    changes = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return np.flatnonzero(np.append(len(columns[0]) > 0, changes))
