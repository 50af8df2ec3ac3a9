"""Kernel SVMs, one per speaker, against a shared pool of impostor frames."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri
from sklearn import config_context

from spkrec._base.types import Matrices
from spkrec._numerics.kernel_grid import GridStep, Side
from spkrec._numerics.kernels import Kernel, KernelMap
from spkrec._numerics.linear_svm import Problem, balanced_costs, solve
from spkrec._numerics.pooling import frame_blocks

# The kernel rows of a speaker with more values than this are recomputed, not kept.
KEPT_VALUES = 2**26
MAX_EXACT_FRAMES = 30_000
_BLOCK_FRAMES = 256
_TOL_BEFORE_STEP = 0.03  # the step also makes up for stopping early


class Speaker(NamedTuple):
    items: Matrices
    own_rows: slice  # this speaker's frames in the pool, which are no impostors


@dataclass
class _Recomputed:
    """Blocks of kernel rows that are computed anew on every pass."""

    rows: Callable[[np.ndarray], np.ndarray]
    items: Matrices

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.rows, frame_blocks(self.items, _BLOCK_FRAMES))


class NystroemSolver:
    """Squared-hinge SVMs whose decision functions are kernel expansions on shared landmarks.

    This is a linear SVM on Nyström features, without the cost of whitening them: the
    landmarks' kernel matrix is the penalty, and one Cholesky factor preconditions every speaker.
    """

    def __init__(self, kernel: Kernel, landmarks: np.ndarray, pool: np.ndarray, C: float) -> None:
        self.map, self.C = KernelMap(kernel, landmarks), C
        self.pool = self._rows(pool)
        self.penalty = np.pad(self.map(landmarks), (0, 1))
        ridge = np.diag_indices_from(self.penalty)
        self.penalty[ridge] += 1e-5 * self.penalty[ridge].mean() + 1e-12
        # The Hessian need only be roughly right, and a few rows per landmark give that.
        stride = max(len(pool) // (4 * len(self.penalty)), 1)
        sample = np.ascontiguousarray(self.pool[::stride])
        hessian = self.penalty + (2 * C * stride) * (sample.T @ sample)
        hessian[ridge] *= 1 + 8 * np.finfo(hessian.dtype).eps * len(hessian) ** 0.5
        factor = cholesky(hessian.T.astype(np.float64), overwrite_a=True, check_finite=False)
        # Products with the inverse are faster than triangular solves, and release the GIL.
        self.inverse_factor = dtrtri(factor, overwrite_c=True)[0].astype(hessian.dtype)

    def _rows(self, frames: np.ndarray) -> np.ndarray:
        rows = np.empty((len(frames), self.map.n_points + 1), self.map.dtype)
        rows[:, -1] = 1
        self.map(frames, out=rows[:, :-1])
        return rows

    def _positives(self, items: Matrices) -> Iterable[np.ndarray]:
        blocks, n_frames = _Recomputed(self._rows, items), sum(map(len, items))
        return blocks if n_frames * self.map.n_points > KEPT_VALUES else list(blocks)

    def __call__(self, speakers: Sequence[Speaker], tol: float = 1e-3) -> np.ndarray:
        """A row per speaker: the landmarks' coefficients, then the intercept."""
        return self._solve(self._problem(speakers), tol)

    def refined(self, step: GridStep, speakers: Sequence[Speaker]) -> tuple[np.ndarray, np.ndarray]:
        """The same rows, and for each the coefficients of a grid."""
        weights = self._solve(problem := self._problem(speakers), _TOL_BEFORE_STEP)
        rounded = weights.astype(self.pool.dtype)
        excesses, grids = 1 + rounded @ self.pool.T, []
        for i, (speaker, w, excess) in enumerate(zip(speakers, rounded, excesses, strict=True)):
            excess[speaker.own_rows] = 0
            shortfall = 1 - np.concatenate([block @ w for block in problem.positives[i]])
            own = Side.of(shortfall, problem.positive_costs[i], +1)
            impostors = Side.of(excess, problem.negative_costs[i], -1)
            grids.append(step(w[:-1], np.concatenate(speaker.items), own, impostors))
        return weights, np.array(grids)

    def _solve(self, problem: Problem, tol: float) -> np.ndarray:
        start = np.zeros((len(problem.positives), len(self.penalty)))
        return solve(problem, start, self._precondition, tol)

    def _problem(self, speakers: Sequence[Speaker]) -> Problem:
        own_rows = np.array([speaker.own_rows.indices(len(self.pool))[:2] for speaker in speakers])
        n_positive = np.array([sum(map(len, speaker.items)) for speaker in speakers])
        n_negative = len(self.pool) - np.diff(own_rows)[:, 0]
        positives = [self._positives(speaker.items) for speaker in speakers]
        costs = balanced_costs(self.C, n_positive, n_negative)
        return Problem(self.pool, own_rows, positives, *costs, self.penalty)

    def _precondition(self, gradients: np.ndarray) -> np.ndarray:
        return gradients.astype(self.pool.dtype) @ self.inverse_factor @ self.inverse_factor.T


def check_exact_size(n_frames: int) -> None:
    if n_frames > MAX_EXACT_FRAMES:
        raise ValueError(
            f"An exact SVM on {n_frames} frames is over the limit of {MAX_EXACT_FRAMES}: its "
            f"kernel matrix would take {8 * n_frames**2 / 1e9:.0f} GB. Use solver='auto', "
            "or lower max_impostor_frames."
        )


def solve_exact(
    kernel: Kernel, pool: np.ndarray, C: float, speakers: Sequence[Speaker]
) -> list[tuple[np.ndarray, np.ndarray, float]]:
    """LIBSVM's solutions: the coefficients of the pool and of the own frames, and the intercept.

    The pool's kernel matrix is computed once. Each speaker fills in the rows and columns after
    it, and what is left over there is padding of weight zero.
    """
    from sklearn.svm import SVC  # slow to import

    n_pool = len(pool)
    size = n_pool + max(sum(map(len, speaker.items)) for speaker in speakers)
    gram = np.zeros((size, size))
    against_pool = KernelMap(kernel, pool.astype(np.float64))
    against_pool(pool, out=gram[:n_pool, :n_pool])
    solutions = []
    for speaker in speakers:
        frames = np.concatenate(speaker.items, dtype=np.float64)
        own = slice(n_pool, n_pool + len(frames))
        against_pool(frames, out=gram[own, :n_pool])
        gram[:n_pool, own] = gram[own, :n_pool].T
        KernelMap(kernel, frames)(frames, out=gram[own, own])
        used = np.arange(size) < own.stop
        used[speaker.own_rows] = False
        is_own = np.arange(size) >= n_pool
        costs = balanced_costs(C, np.array(len(frames)), np.array(used[:n_pool].sum()))
        # LIBSVM drops rows of weight zero, and then misreads a precomputed kernel.
        weights = np.where(used, np.where(is_own, *costs), 1e-300)
        # Shrinking saves kernel values, which cost nothing here, and scatters the reads.
        svm = SVC(kernel="precomputed", shrinking=False)
        with config_context(assume_finite=True):
            svm.fit(gram, is_own, sample_weight=weights)
        coefficients = np.zeros(size)
        coefficients[svm.support_] = svm.dual_coef_[0]
        coefficients *= used
        solutions.append((coefficients[:n_pool], coefficients[own], float(svm.intercept_[0])))
    return solutions
