"""Identification and verification error rates."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.labels import differ_in_kind
from spkrec._base.parameters import check_option
from spkrec.metrics._trials import Trials, crossing


def is_correct(y_true: ArrayLike, y_pred: ArrayLike) -> np.ndarray:
    y_true, y_pred = np.asarray(y_true), np.asarray(y_pred)
    if y_true.shape != y_pred.shape or not y_true.size or differ_in_kind(y_true, y_pred):
        raise ValueError(
            f"y_true ({y_true.shape}, {y_true.dtype}) and y_pred ({y_pred.shape}, {y_pred.dtype}) "
            "must each have one label per utterance, of the same type."
        )
    return y_true == y_pred


def correct_identification_ratio(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The share of recordings that were given to the right speaker (CIR).

    Parameters
    ----------
    y_true, y_pred : array of shape (n_utterances,)

    Returns
    -------
    float
        Between 0 and 1.

    References
    ----------
    M. Fedila and A. Amrouche, "SVM-RFE based feature selection for network speaker
    recognition task".

    Examples
    --------
    >>> from spkrec.metrics import correct_identification_ratio
    >>> correct_identification_ratio(["ann", "bob"], ["ann", "ann"])
    0.5
    """
    return float(np.mean(is_correct(y_true, y_pred)))


def equal_error_rate(
    y_true: ArrayLike, y_score: ArrayLike, *, method: str = "interpolated"
) -> float:
    """The error rate at the threshold where misses and false accepts are equally common (EER).

    Parameters
    ----------
    y_true : array of shape (n_trials,)
        1 or True for a target trial; 0, -1 or False otherwise.
    y_score : array of shape (n_trials,)
    method : {"interpolated", "convex_hull"}, default="interpolated"
        Join neighbouring operating points by straight lines, or take the ROC's convex hull.

    Returns
    -------
    float
        Between 0 and 1. Scores that point the wrong way give over 0.5, and a warning.

    References
    ----------
    N. Brümmer and E. de Villiers, "The BOSARIS toolkit", 2013.

    Examples
    --------
    >>> from spkrec.metrics import equal_error_rate
    >>> equal_error_rate([1, 0, 1], [0, 1, 2])
    0.5
    >>> round(equal_error_rate([1, 0, 1], [0, 1, 2], method="convex_hull"), 3)
    0.333
    """
    check_option("method", method, ("interpolated", "convex_hull"))
    trials = Trials.from_labels(y_true, y_score)
    rate = trials.equal_error_rate()
    if rate > 0.5 + 1e-12:
        warnings.warn(
            "The EER is over 0.5. A higher score must mean the same speaker: if these are "
            "distances, negate them.",
            stacklevel=2,
        )
    return rate if method == "interpolated" else crossing(*trials.convex_hull())


def det_curve(y_true: ArrayLike, y_score: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both error rates at every threshold: the detection error trade-off (DET).

    Parameters
    ----------
    y_true, y_score : array of shape (n_trials,)
        True or 1 for each target trial; and the scores, higher for the same speaker.

    Returns
    -------
    false_accept_rate, miss_rate, thresholds : ndarray of shape (n_distinct_scores + 1,)
        A score at or above the threshold is accepted. The thresholds rise to infinity.

    References
    ----------
    A. Martin et al., "The DET curve in assessment of detection task performance", 1997.

    Examples
    --------
    >>> from spkrec.metrics import det_curve
    >>> det_curve([1, 0, 1], [0, 1, 2])[:2]
    (array([1., 1., 0., 0.]), array([0. , 0.5, 0.5, 1. ]))
    """
    trials = Trials.from_labels(y_true, y_score)
    scores = np.concatenate(trials)
    order = scores.argsort(kind="stable")  # merges the two sorted runs in linear time
    scores = scores[order]
    starts = np.flatnonzero(np.concatenate([[True], scores[1:] != scores[:-1], [True]]))
    misses = np.append(0, np.cumsum(order < len(trials.targets)))[starts]
    false_accepts = len(trials.non_targets) - (starts - misses)
    thresholds = np.append(scores[starts[:-1]], np.inf)
    return false_accepts / len(trials.non_targets), misses / len(trials.targets), thresholds
