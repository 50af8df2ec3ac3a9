"""Trial lists and score files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from spkrec._base.rows import run_starts
from spkrec._base.types import FilePath
from spkrec.datasets._columns import Columns, read_columns
from spkrec.datasets._corpus import number

type Ids = tuple[np.ndarray, np.ndarray]  # of the models and of the tests

_DIGITS = {"1": True, "0": False}
_WORDS = {
    **dict.fromkeys(["target", "tgt", "true"], True),
    **dict.fromkeys(["nontarget", "non-target", "imp", "impostor", "false"], False),
}
_LAYOUTS = "'1 a b', 'a b target', 'a b' or a header with modelid and segmentid"


def _ids(table: Columns, first: int, has_sides: bool) -> Ids:
    """The two ids of each trial. Each side of a NIST call is a recording of its own."""
    enrol = table.cells[table.names.get("enrol", first)]
    test = table.cells[table.names.get("test", first + 1)]
    if "side" in table.names:
        sides = np.strings.lower(table.cells[table.names["side"]])
        test = np.where(has_sides | (sides != "a"), test + ":" + sides, test)
    return enrol, test


def _holds(column: np.ndarray, labels: Mapping[str, bool]) -> bool:
    return all(cell.lower() in labels for cell in column.tolist())


def _score_column(table: Columns, first: int) -> np.ndarray:
    """Beside the two ids there may be a label, before the score or after it."""
    if "score" in table.names:
        return table.cells[table.names["score"]]
    others = [*table.cells[:first], *table.cells[first + 2 :]]
    for labels in (_WORDS, _DIGITS):
        others = others if len(others) < 2 else [x for x in others if not _holds(x, labels)]
    if table.names or len(others) != 1:
        raise ValueError(
            f"{table.place(0)}: expected two ids and a score such as -1.25. Or name the columns "
            "in a header: enrol, test and score."
        )
    return others[0]


def _label_column(table: Columns) -> int | None:
    if table.names or len(table.cells) == 2:
        unnamed = (
            i for i in range(len(table.cells)) if table.names and i not in table.names.values()
        )
        found = (i for i in unnamed if _holds(table.cells[i], _DIGITS | _WORDS))
        return table.names.get("target", next(found, None))
    if len(table.cells) != 3:
        raise ValueError(f"{table.place(0)} is no trial. Expected {_LAYOUTS}.")
    if table.cells[2][0].lower() in _WORDS:
        return 2
    if all(_holds(table.cells[column], _DIGITS) for column in (0, 2)):
        raise ValueError(
            f"{table.place(0)} is ambiguous: either end could be the label. Write 'a b target' or "
            "'a b nontarget'."
        )
    return max((0, 2), key=lambda column: np.isin(table.cells[column], list(_DIGITS)).sum())


def read_trials(path: FilePath) -> Bunch:
    """Read a trial list in the layout of VoxCeleb, Kaldi, VOiCES or NIST, or one without labels.

    The lines are ``1 a b`` or ``0 a b``; ``a b target`` or ``a b nontarget``; ``a b tgt`` or
    ``a b imp``; or ``a b``. Commas may separate the fields. A header such as NIST's
    ``modelid segmentid side targettype`` names the columns. If it has a side b, the test ids end
    in ``:a`` and ``:b``, and `score_trials` reads that channel.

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
    column, target = _label_column(table := read_columns(path)), None
    if column is not None:
        known = _DIGITS if table.cells[column][0] in _DIGITS else _WORDS
        labels = list(map(known.get, map(str.lower, table.cells[column].tolist())))
        if None in labels:
            raise ValueError(
                f"{table.place(labels.index(None))}: unknown label. Expected {_LAYOUTS} throughout."
            )
        target = np.array(labels)
    sides = table.cells[table.names["side"]] if "side" in table.names else ()
    enrol, test = _ids(table, int(column == 0), has_sides=not set(sides) <= {"a", "A"})
    return Bunch(enrol=enrol, test=test, target=target)


def _sides(trials: Mapping[str, ArrayLike]) -> Ids:
    return np.asarray(trials["enrol"], str), np.asarray(trials["test"], str)


def _hashes(ids: Ids) -> np.ndarray:
    """A number for each pair, because numbers sort far faster than text."""
    total = np.zeros(len(ids[0]), np.uint64)
    for seed, side in enumerate(ids):
        codes = np.ascontiguousarray(side)[:, None].view(np.uint32)
        weights = np.random.PCG64(seed).random_raw(codes.shape[1])
        total += np.einsum("nk,k->n", codes, weights)
    return total


def _join(table: Columns, found: Ids, wanted: Ids, scores: np.ndarray) -> np.ndarray:
    """The row of each wanted pair."""
    have, need = _hashes(found), _hashes(wanted)
    order, asked, rows = have.argsort(), need.argsort(), np.empty(len(need), int)
    if len(starts := run_starts(have := have[order])) < len(have):
        last = np.maximum.reduceat(order, starts).repeat(np.diff(starts, append=len(have)))
        for row in last[~np.isclose(scores[order], scores[last], atol=1e-5)][:1].tolist():
            raise ValueError(f"{table.place(row)}: this trial has two scores. Keep one.")
        order = last
    rows[asked] = order.take(have.searchsorted(need[asked]), mode="clip")
    is_missing = (found[0].take(rows) != wanted[0]) | (found[1].take(rows) != wanted[1])
    if len(missing := np.flatnonzero(is_missing)):
        raise ValueError(
            f"{len(missing)} of {len(rows)} trials have no score in {table.path}; the first is "
            f"'{wanted[0][missing[0]]} {wanted[1][missing[0]]}'. Score them, or take them out."
        )
    return rows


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
    pairs = list(zip(*(side.tolist() for side in _sides(trials)), strict=True))
    scores = np.asarray(scores, dtype=float)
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

    The lines are ``<enrol> <test> <score>`` or ``<score> <enrol> <test>``, in any order, and
    may end in a label; or a header names the columns, as for `read_trials`. Scores of other
    trials are ignored, and a missing score is an error.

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
    table, wanted = read_columns(path), _sides(trials)
    known = set(wanted[0][:10_000].tolist())
    matches = [sum(map(known.__contains__, x[:10_000].tolist())) for x in table.cells[:-1]]
    first = int(np.argmax(matches)) if matches else 0
    cells = _score_column(table, first).tolist()
    try:
        scores = np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        scores = np.array(list(map(number, cells)))
    for row in np.flatnonzero(np.isnan(scores))[:1].tolist():
        raise ValueError(f"{table.place(row)}: expected two ids and a score such as -1.25.")
    found = _ids(table, first, has_sides=any(x.endswith((":a", ":b")) for x in wanted[1][:1]))
    is_in_order = all(map(np.array_equal, found, wanted, strict=True))
    return scores if is_in_order else scores[_join(table, found, wanted, scores)]
