"""Sorted target and non-target scores, from which every verification metric follows."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

NO_TARGETS = (
    "Test speakers who are enrolled, under the same labels. A split must leave each speaker on "
    "both sides: group by session only if each has several, or use StratifiedKFold."
)


def _is_target(y_true: np.ndarray) -> np.ndarray:
    if y_true.dtype == bool:
        return y_true
    is_target = y_true == 1
    others = y_true.size - np.count_nonzero(is_target)
    if not any(np.count_nonzero(y_true == label) == others for label in (0, -1)):
        raise ValueError(
            "y_true must mark each trial as a target (1 or True) or not (0, -1 or False). For "
            "speaker labels, use verification_trials(model, X, y)."
        )
    return is_target


class Trials(NamedTuple):
    """A trial is accepted when its score is at least the threshold, so ties move together."""

    targets: np.ndarray
    non_targets: np.ndarray

    @classmethod
    def from_labels(cls, y_true: ArrayLike, y_score: ArrayLike) -> Self:
        if isinstance(y_true, Mapping):
            raise TypeError("y_true is a whole trial list. Pass its labels: key.target.")
        labels, scores = np.asarray(y_true), np.asarray(y_score)
        if labels.shape != scores.shape:
            raise ValueError(
                f"y_true has shape {labels.shape} and y_score {scores.shape}. Give one label "
                "per score; verification_trials(model, X, y) makes both."
            )
        if scores.dtype not in (np.float32, np.float64):
            scores = scores.astype(np.float64)
        is_target, scores = _is_target(labels).ravel(), scores.ravel()
        # A mask is quick when it is mostly one value, and compress when it is mixed.
        mixed = 0.05 < np.count_nonzero(is_target) / max(len(scores), 1) < 0.95
        sides = [scores.compress(m) if mixed else scores[m] for m in (is_target, ~is_target)]
        if not all(map(len, sides)):
            raise ValueError(
                f"Got {len(sides[0])} target and {len(sides[1])} non-target trials; at least one "
                f"of each is needed. {'Test other voices too.' if len(sides[0]) else NO_TARGETS}"
            )
        for side in sides:
            side.sort()
        if any(np.isnan(side[-1]) for side in sides):
            raise ValueError(
                f"{np.count_nonzero(np.isnan(scores))} of {len(scores)} scores are NaN. "
                "Score those trials again, or leave them out."
            )
        return cls(*sides)

    def errors(
        self, thresholds: ArrayLike, side: Literal["left", "right"] = "left"
    ) -> tuple[np.ndarray, np.ndarray]:
        """False accept and miss rates at the thresholds, or with side="right" just above."""
        n = len(self.non_targets)
        false_accepts = (n - self.non_targets.searchsorted(thresholds, side)) / n
        return false_accepts, self.targets.searchsorted(thresholds, side) / len(self.targets)

    def corners(self) -> tuple[np.ndarray, np.ndarray]:
        """The error rates where the curve can turn, from accepting all to rejecting all."""
        fewer = min(self, key=len)
        is_new = fewer[1:] != fewer[:-1]
        scores = fewer.compress(np.append(True, is_new))
        rates = np.empty((2, 2 * len(scores) + 2))
        rates[:, 0], rates[:, -1] = (1, 0), (0, 1)
        rates[:, 1:-1:2], rates[:, 2:-1:2] = self.errors(scores), self.errors(scores, "right")
        moved = np.append(True, np.diff(rates).any(axis=0))
        return rates[0, moved], rates[1, moved]

    def convex_hull(self) -> tuple[np.ndarray, np.ndarray]:
        """The corners that remain after the best monotonic recalibration."""
        false_accepts, misses = self.corners()
        mass = np.diff(misses) - np.diff(false_accepts)
        blocks = isotonic_regression(np.diff(misses) / mass, weights=mass).blocks
        return false_accepts[blocks], misses[blocks]

    def equal_error_rate(self) -> float:
        """Where the two rates cross, found by bisection."""

        def crossed(score: float) -> bool:
            false_accepts, misses = self.errors(score, "right")
            return bool(misses >= false_accepts)

        firsts = [
            side[i] for side in self if (i := bisect_left(side, True, key=crossed)) < len(side)
        ]
        segment = np.array([self.errors(min(firsts), side) for side in ("left", "right")])
        return crossing(*segment.T)


def crossing(false_accepts: np.ndarray, misses: np.ndarray) -> float:
    """Where a piecewise linear error curve meets the diagonal."""
    return float(np.interp(0, misses - false_accepts, misses))
