"""Accepting, rejecting and naming voices."""

from typing import Any

import numpy as np

from spkrec._base.composition import classifier_input, layers
from spkrec._base.items import log_energy_of
from spkrec._base.labels import labels_for
from spkrec._base.parameters import check_between
from spkrec._base.validation import as_items, is_recording
from spkrec.audio._batch import decoded, map_recordings, reader_for
from spkrec.features._extractor import Extractor
from spkrec.features._speech import is_speech, is_speech_contour
from spkrec.models._classifier import Verifier, speaker_indices
from spkrec.models._front_end import accept_thresholds
from spkrec.models._gallery import fitted_classifier

MIN_SPEECH = 0.75
_MOST_FILES_HELD = 512


def fitted_verifier(model: Any) -> Verifier:
    classifier = fitted_classifier(model)
    if not isinstance(classifier, Verifier):
        raise TypeError(
            f"{type(classifier).__name__} is closed-set: it cannot reject a voice. Use its "
            "predict for the best enrolled speaker, or GMMUBMVerifier to accept and reject."
        )
    return classifier


def _takes_audio(model: Any) -> bool:
    return any(isinstance(part, Extractor) for part in layers(model)[0].get_params().values())


def _holds_speech(model: Any, X: Any, min_speech: float) -> np.ndarray:
    """Which utterances sound like speech. Vectors and the user's own matrices cannot tell."""
    check_between("min_speech", min_speech, inclusive=True)
    items = as_items(X)
    if is_recording(items[0]) or _takes_audio(model):
        read = reader_for(model)
        return np.array(map_recordings(lambda item: is_speech(read(item), min_speech), X))
    return np.array(
        [
            (energy := log_energy_of(item)) is None
            or is_speech_contour(energy, item.frame_step, min_speech)
            for item in items
        ]
    )


def _read_once(model: Any, X: Any) -> Any:
    """Scoring and the speech check both read X. More files than this are not held in memory."""
    return decoded(model, X) if len(as_items(X)) <= _MOST_FILES_HELD else X


def best_match(scores: np.ndarray, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the highest score that reaches its threshold, and whether there is one."""
    accepted = scores >= thresholds
    return np.where(accepted, scores, -np.inf).argmax(axis=1), np.asarray(accepted.any(axis=1))


def named(speakers: np.ndarray, known: np.ndarray, unknown: Any) -> np.ndarray:
    """The speakers where they are known, else `unknown`, with neither cast to the other's type."""
    if np.asarray(unknown).dtype.kind == speakers.dtype.kind:
        return np.where(known, speakers, unknown)
    return np.where(known, speakers.astype(object), np.array(unknown, dtype=object))


def verify(model: Any, X: Any, claimed: Any, *, min_speech: float = MIN_SPEECH) -> np.ndarray:
    """Accept or reject each claim that a recording is of an enrolled speaker.

    Only the claimed speaker is scored. Noise, tones and snippets are rejected whatever they
    score. Replayed and cloned voices are not detected.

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
    verifier = fitted_verifier(model)
    speakers = speaker_indices(verifier.speakers_, labels_for(X, claimed, "claimed"))
    thresholds, X = accept_thresholds(model), _read_once(model, X)
    scores = verifier._trial_scores(classifier_input(model, X), speakers, np.arange(len(speakers)))
    return (scores >= thresholds[speakers]) & _holds_speech(model, X, min_speech)


def identify(
    model: Any, X: Any, *, unknown: Any = None, min_speech: float = MIN_SPEECH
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
        As for `verify`.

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
    verifier = fitted_verifier(model)
    thresholds, X = accept_thresholds(model, best_of_all=True), _read_once(model, X)
    scores = verifier._speaker_scores(classifier_input(model, X))
    best, known = best_match(scores, thresholds)
    return named(verifier.speakers_[best], known & _holds_speech(model, X, min_speech), unknown)
