"""Tens of thousands of RBF landmarks for the price of a few hundred.

The RBF kernel is the product of the kernels of a frame's two halves. So pair the first half of
each of n points with the second half of each: a frame's kernel against all n * n pairs is the outer
product of two rows of n values, and a sum over frames is one matrix product.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import eigh

from spkrec._base.rows import evenly
from spkrec._base.types import Matrices
from spkrec._numerics.kernels import Kernel, KernelMap
from spkrec._numerics.pooling import frame_blocks, pooled_moments

_MOST_POINTS = 144
_BLOCK_FRAMES = 1024
_SAMPLE_FRAMES = 512
_RIDGE = 1e-3  # keeps the coefficients small enough for float32

type Halves = tuple[np.ndarray, np.ndarray]


def _thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[evenly(len(rows), most)]


class Grid(NamedTuple):
    axes: np.ndarray  # as columns, which the two halves take in turns
    points: np.ndarray

    @classmethod
    def of(cls, pool: np.ndarray, landmarks: np.ndarray) -> Self:
        """On principal axes the halves are uncorrelated, so that any pair is a likely frame."""
        axes = np.linalg.eigh(pooled_moments([pool], full=True)[1]).eigenvectors
        return cls(axes.astype(pool.dtype), _thinned(landmarks, _MOST_POINTS))


class GridMap:
    """The kernel against a grid, as its two factors."""

    def __init__(self, kernel: Kernel, grid: Grid) -> None:
        self._axes = grid.axes[:, 0::2].copy(), grid.axes[:, 1::2].copy()
        self._maps = [KernelMap(kernel, grid.points @ axes) for axes in self._axes]

    def __call__(self, frames: np.ndarray) -> Halves:
        first, second = (map_(frames @ x) for map_, x in zip(self._maps, self._axes, strict=True))
        return first, second

    def means(self, items: Matrices) -> np.ndarray:
        """Each utterance's mean kernel against the grid, as a row."""
        parts = (map(self, frame_blocks([np.asarray(item)], _BLOCK_FRAMES)) for item in items)
        sums = np.array([sum(a.T @ b for a, b in blocks) for blocks in parts])
        return sums.reshape(len(items), -1) / np.array([[len(x)] for x in items], sums.dtype)


class Side(NamedTuple):
    """The frames of one class that lie inside an SVM's margin."""

    rows: np.ndarray
    duals: np.ndarray  # signed
    cost: float

    @classmethod
    def of(cls, slack: np.ndarray, cost: float, sign: int) -> Self:
        rows = np.flatnonzero(slack > 0)
        return cls(rows, slack[rows] * float(2 * sign * cost), cost)


class GridStep:
    """One Newton step from an SVM on landmarks towards the exact one, within the grid's span.

    In each half's kernel principal components the Hessian is nearly diagonal, so the step takes
    one pass over the frames and solves nothing.
    """

    def __init__(self, kernel: Kernel, grid: Grid, landmarks: np.ndarray, pool: np.ndarray) -> None:
        self._map = GridMap(kernel, grid)
        self._landmarks, self._pool = self._map(landmarks), self._map(pool)
        self._sample = [_thinned(half, _SAMPLE_FRAMES) for half in self._pool]
        variances, self._bases = [], []
        for gram, rows in zip(self._map(grid.points), self._pool, strict=True):
            sample = _thinned(rows, 16 * len(gram)).astype(np.float64)
            values, basis = eigh(sample.T @ sample / len(sample), gram + _RIDGE * np.eye(len(gram)))
            variances.append(values)
            self._bases.append(basis)
        self._variances = np.outer(*variances)

    def __call__(
        self, weights: np.ndarray, frames: np.ndarray, own: Side, impostors: Side
    ) -> np.ndarray:
        """The grid's coefficients, given the landmarks' `weights` and the speaker's `frames`."""

        def own_halves(rows: np.ndarray) -> Halves:
            return self._map(frames[rows])

        def pool_halves(rows: np.ndarray) -> Halves:
            return self._pool[0][rows], self._pool[1][rows]

        sides = (own, own_halves), (impostors, pool_halves)
        # At the optimum, the decision function is the sum of the kernels that its duals weigh.
        lack = -(self._landmarks[0].T * weights) @ self._landmarks[1]
        for side, halves in sides:
            for start in range(0, len(side.rows), _BLOCK_FRAMES):
                block = slice(start, start + _BLOCK_FRAMES)
                first, second = halves(side.rows[block])
                first *= side.duals[block, None]
                lack += first.T @ second
        left, right = self._bases
        descent = left.T @ lack @ right
        total_cost = sum(side.cost * len(side.rows) for side, _ in sides)
        step = descent / (1 + 2 * total_cost * self._variances)
        coefficients = (left @ step @ right.T).astype(frames.dtype)

        # Halves that depend on each other make it too long. Up to twice too long still descends.
        first, second = self._sample
        measured = float(np.mean(np.vecdot(first @ coefficients, second) ** 2))
        most = 2 * float(np.vdot(step**2, self._variances))
        return coefficients.ravel() * (most / measured if measured > most else 1)
