"""Detection costs, and the cost of log-likelihood ratios."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from spkrec._base.parameters import check_between
from spkrec.metrics._trials import Trials


def cost_weights(p_target: float, c_miss: float, c_fa: float) -> tuple[float, float]:
    """The weights of false accepts and of misses, where the better fixed decision costs 1."""
    check_between("p_target", p_target, 0, 1)
    check_between("c_miss", c_miss)
    check_between("c_fa", c_fa)
    false_accept, miss = c_fa * (1 - p_target), c_miss * p_target
    return false_accept / min(false_accept, miss), miss / min(false_accept, miss)


def min_dcf(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    p_target: float = 0.01,
    c_miss: float = 1,
    c_fa: float = 1,
) -> float:
    """The normalised detection cost at the best threshold (minDCF).

    Parameters
    ----------
    y_true, y_score : array of shape (n_trials,)
        True or 1 for each target trial; and the scores, higher for the same speaker.
    p_target : float, default=0.01
        The prior probability of a target trial.
    c_miss, c_fa : float, default=1
        The costs of a miss and of a false accept.

    Returns
    -------
    float
        0 is perfect, and 1 is no better than a fixed decision.

    References
    ----------
    N. Brümmer and E. de Villiers, "The BOSARIS toolkit", 2013.

    Examples
    --------
    >>> from spkrec.metrics import min_dcf
    >>> min_dcf([1, 0, 1], [0, 1, 2])
    0.5
    """
    weights = cost_weights(p_target, c_miss, c_fa)
    return float(np.dot(weights, Trials.from_labels(y_true, y_score).corners()).min())


def actual_dcf(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    p_target: float = 0.01,
    c_miss: float = 1,
    c_fa: float = 1,
) -> float:
    """The normalised detection cost at the Bayes threshold for log-likelihood ratios.

    Parameters
    ----------
    y_true : array of shape (n_trials,)
    y_score : array of shape (n_trials,)
        Natural log-likelihood ratios, as from `CalibratedVerifier`.
    p_target : float, default=0.01
    c_miss, c_fa : float, default=1

    Returns
    -------
    float
        At least `min_dcf`; the excess is the cost of poor calibration.

    References
    ----------
    N. Brümmer and E. de Villiers, "The BOSARIS toolkit", 2013.

    Examples
    --------
    >>> from spkrec.metrics import actual_dcf
    >>> actual_dcf([1, 0, 1], [3, -1, 6])
    0.5
    """
    weights = cost_weights(p_target, c_miss, c_fa)
    threshold = np.log(weights[0] / weights[1])
    return float(np.dot(weights, Trials.from_labels(y_true, y_score).errors(threshold)))


def cllr(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """The cost of log-likelihood ratios over all operating points (Cllr).

    Parameters
    ----------
    y_true : array of shape (n_trials,)
    y_score : array of shape (n_trials,)
        Natural log-likelihood ratios.

    Returns
    -------
    float
        In bits: 0 is perfect, and 1 is what always answering 0 costs.

    References
    ----------
    N. Brümmer and J. du Preez, "Application-independent evaluation of speaker detection",
    Computer Speech and Language, 2006.

    Examples
    --------
    >>> from spkrec.metrics import cllr
    >>> cllr([1, 0], [0, 0])
    1.0
    """
    targets, non_targets = Trials.from_labels(y_true, y_score)
    costs = [np.logaddexp(0, wrong, dtype=np.float64).mean() for wrong in (-targets, non_targets)]
    return float(np.mean(costs) / np.log(2))


def min_cllr(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """`cllr` after the best monotonic calibration, in which tied scores stay tied.

    Parameters
    ----------
    y_true, y_score : array of shape (n_trials,)
        True or 1 for each target trial; and the scores, higher for the same speaker.

    Returns
    -------
    float
        In bits, between 0 and 1.

    References
    ----------
    N. Brümmer and J. du Preez, "Application-independent evaluation of speaker detection",
    Computer Speech and Language, 2006.

    Examples
    --------
    >>> from spkrec.metrics import min_cllr
    >>> min_cllr([0, 1], [5, 6])
    0.0
    """
    non_targets, targets = np.abs(np.diff(Trials.from_labels(y_true, y_score).convex_hull()))
    entropy = entr(targets) + entr(non_targets) - entr(targets + non_targets)
    return float(entropy.sum() / (2 * np.log(2)))
