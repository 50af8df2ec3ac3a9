"""Trial lists and score files."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from spkrec._base.types import FilePath
from spkrec.datasets._corpus import number, read_fields

_DIGITS = {"1": True, "0": False}
_WORDS = {"target": True, "nontarget": False, "tgt": True, "imp": False}
_LAYOUTS = "'1 a b' or '0 a b', 'a b target' or 'a b nontarget', 'a b tgt' or 'a b imp', or 'a b'"


def _label_column(place: str, fields: list[str]) -> tuple[int, dict[str, bool]]:
    if fields[-1].lower() in _WORDS:
        return 2, _WORDS
    if fields[0] in _DIGITS and fields[-1] in _DIGITS:
        raise ValueError(
            f"{place} is ambiguous: either end could be the label. Write 'a b target' or "
            "'a b nontarget'."
        )
    return 2 if fields[-1] in _DIGITS else 0, _DIGITS


def read_trials(path: FilePath) -> Bunch:
    """Read a trial list in the layout of VoxCeleb, Kaldi or VOiCES, or one without labels.

    The lines are ``1 a b`` or ``0 a b``; ``a b target`` or ``a b nontarget``; ``a b tgt`` or
    ``a b imp``; or ``a b``. The first line sets the layout.

    Parameters
    ----------
    path : path

    Returns
    -------
    Bunch
        The ids ``enrol`` and ``test``, and the bools ``target``, each of shape (n_trials,).
        Without labels, ``target`` is None.

    Examples
    --------
    >>> from pathlib import Path
    >>> from spkrec.datasets import read_trials
    >>> _ = Path("key.txt").write_text("1 a.wav b.wav\\n0 a.wav c.wav\\n")
    >>> read_trials("key.txt").target
    array([ True, False])
    """
    enrol, test, target, width = [], [], [], 0
    for place, fields in read_fields(path):
        if not width:
            width = 2 if len(fields) == 2 else 3
            column, labels = _label_column(place, fields) if width == 3 else (0, {})
        if len(fields) != width:
            raise ValueError(f"{place} has {len(fields)} fields. Expected {_LAYOUTS} throughout.")
        if labels:
            if fields[column].lower() not in labels:
                raise ValueError(
                    f"{place}: unknown label in {' '.join(fields)!r}. "
                    f"Expected {_LAYOUTS} throughout."
                )
            target.append(labels[fields.pop(column).lower()])
        enrol.append(fields[0])
        test.append(fields[1])
    if not enrol:
        raise ValueError(f"{path} has no trials. Expected {_LAYOUTS}.")
    return Bunch(
        enrol=np.array(enrol), test=np.array(test), target=np.array(target) if target else None
    )


def _pairs(trials: Mapping[str, ArrayLike]) -> list[tuple[str, str]]:
    return list(
        zip(*(np.asarray(trials[side], str).tolist() for side in ("enrol", "test")), strict=True)
    )


def write_scores(path: FilePath, trials: Mapping[str, ArrayLike], scores: ArrayLike) -> None:
    """Write a line ``<enrol> <test> <score>`` per trial, as Kaldi does, losing no digits.

    Parameters
    ----------
    path : path
    trials : Bunch, from `read_trials`
    scores : array of shape (n_trials,)

    Examples
    --------
    >>> from pathlib import Path
    >>> from spkrec.datasets import write_scores
    >>> write_scores("scores.txt", {"enrol": ["a"], "test": ["b"]}, [0.25])
    >>> Path("scores.txt").read_text()
    'a b 0.25\\n'
    """
    pairs, scores = _pairs(trials), np.asarray(scores, dtype=float)
    if scores.shape != (len(pairs),):
        raise ValueError(f"There are {len(pairs)} trials, but scores has shape {scores.shape}.")
    for name in {name for pair in pairs for name in pair}:
        if name.split() != [name] or name.startswith("#"):
            raise ValueError(
                f"The id {name!r} cannot be read back. Use no white space or leading #."
            )
    lines = [f"{a} {b} {score!r}\n" for (a, b), score in zip(pairs, scores.tolist(), strict=True)]
    Path(path).write_text("".join(lines), encoding="utf-8")


def read_scores(path: FilePath, trials: Mapping[str, ArrayLike]) -> np.ndarray:
    """Read any tool's score file, and put its scores in the order of the trials.

    The lines are ``<enrol> <test> <score>`` or ``<score> <enrol> <test>``, in any order. Scores
    of other trials are ignored, and a missing score is an error.

    Parameters
    ----------
    path : path
    trials : Bunch, from `read_trials`

    Returns
    -------
    ndarray of shape (n_trials,)

    Examples
    --------
    >>> from pathlib import Path
    >>> from spkrec.datasets import read_scores
    >>> _ = Path("scores.txt").write_text("a c -1.5\\na b 2\\n")
    >>> read_scores("scores.txt", {"enrol": ["a", "a"], "test": ["b", "c"]})
    array([ 2. , -1.5])
    """
    pairs = _pairs(trials)
    wanted, lines = set(pairs), list(read_fields(path))
    last, first = (sum(tuple(f[i : i + 2]) in wanted for _, f in lines) for i in (0, 1))
    scores: dict[tuple, float] = {}
    for place, fields in lines:
        ids = list(fields)
        score = number(ids.pop(0 if first > last else -1))
        if len(ids) != 2 or math.isnan(score):
            raise ValueError(
                f"{place}: expected two ids and a score such as -1.25, got {' '.join(fields)!r}."
            )
        if scores.setdefault(tuple(ids), score) != score:
            raise ValueError(f"{place}: the trial {' '.join(ids)!r} has two scores. Keep one.")
    if missing := [pair for pair in pairs if pair not in scores]:
        raise ValueError(
            f"{len(missing)} of {len(pairs)} trials have no score in {path}; the first is "
            f"{' '.join(missing[0])!r}. Score them, or take them out of the list."
        )
    return np.array([scores[pair] for pair in pairs])
