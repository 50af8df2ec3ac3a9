"""Kernels between frames and a fixed set of points."""

from typing import NamedTuple

import numpy as np

from spkrec._base.types import Matrices
from spkrec._numerics.pooling import are_vectors, utterance_means

_TILE_ROWS, _TILE_COLUMNS = 256, 512
_LEAST_EXPONENT = -40


class Kernel(NamedTuple):
    """scikit-learn's "rbf", "linear" or "poly" kernel."""

    name: str
    gamma: float
    degree: int = 3
    coef0: float = 0.0


class KernelMap:
    """The kernel against `points`. Whatever the kernel, its argument is one matrix product."""

    def __init__(self, kernel: Kernel, points: np.ndarray) -> None:
        self.kernel = kernel
        self.n_points = len(points)
        self.dtype = points.dtype
        self._centre = points.mean(axis=0) if kernel.name == "rbf" else None
        gamma, ones = float(kernel.gamma), np.ones((len(points), 1), points.dtype)
        if kernel.name == "rbf":
            y = points - self._centre
            terms = [2 * gamma * y, -gamma * np.vecdot(y, y)[:, None], -gamma * ones]
        elif kernel.name == "poly":
            terms = [gamma * points, float(kernel.coef0) * ones]
        else:
            terms = [points]
        self._right = np.concatenate(terms, axis=1)
        self._lowest = self._right[:, -2].min() if kernel.name == "rbf" else 0

    def _left(self, frames: np.ndarray) -> np.ndarray:
        ones = np.ones((len(frames), 1), self.dtype)
        if self.kernel.name == "rbf":
            x = frames - self._centre
            return np.concatenate([x, ones, np.vecdot(x, x)[:, None]], axis=1, dtype=self.dtype)
        if self.kernel.name == "poly":
            return np.concatenate([frames, ones], axis=1, dtype=self.dtype)
        return np.asarray(frames, dtype=self.dtype)

    def _apply(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        values = left @ right.T
        if self.kernel.name == "rbf":
            # Remote frames would give denormal numbers, which slow some CPUs a hundredfold.
            if 2 * (self._lowest - self.kernel.gamma * left[:, -1].max()) < _LEAST_EXPONENT:
                values.clip(_LEAST_EXPONENT, 0, out=values)
            np.exp(values, out=values)
        elif self.kernel.name == "poly":
            base = values.copy()
            for _ in range(self.kernel.degree - 1):
                values *= base
        return values

    def __call__(self, frames: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """The kernel matrix, of shape (n_frames, n_points)."""
        out = np.empty((len(frames), self.n_points), self.dtype) if out is None else out
        left = self._left(frames)
        step = max(_TILE_ROWS * _TILE_COLUMNS // self.n_points, 64)
        for start in range(0, len(frames), step):
            out[start : start + step] = self._apply(left[start : start + step], self._right)
        return out

    def means(self, items: Matrices) -> np.ndarray:
        """Each utterance's mean kernel row. A mean over frames of SVM scores is linear in it."""
        if self.kernel.name == "linear" or are_vectors(items):
            return self(utterance_means(items))
        sums = np.zeros((len(items), self.n_points))
        for total, item in zip(sums, items, strict=True):
            for block in np.array_split(np.asarray(item), 1 + len(item) // (2 * _TILE_ROWS)):
                left, weights = self._left(block), np.full(len(block), 1 / len(item), self.dtype)
                for start in range(0, self.n_points, _TILE_COLUMNS):
                    columns = slice(start, start + _TILE_COLUMNS)
                    total[columns] += weights @ self._apply(left, self._right[columns])
        return sums
