"""Many one-against-the-rest linear SVMs with the squared hinge loss, solved together."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

_BLOCK_VALUES = 2**17
_MAX_EVALUATIONS = 300
_MEMORY = 10


class Problem(NamedTuple):
    """SVMs that share one pool of negatives. Every row ends in a constant 1, for the intercept."""

    pool: np.ndarray  # (n_pool, n_terms)
    own_rows: np.ndarray  # (n_svms, 2): the span of the pool that is no negative for each
    positives: Sequence[Iterable[np.ndarray]]  # blocks of rows, for each SVM
    positive_costs: np.ndarray  # (n_svms,)
    negative_costs: np.ndarray
    penalty: np.ndarray | None = None  # the matrix in w @ penalty @ w / 2; None is the identity


def balanced_costs(
    C: float, n_positive: np.ndarray, n_negative: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The costs of scikit-learn's class_weight="balanced"."""
    half = C * (n_positive + n_negative) / 2
    return half / n_positive, half / n_negative


def objective(
    problem: Problem, weights: np.ndarray, svms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The value and gradient for the SVMs numbered `svms`, whose weights are the rows given."""
    w = weights.astype(problem.pool.dtype)
    loss, gradient = _negative_loss(problem, w, svms)
    loss *= problem.negative_costs[svms]
    gradient *= problem.negative_costs[svms, None]
    for row, svm in enumerate(svms):
        cost = problem.positive_costs[svm]
        for block in problem.positives[svm]:
            shortfall = np.maximum(1 - block @ w[row], 0)
            loss[row] += cost * float(shortfall @ shortfall)
            gradient[row] -= cost * (shortfall @ block)
    penalised = weights if problem.penalty is None else w @ problem.penalty
    return loss + np.vecdot(penalised, weights) / 2, 2 * gradient + penalised


def _negative_loss(
    problem: Problem, weights: np.ndarray, svms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    with_margin = weights.copy()
    with_margin[:, -1] += 1
    spans = problem.own_rows[svms]
    loss, gradient = np.zeros(len(svms)), np.zeros(weights.shape)
    step = max(_BLOCK_VALUES // max(weights.shape), 128)
    for start in range(0, len(problem.pool), step):
        block = problem.pool[start : start + step]
        excess = with_margin @ block.T
        excess.clip(0, np.inf, out=excess)
        for row in np.flatnonzero((spans[:, 0] < start + step) & (spans[:, 1] > start)):
            excess[row, max(spans[row, 0] - start, 0) : spans[row, 1] - start] = 0
        loss += np.vecdot(excess, excess)
        gradient += excess @ block
    return loss, gradient


def solve(
    problem: Problem,
    start: np.ndarray,
    precondition: Callable[[np.ndarray], np.ndarray],
    tol: float,
) -> np.ndarray:
    """Minimise by L-BFGS, with `precondition` as the first guess at each inverse Hessian.

    Each SVM stops by itself, once it expects to gain less than the share `tol` of its objective,
    so that its result does not depend on the others.
    """
    weights, n_svms = start.astype(np.float64), len(start)
    values, gradients = objective(problem, weights, np.arange(n_svms))
    history: deque[tuple[np.ndarray, np.ndarray, np.ndarray]] = deque(maxlen=_MEMORY)
    scale, damping = np.ones((n_svms, 1)), np.ones((n_svms, 1))
    running = np.ones(n_svms, dtype=bool)
    for _ in range(_MAX_EVALUATIONS):
        step = -damping * _inverse_hessian_times(gradients, history, precondition, scale)
        finished = running & (-np.vecdot(step, gradients) <= 2 * tol * values)
        weights[finished] += step[finished]
        running &= ~finished
        if not running.any():
            break
        step[~running] = 0
        svms = np.flatnonzero(running)
        new_values, new_gradients = values.copy(), gradients.copy()
        new_values[svms], new_gradients[svms] = objective(problem, (weights + step)[svms], svms)

        # A step that went too far is not taken, but it still shows the curvature.
        change = new_gradients - gradients
        curvature = np.vecdot(step, change)[:, None]
        useful = curvature > 0
        history.append((step, change, np.divide(1, curvature, where=useful, out=0 * curvature)))
        np.divide(curvature, np.vecdot(change, precondition(change))[:, None], scale, where=useful)
        better = new_values < values
        weights[better] += step[better]
        values[better], gradients[better] = new_values[better], new_gradients[better]
        damping = np.where(better[:, None], 1, damping / 2)
    else:
        message = "The SVM solver did not converge. Lower C, or standardise the features."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return weights


def _inverse_hessian_times(
    gradients: np.ndarray,
    history: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]],
    precondition: Callable[[np.ndarray], np.ndarray],
    scale: np.ndarray,
) -> np.ndarray:
    """The two-loop recursion, for every row at once."""
    result, shares = gradients.copy(), []
    for step, change, inverse_curvature in reversed(history):
        shares.append(inverse_curvature * np.vecdot(step, result)[:, None])
        result -= shares[-1] * change
    result = scale * precondition(result)
    for step, change, inverse_curvature in history:
        result += (shares.pop() - inverse_curvature * np.vecdot(change, result)[:, None]) * step
    return result
