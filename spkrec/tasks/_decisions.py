"""Accepting, rejecting and naming voices."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from spkrec._base.composition import classifier_input, final_step, on_model_scale, snapshot
from spkrec._base.labels import labels_for, may_be_two_people
from spkrec._base.parameters import check_count
from spkrec._base.types import Model, Utterances
from spkrec._base.validation import count_utterances
from spkrec.features._screening import spoken_parts
from spkrec.features._speech import MIN_SPEECH
from spkrec.gallery._gallery import speaker_indices
from spkrec.tasks._judge import Judge, fitted_classifier, fitted_verifier, named


def verify(
    model: Model, X: Utterances, claimed: ArrayLike, *, min_speech: float = MIN_SPEECH
) -> np.ndarray:
    """Accept or reject each claim that a recording is of an enrolled speaker.

    Only the claimed speaker is scored. Silence, noise, tones and snippets are rejected whatever
    they score. Replayed and cloned voices are not detected.

    Parameters
    ----------
    model : fitted verifier, Pipeline or search
    X : sequence of n_utterances items
    claimed : one label, or array of shape (n_utterances,)
        A speaker who is not enrolled is an error.
    min_speech : float, default=0.75
        The least speech to accept, in seconds.

    Returns
    -------
    ndarray of bool, of shape (n_utterances,)

    Examples
    --------
    >>> from spkrec import recipes, verify
    >>> from spkrec.datasets import make_speakers
    >>> X, y = make_speakers(10, 4, return_X_y=True)
    >>> model = recipes.lpcc_svm().fit(X, y)
    >>> verify(model, [X[0], X[0]], ["s00", "s01"])
    array([ True, False])
    """
    verifier, claims = fitted_verifier(model), labels_for(X, claimed, "claimed")
    speaker_indices(verifier.speakers_, claims)  # before any trials run
    judge, accepted = Judge.of(model), np.zeros(len(claims), dtype=bool)
    speakers = speaker_indices(judge.verifier.speakers_, claims)
    for rows, part, is_spoken in spoken_parts(model, X, min_speech):
        items = classifier_input(judge.model, part)
        scores = judge.verifier.score_pairs(items, speakers[rows], np.arange(len(rows)))
        accepted[rows] = is_spoken & judge.decide(speakers[rows], scores, open_set=False)
    return accepted


def identify(
    model: Model, X: Utterances, *, unknown: object = None, min_speech: float = MIN_SPEECH
) -> np.ndarray:
    """Name the speaker of each recording, or answer `unknown` for a stranger.

    The threshold is stricter than that of `verify`, so that about ``false_accept_rate`` of the
    strangers get a name, however many speakers are enrolled.

    Parameters
    ----------
    model : fitted verifier, Pipeline or search
    X : sequence of n_utterances items
    unknown : object, default=None
    min_speech : float, default=0.75
        The least speech to name, in seconds. Silence, noise and tones are `unknown` too.

    Returns
    -------
    ndarray of shape (n_utterances,)

    Examples
    --------
    >>> from spkrec import identify, recipes
    >>> from spkrec.datasets import make_speakers
    >>> X, y = make_speakers(25, 2, return_X_y=True)
    >>> model = recipes.recognizer(background=y[6:-2]).fit(X[:-2], y[:-2])
    >>> identify(model, [X[0], X[-1]]).tolist()
    ['s00', None]
    """
    judge, found = Judge.of(model), np.full(count_utterances(X), -1)
    speakers = judge.verifier.speakers_
    if judge.verifier.is_two_class and may_be_two_people(judge.verifier.classes_):
        raise ValueError(
            "The labels 0 and 1 mean impostor and target, so identify would never name 0. If they "
            "are two people, fit with names. Otherwise use verify(model, X, 1)."
        )
    for rows, part, is_spoken in spoken_parts(model, X, min_speech) if len(speakers) else ():
        best, scores = judge.verifier.best_speakers(classifier_input(judge.model, part), 1)
        is_known = is_spoken & judge.decide(best := best.ravel(), scores.ravel(), open_set=True)
        found.put(rows, np.where(is_known, best, -1))
    return named(speakers, found, unknown)


def top_speakers(model: Model, X: Utterances, k: int = 5) -> Bunch:
    """The enrolled speakers who match each utterance best. Nobody is turned away.

    Parameters
    ----------
    model : fitted classifier, Pipeline or search
    X : sequence of n_utterances items
    k : int, default=5
        If fewer are enrolled, all of them are listed.

    Returns
    -------
    Bunch
        ``speaker`` and ``score``, each of shape (n_utterances, k), best first.

    Examples
    --------
    >>> from spkrec import CosineVerifier, top_speakers
    >>> model = CosineVerifier().fit([[1, 0], [0, 1], [-1, 0]], ["ann", "bob", "cy"])
    >>> top = top_speakers(model, [[3, 4]], 2)
    >>> top.speaker.tolist(), top.score.tolist()
    ([['bob', 'ann']], [[0.8, 0.6]])
    """
    check_count("k", k)
    fitted_classifier(model)
    classifier = final_step(now := snapshot(model))
    best, scores = np.empty((count_utterances(X), 0), int), np.empty((len(X), 0))
    if len(classifier.speakers_):
        best, scores = classifier.best_speakers(classifier_input(now, X), k)
    return Bunch(speaker=classifier.speakers_[best], score=on_model_scale(now, scores))
