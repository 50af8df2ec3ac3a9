"""Recursive feature elimination with SVMs, on standardised frames grouped by speaker."""

from collections.abc import Sequence
from itertools import count
from typing import Protocol

import numpy as np

from spkrec._base.parallel import progress
from spkrec._numerics.kernel_svm import NystroemSolver, Speaker
from spkrec._numerics.kernels import Kernel, KernelMap
from spkrec._numerics.linear_svm import Problem, solve
from spkrec._numerics.pooling import sample_frames

_HESSIAN_FRAMES = 4096
_HESSIAN_REFRESH = 8
_RBF_FRAMES = 16_384
_RBF_LANDMARKS = 512
_RBF_FIRST_DRAWS, _RBF_NEW_WEIGHT = 8, 0.2
_RBF_SHRINKAGE = 0.75  # of the number of features, between two trainings


class Criterion(Protocol):
    def importances(self) -> np.ndarray:
        """Train on the remaining features, and say how much each adds to the margin."""

    def keep(self, mask: np.ndarray) -> None:
        """Drop the remaining features outside `mask`."""


def rank_features(
    criterion: Criterion, n_features: int, step: int, stop_at: int, verbose: int
) -> np.ndarray:
    """The features from best to worst. One round ends with exactly `stop_at` of them left."""
    remaining, dropped = np.arange(n_features), []
    with progress("SVM-RFE", n_features - 1, verbose) as advance:
        while len(remaining) > 1:
            n_worst = min(step, len(remaining) - (stop_at if len(remaining) > stop_at else 1))
            worst = np.argsort(criterion.importances(), kind="stable")[:n_worst]
            mask = ~np.isin(np.arange(len(remaining)), worst)
            criterion.keep(mask)
            for feature in remaining[worst]:
                dropped.append(feature)
                advance()
            remaining = remaining[mask]
    return np.array([*remaining, *reversed(dropped)])


def _speaker_rows(speakers: Sequence[np.ndarray]) -> list[slice]:
    ends = np.cumsum([len(frames) for frames in speakers])
    return [slice(end - len(frames), end) for frames, end in zip(speakers, ends, strict=True)]


class LinearCriterion:
    """Squared weights, summed over the SVMs of LinearSVC(C), one per speaker.

    Each round starts from a Newton step off the last solution, and is preconditioned by each
    SVM's own Hessian, so a retraining takes two or three passes over the frames.
    """

    def __init__(self, speakers: Sequence[np.ndarray], C: float) -> None:
        self._rows, self._C = _speaker_rows(speakers), C
        self._frames = np.pad(np.concatenate(speakers), ((0, 0), (0, 1)), constant_values=1)
        self._owners = np.repeat(np.arange(len(speakers)), [len(frames) for frames in speakers])
        if len(speakers) == 2:  # the two SVMs are mirror images
            self._rows, self._owners = self._rows[1:], self._owners - 1
        self.weights = np.zeros((len(self._rows), self._frames.shape[1]))
        self._rounds = 0
        self._solve(self._inverse_hessians(), tol=1e-3)

    def _inverse_hessians(self) -> np.ndarray:
        stride = max(len(self._frames) // _HESSIAN_FRAMES, 1)
        sample, owners = np.ascontiguousarray(self._frames[::stride]), self._owners[::stride]
        hessians = []
        for svm, w in enumerate(self.weights.astype(sample.dtype)):
            own = self._frames[self._rows[svm]]
            own, others = own[own @ w < 1], sample[(sample @ w > -1) & (owners != svm)]
            hessians.append(own.T @ own + stride * (others.T @ others))
        scaled = 2 * self._C * np.array(hessians, dtype=np.float64)
        return np.linalg.inv(scaled + np.eye(sample.shape[1]) * (1 + 1e-6 * scaled[:, -1:, -1:]))

    def _solve(self, inverses: np.ndarray, tol: float) -> None:
        costs = np.full(len(self._rows), float(self._C))
        positives = [[self._frames[rows]] for rows in self._rows]
        spans = np.array([(rows.start, rows.stop) for rows in self._rows])
        problem = Problem(self._frames, spans, positives, costs, costs)
        self.weights = solve(
            problem, self.weights, lambda g: (inverses @ g[..., None])[..., 0], tol
        )
        self._inverses = inverses

    def importances(self) -> np.ndarray:
        stale = self._rounds % _HESSIAN_REFRESH == 0
        self._solve(self._inverse_hessians() if stale else self._inverses, tol=1e-5)
        self._rounds += 1
        return (self.weights[:, :-1] ** 2).sum(axis=0)

    def keep(self, mask: np.ndarray) -> None:
        kept = np.append(mask, True)
        for feature in np.flatnonzero(~mask):
            column = self._inverses[:, :, feature].copy()
            pivot = column / column[:, feature, None]
            self.weights -= self.weights[:, feature, None] * pivot
            self._inverses -= pivot[:, :, None] * column[:, None, :]
        self.weights = self.weights[:, kept]
        self._inverses = self._inverses[:, kept][:, :, kept]
        self._frames = self._frames.compress(kept, axis=1)


class RBFCriterion:
    """The fall in the RBF SVMs' squared norm when a feature is left out of the kernel.

    This is the kernel form of Guyon et al. (2002), with the coefficients held fixed. One sample of
    frames and landmarks gives a noisy value, so each training draws anew and the values are
    averaged. Dropping a feature changes little, so not every round trains.
    """

    def __init__(self, speakers: Sequence[np.ndarray], C: float, seed: int) -> None:
        self._speakers, self._C, self._seeds = speakers, C, count(seed)
        self._columns = np.arange(speakers[0].shape[1])
        self._mean = np.mean([self._draw() for _ in range(_RBF_FIRST_DRAWS)], axis=0)
        self._width_at_draw = len(self._columns)

    def _draw(self) -> np.ndarray:
        seed, share = next(self._seeds), max(_RBF_FRAMES // len(self._speakers), 64)
        own = [sample_frames([x], share, seed)[0][:, self._columns] for x in self._speakers]
        frames, kernel = np.concatenate(own), Kernel("rbf", 1 / len(self._columns))
        landmarks = sample_frames([frames], _RBF_LANDMARKS, seed)[0]
        speakers = [Speaker([frames[rows]], rows) for rows in _speaker_rows(own)]
        # The sample moves the ranking far more than this tolerance does.
        weights = NystroemSolver(kernel, landmarks, frames, self._C)(speakers, tol=0.03)[:, :-1]
        products = weights.T @ weights

        def squared_norm(points: np.ndarray) -> float:
            return float(np.vdot(products, KernelMap(kernel, points)(points)))

        points = landmarks.astype(np.float64)
        without = [squared_norm(np.delete(points, j, axis=1)) for j in range(points.shape[1])]
        falls = squared_norm(points) - np.array(without)
        return (falls - falls.mean()) / (falls.std() or 1)

    def importances(self) -> np.ndarray:
        if len(self._columns) <= _RBF_SHRINKAGE * self._width_at_draw:
            standard = (self._mean - self._mean.mean()) / (self._mean.std() or 1)
            self._mean = standard + _RBF_NEW_WEIGHT * (self._draw() - standard)
            self._width_at_draw = len(self._columns)
        return self._mean

    def keep(self, mask: np.ndarray) -> None:
        self._columns, self._mean = self._columns[mask], self._mean[mask]
