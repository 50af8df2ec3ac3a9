"""The diarization error rate."""

from typing import Literal, overload

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.utils import Bunch

from spkrec._base.parameters import check_between
from spkrec._base.turns import Turns, check_turns


def _activity(
    edges: np.ndarray, start: np.ndarray, end: np.ndarray, speaker: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The speakers, and whether each speaks in each span between two edges."""
    names, rows = np.unique(speaker, return_inverse=True)
    changes = np.zeros((len(names), len(edges)), np.int32)
    np.add.at(changes, (rows, edges.searchsorted(start)), 1)
    np.add.at(changes, (rows, edges.searchsorted(end)), -1)
    return names, changes.cumsum(axis=1)[:, :-1] > 0


def compare_turns(reference: Turns, hypothesis: Turns, collar: float) -> Bunch:
    check_between("collar", collar, inclusive=True)
    truth, guess = check_turns(reference, "reference"), check_turns(hypothesis, "hypothesis")
    boundaries = np.concatenate(truth[:2])
    collars = boundaries - collar, boundaries + collar, np.zeros(len(boundaries))
    edges = np.unique(np.concatenate([*truth[:2], *guess[:2], *collars[:2]]))
    seconds = np.diff(edges) * ~_activity(edges, *collars)[1].any(axis=0)
    (names, true), (labels, found) = _activity(edges, *truth), _activity(edges, *guess)
    together = (true * seconds) @ found.T
    rows, columns = linear_sum_assignment(together, maximize=True)
    n_true, n_found = true.sum(axis=0), found.sum(axis=0)
    n_right = (true[rows] & found[columns]).sum(axis=0)
    return Bunch(
        missed=float(np.maximum(n_true - n_found, 0) @ seconds),
        false_alarm=float(np.maximum(n_found - n_true, 0) @ seconds),
        confusion=float((np.minimum(n_true, n_found) - n_right) @ seconds),
        total=float(n_true @ seconds),
        pairing={
            str(labels[column]): str(names[row])
            for row, column in zip(rows, columns, strict=True)
            if together[row, column] > 0
        },
    )


@overload
def diarization_error_rate(
    reference: Turns, hypothesis: Turns, *, collar: float = ..., details: Literal[False] = ...
) -> float: ...
@overload
def diarization_error_rate(
    reference: Turns, hypothesis: Turns, *, collar: float = ..., details: Literal[True]
) -> Bunch: ...
def diarization_error_rate(
    reference: Turns, hypothesis: Turns, *, collar: float = 0.0, details: bool = False
) -> float | Bunch:
    """Missed, falsely detected and mislabelled speech, as a share of the reference's speech.

    The labels of the two sides are paired in the best way. Where several people speak at once,
    each of them counts.

    Parameters
    ----------
    reference, hypothesis : Bunch, dict or DataFrame
        With ``start``, ``end`` and ``speaker``, as from `read_rttm` and `diarize`.
    collar : float, default=0.0
        Seconds to leave out on *each* side of every boundary in the reference, as in NIST's
        evaluations, which use 0.25. pyannote.metrics counts both sides, and calls that 0.5.
    details : bool, default=False

    Returns
    -------
    float, or with `details` a Bunch
        It holds the ``rate``; the seconds ``missed``, ``false_alarm``, ``confusion`` and ``total``,
        which add up over a corpus; and the ``pairing`` from hypothesis to reference labels.

    Examples
    --------
    >>> from spkrec.metrics import diarization_error_rate
    >>> reference = {"start": [0, 4], "end": [4, 10], "speaker": ["ann", "bob"]}
    >>> diarization_error_rate(reference, {"start": [0, 5], "end": [5, 10], "speaker": [1, 2]})
    0.1
    """
    found = compare_turns(reference, hypothesis, collar)
    if found.total == 0:
        raise ValueError("The reference has no speech outside the collars, so there is no rate.")
    found.rate = (found.missed + found.false_alarm + found.confusion) / found.total
    return found if details else found.rate
