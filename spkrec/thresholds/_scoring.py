"""Scoring the trials of a fitted model, and of its folds."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from spkrec._base.composition import ask, classifier_input, final_step, on_model_scale
from spkrec._base.rows import evenly
from spkrec._base.types import Label, Model, Utterances
from spkrec.gallery._speech import Speech
from spkrec.thresholds._folds import Fold, most_recordings
from spkrec.thresholds._trials import FEWEST_VOICES, NonTargets, Trials

_MOST_MODELS, _MOST_REMADE_MODELS = 256, 32


def _grid(
    model: Model,
    X: Utterances,
    n_tests: int,
    models: np.ndarray,
    guests: Sequence[tuple[Label, np.ndarray]] = (),
) -> np.ndarray:
    """The first `n_tests` utterances against these models, numbered as in `score_pairs`."""
    pairs = np.tile(models, n_tests), np.arange(n_tests).repeat(len(models))
    return ask(model, "score_pairs", X, *pairs, guests).reshape(n_tests, len(models))


def _against_others(model: Model, tests: Speech, columns: np.ndarray) -> NonTargets:
    """The tests against those of the speakers in `columns` whom the model has."""
    classifier = final_step(model)
    speakers, scores = classifier.speakers_, np.full((len(tests), len(columns)), np.nan)
    if (known := np.isin(columns, speakers)).any():
        scores[:, known] = _grid(model, tests.X, len(tests), speakers.searchsorted(columns[known]))
    scores[tests.labels[:, None] == columns] = np.nan
    trials = NonTargets.of(scores, tests.labels, columns)
    if known.sum() == len(speakers):
        return trials
    two, best = classifier.best_speakers(classifier_input(model, tests.X), 2)
    other = np.arange(len(tests)), (speakers[two[:, 0]] == tests.labels).astype(int)
    return replace(trials, best=on_model_scale(model, best[other]), rivals=speakers[two[other]])


def _by_folds(folds: Sequence[Fold], tests: Speech, enrolled: NonTargets) -> NonTargets:
    """The `enrolled` trials again, each by the fold that lacks the test's speaker."""
    scores, best = np.full_like(enrolled.scores, np.nan), np.full(len(tests), np.nan)
    rivals = enrolled.rivals.copy()
    for fold in folds:
        if len(rows := np.flatnonzero(~np.isin(tests.labels, final_step(fold.model).speakers_))):
            part = _against_others(fold.model, tests.take(rows), enrolled.models)
            scores[rows], best[rows], rivals[rows] = part.scores, part.best, part.rivals
    return replace(enrolled, scores=scores, best=best, rivals=rivals)


def _background_trials(folds: Sequence[Fold], enrolment: Speech) -> NonTargets:
    """Held-out background recordings against the enrolled, whom each fold models anew."""
    folds, speakers = [fold for fold in folds if len(fold.rows)], enrolment.speakers
    n_rows = max((fold.rows[-1] + 1 for fold in folds), default=0)
    scores, voices = np.full((n_rows, len(speakers)), np.nan), np.full(n_rows, -1)
    for fold in folds:
        n_tests, X = len(fold.rows), Speech.joined([fold.background, enrolment]).X
        guests = [(s, n_tests + np.flatnonzero(enrolment.labels == s)) for s in speakers.tolist()]
        first = len(final_step(fold.model).speakers_)
        scores[fold.rows] = _grid(fold.model, X, n_tests, first + np.arange(len(guests)), guests)
        _, firsts, numbers = np.unique(fold.voices, return_index=True, return_inverse=True)
        voices[fold.rows] = fold.rows[firsts[numbers]]
    return NonTargets.of(scores, voices, speakers)


def _targets(model: Model, speech: Speech) -> np.ndarray:
    """The lowest speaker's mean target score: with the test left out, and with it enrolled."""
    alone = [speech.of_speakers([speaker]) for speaker in speech.speakers]
    scores = []
    for own in (own for own in alone if len(own.originals(2)) > 1):
        rows, n = own.originals(3), len(own.originals(3))
        rests = (n + np.flatnonzero(own.origin != own.origin[row]) for row in rows)
        guests = [(own.labels[0].item(), rest) for rest in rests]
        speakers, X = final_step(model).speakers_, Speech.joined([own.excerpts(rows), own]).X
        models = np.append(speakers.searchsorted(own.labels[0]), len(speakers) + np.arange(n))
        grid = _grid(model, X, n, models, guests)
        scores.append([grid[:, 1:].diagonal().mean(), grid[:, 0].mean()])
    return np.array(min(scores, default=[np.nan] * 2))


def _mismatch(own: np.ndarray, folds: Sequence[Fold]) -> float:
    others = np.concatenate([own[:0], *(fold.background.modulation for fold in folds)])
    others = others[~np.isnan(others[:, 0])]
    if len(own) == 0 or len(others) < FEWEST_VOICES:
        return np.nan
    distances = (own.mean(axis=0) - np.median(others, axis=0)) / (others.std(axis=0) + 1e-3)
    return float(np.sqrt(np.mean(distances**2)))


def run_trials(
    model: Model,
    speech_of: Callable[[np.ndarray], Speech],
    folds: Sequence[Fold],
    rate: float,
    *,
    learns_speakers: bool,
) -> Trials:
    """The trials of a fitted model. If it `learns_speakers`, the folds must hold those out too."""
    speakers, most = final_step(model).speakers_, most_recordings(rate)

    def some(count: float) -> np.ndarray:
        return speakers[evenly(len(speakers), count)]

    enrolment, few = speech_of(some(most)), speech_of(some(_MOST_REMADE_MODELS))
    tests = enrolment.excerpts(enrolment.originals(most))
    enrolled = _against_others(model, tests, some(_MOST_MODELS))
    held_out = _by_folds(folds, tests, enrolled) if learns_speakers else enrolled
    background = _background_trials(folds, few)
    if learns_speakers and len(background.scores):  # a refit can lower all scores; keep the higher
        whole = _background_trials([fold._replace(model=model) for fold in folds], few)
        background = max(background, whole, key=lambda trials: np.quantile(trials.values, 0.95))
    has_prior = len(background.scores) or final_step(model).network_prior()
    targets = _targets(model, speech_of(some(4))) if has_prior else np.full(2, np.nan)
    heard = tests.modulation[~np.isnan(tests.modulation[:, 0])].astype(float)
    sound = _mismatch(heard, folds), float(heard.mean()) if len(heard) else np.nan
    return Trials(len(speakers), enrolled, held_out, background, targets, *sound)
