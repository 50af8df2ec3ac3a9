"""From scores to log-likelihood ratios."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit

from spkrec.metrics._trials import Trials


class Calibration(NamedTuple):
    slope: float
    offset: float

    def __call__(self, scores: ArrayLike) -> np.ndarray:
        return self.slope * np.asarray(scores, float) + self.offset


def fit_calibration(y_true: ArrayLike, y_score: ArrayLike) -> Calibration:
    """Fit the line that turns scores into natural log-likelihood ratios with the least Cllr.

    Fit it on other speakers' trials than those that it is judged on.

    Parameters
    ----------
    y_true : array of shape (n_trials,)
        True or 1 for a target trial.
    y_score : array of shape (n_trials,)

    Returns
    -------
    A named tuple of ``slope`` and ``offset``. Call it on scores to get their ratios.

    Examples
    --------
    >>> from spkrec.metrics import fit_calibration
    >>> to_llr = fit_calibration([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6])
    >>> (to_llr([1, 6]) > 0).tolist()
    [False, True]
    """
    trials, y_score = Trials.from_labels(y_true, y_score), np.asarray(y_score, float)
    if not np.isfinite(y_score).all():
        raise ValueError("Some scores are infinite, so no line fits them. Clip them first.")
    mean, deviation = y_score.mean(), y_score.std() or 1
    targets, non_targets = ((side - mean) / deviation for side in trials)
    # One more trial of each kind at the other's median keeps the slope finite on perfect scores.
    sides = {
        -1: np.append(targets, np.median(non_targets)),
        1: np.append(non_targets, np.median(targets)),
    }

    def cost(line: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = 0.0, np.zeros(2)
        for sign, scores in sides.items():
            wrongness = sign * (line[0] * scores + line[1])
            pull = sign * expit(wrongness) / len(scores)
            value += np.logaddexp(0, wrongness).mean()
            gradient += pull @ scores, pull.sum()
        return value, gradient

    # Scores that say nothing must not turn the verifier's order round.
    slope, offset = minimize(cost, [1, 0], jac=True, bounds=[(1e-6, None), (None, None)]).x
    return Calibration(float(slope / deviation), float(offset - slope * mean / deviation))
