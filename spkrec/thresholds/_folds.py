"""The one fold loop: refit a model without some voices, so that they can be tried on it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import BaseCrossValidator

from spkrec._base.composition import final_step
from spkrec._base.splitting import fit_with_origin
from spkrec._base.types import Model
from spkrec._numerics.pooling import unit_length
from spkrec.gallery._speech import Speech
from spkrec.thresholds._trials import FEWEST_VOICES, NoThresholdError

_CLUSTERS_PER_FOLD = 4


class Fold(NamedTuple):
    """A model that was fitted without some voices, and recordings of those of the background."""

    model: Model
    background: Speech
    voices: np.ndarray
    rows: np.ndarray  # where these recordings stand among those of all folds


def most_recordings(rate: float) -> int:
    return int(np.clip(10 / rate, 1000, 30_000))


def _clustered(
    vectors: np.ndarray, voices: np.ndarray, is_impostor: np.ndarray, n_folds: int
) -> np.ndarray:
    """Numbers for the voices, with one for each cluster of the impostors' recordings."""
    from sklearn.cluster import KMeans  # slow to import

    groups = np.unique(voices, return_inverse=True)[1]
    _, firsts, numbers = np.unique(groups[is_impostor], return_index=True, return_inverse=True)
    X = np.nan_to_num(vectors[is_impostor][firsts])
    k_means = KMeans(min(_CLUSTERS_PER_FOLD * n_folds, len(X)), random_state=0)
    clusters = k_means.fit_predict(unit_length(X - X.mean(axis=0)))
    groups[is_impostor] = -1 - clusters[numbers]
    return groups


def _held_out(
    speech: Speech, voices: np.ndarray, is_impostor: np.ndarray, cv: int | BaseCrossValidator
) -> Iterator[np.ndarray]:
    if hasattr(cv, "split"):
        for _, test in cv.split(speech.X, speech.labels, voices):
            yield np.isin(voices, voices[test])
        return
    turn = np.full(len(speech), -1)
    for side in (is_impostor, ~is_impostor):
        names, numbers = np.unique(voices[side], return_inverse=True)
        turn[side] = numbers % cv if len(names) > 1 else -1
    yield from (turn == k for k in range(turn.max(initial=-1) + 1))


def hold_out(
    estimator: Model,
    speech: Speech,
    impostor_labels: np.ndarray,
    rate: float,
    cv: int | BaseCrossValidator = 3,
) -> tuple[Fold, ...]:
    """Clones of the estimator that each lack a part of the voices, until those are enough."""
    voices, is_impostor = speech.voices(impostor_labels), np.isin(speech.labels, impostor_labels)
    if len(np.unique(voices)) < FEWEST_VOICES:
        return ()
    originals = speech.originals(np.inf)
    # A stricter rate only adds rows, so fused members' trials line up whenever their folds ran.
    background = np.random.default_rng(0).permutation(originals[is_impostor[originals]])
    background = background[: most_recordings(rate)]
    # One label for all impostors hides who speaks. Clusters keep a voice on one side of a split.
    X, n_folds = np.asarray(speech.X), getattr(cv, "n_splits", 3)
    is_guessed = len(impostor_labels) == 1 and X.ndim == 2 and X.dtype.kind in "fiu"
    groups = _clustered(X, voices, is_impostor, n_folds) if is_guessed else voices
    # Each enrolled speaker needs a turn beside a background, and fused members the same trials.
    runs_all = is_guessed or (is_impostor.any() and len(speech.speakers) > len(impostor_labels) + 1)
    folds, tried = [], np.zeros(len(speech), dtype=bool)
    for held in _held_out(speech, groups, is_impostor, cv):
        seen = speech.take(np.flatnonzero(~held))
        try:
            model = fit_with_origin(clone(estimator), seen.X, seen.labels, seen.origin)
        except ValueError as error:  # as when PCA is to keep more components than are left
            raise NoThresholdError(f"fitting it without some speakers failed ({error})") from error
        if np.isin(speech.labels[held], final_step(model).speakers_).any():
            raise NoThresholdError("it is frozen, and cannot be fitted without some speakers")
        rows = np.flatnonzero(held[background])
        folds.append(Fold(model, speech.excerpts(background[rows]), voices[background[rows]], rows))
        tried |= held
        done = tried[originals].sum() >= max(1.5 / rate, 150) and len(set(voices[tried])) >= 10
        if done and not runs_all:
            break
    return tuple(folds)
