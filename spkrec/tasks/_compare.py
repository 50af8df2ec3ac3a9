"""Whether two recordings are of one speaker, who need not be enrolled."""

from copy import copy

import numpy as np
from sklearn.base import clone
from sklearn.utils import Bunch

from spkrec._base.composition import classifier_input, final_step, on_model_scale, snapshot
from spkrec._base.splitting import take
from spkrec._base.types import Item, Model, Utterances
from spkrec._base.validation import as_items, is_one_utterance
from spkrec.features._screening import spoken_parts
from spkrec.models._verifier import Verifier
from spkrec.tasks._judge import Judge, fitted_verifier
from spkrec.thresholds._front_end import learned_step

_PAIRS_PER_PASS = 128


class Comparison(Bunch):
    def __bool__(self) -> bool:
        """Or ``if compare(...)`` would accept everyone, as a dict with keys is true."""
        return bool(self.same)


def _for_strangers(model: Model) -> Model:
    """A snapshot of the model, if it has learned nothing from its own speakers."""
    verifier = final_step(model)
    if not (isinstance(verifier, Verifier) and verifier.network_prior()):
        verifier = fitted_verifier(model)
    step = learned_step(model, getattr(verifier, "speakers_", np.array([])))
    if verifier.threshold is None and (step is not None or verifier.trained_on_enrolled()):
        raise ValueError(
            "This model has learned from its enrolled speakers, so it cannot compare unseen "
            "ones. Compare with recipes.pretrained(), or give each step that learns a background."
        )
    return snapshot(model)


def _gallery_of_one(verifier: Verifier, item: Utterances) -> Verifier:
    if not hasattr(verifier, "classes_"):
        return clone(verifier).set_params(background=None).fit(item, ["guest"])
    others, alone = verifier.impostor_labels_, copy(verifier)
    if verifier.is_two_class:
        guest = verifier.speakers_[0]
    else:
        guest = others.max() + 1 if len(others) and others.dtype.kind != "U" else "\1guest"
    alone.drop_everyone()
    alone.add_speech(item, np.array([guest]), None)
    return alone


def _judge_pairs(model: Model, X: Utterances, n_pairs: int) -> tuple[np.ndarray, np.ndarray]:
    """Scores and decisions, where X holds one side of every pair and then the other."""
    verifier, items, rows = final_step(model), classifier_input(model, X), np.arange(2 * n_pairs)
    if verifier.network_prior() or (verifier.threshold is None and len(verifier.background_)):
        galleries = [_gallery_of_one(verifier, take(items, rows[[row]])) for row in rows]
        verifier, thresholds = galleries[0], [one.thresholds().verify for one in galleries]
    else:  # strangers score no higher against one recording than against the enrolled models
        thresholds = [Judge.of(model).thresholds.verify] * len(rows)
    guests, modelled = [(None, rows[[row]]) for row in rows], len(verifier.speakers_) + rows
    scores = verifier.score_pairs(items, modelled, np.roll(rows, n_pairs), guests)
    score, threshold = np.reshape([scores, thresholds], (2, 2, n_pairs)).mean(axis=1)
    return on_model_scale(model, score), score >= threshold


def _spoken(model: Model, X: Utterances, rows: np.ndarray) -> dict[int, Item]:
    parts = spoken_parts(model, take(X, rows), first=rows[0])
    return {
        rows[row]: item
        for found, part, is_spoken in parts
        for row, item, keep in zip(found, as_items(part), is_spoken, strict=True)
        if keep
    }


def compare(model: Model, a: Item | Utterances, b: Item | Utterances) -> Bunch:
    """Tell whether two recordings are of the same speaker. Neither need be enrolled.

    Each is enrolled for a moment and the other tried against it, so their order does not matter.
    About ``false_accept_rate`` of the pairs of different speakers pass for the same.

    Parameters
    ----------
    model : `recipes.pretrained`, fitted or not; or a fitted verifier, Pipeline or search
        One that has learned from its enrolled speakers, and not from a background, is refused.
    a, b : one recording each, or two sequences of n_pairs items

    Returns
    -------
    Bunch
        ``score`` and ``same``: a float and a bool, or arrays of shape (n_pairs,). Where a side
        holds less than 0.75 s of speech they are NaN and False. As a condition, it is ``same``.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from spkrec import CosineVerifier, compare
    >>> X, y = make_blobs([4] * 32, n_features=50, shuffle=False, random_state=0)
    >>> model = CosineVerifier().fit(X[8:], y[8:])
    >>> compare(model, [X[0], X[0]], [X[1], X[4]]).same
    array([ True, False])
    """
    is_one = is_one_utterance(a) and is_one_utterance(b)
    first, second = (as_items([side] if is_one_utterance(side) else side) for side in (a, b))
    if len(first) != len(second):
        raise ValueError(f"a has {len(first)} items and b has {len(second)}. Give as many of each.")
    scores, same = np.full(len(first), np.nan), np.zeros(len(first), dtype=bool)
    now = _for_strangers(model)
    for rows in np.array_split(np.arange(len(first)), 1 + len(first) // _PAIRS_PER_PASS):
        sides = _spoken(now, first, rows), _spoken(now, second, rows)
        if both := sorted(sides[0].keys() & sides[1].keys()):
            X = [side[row] for side in sides for row in both]
            scores[both], same[both] = _judge_pairs(now, X, len(both))
    if is_one:
        return Comparison(score=float(scores[0]), same=bool(same[0]))
    return Comparison(score=scores, same=same)
