"""Accepting, rejecting and naming voices."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from spkrec._base.composition import bare_sample_rate, classifier_input, layers, on_model_scale
from spkrec._base.items import Audio, log_energy_of
from spkrec._base.validation import (
    as_items,
    check_between,
    is_recording,
    labels_for,
)
from spkrec.audio._batch import map_recordings, reader_for
from spkrec.audio._load import load
from spkrec.features._extractor import Extractor
from spkrec.features._speech import is_speech, is_speech_contour
from spkrec.models._classifier import Verifier, speaker_indices
from spkrec.models._gallery import fitted_classifier

_MIN_SPEECH = 0.75
_WINDOWS_PER_PASS = 256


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


def _named(speakers: np.ndarray, known: np.ndarray, unknown: Any) -> np.ndarray:
    if np.asarray(unknown).dtype.kind != speakers.dtype.kind:
        speakers = speakers.astype(object)
    return np.where(
        known, speakers, np.array(unknown, None if speakers.dtype != object else object)
    )


def verify(model: Any, X: Any, claimed: Any, *, min_speech: float = _MIN_SPEECH) -> np.ndarray:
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
    threshold = verifier._accept_threshold()
    scores = verifier._trial_scores(classifier_input(model, X), speakers, np.arange(len(speakers)))
    return (scores >= threshold) & _holds_speech(model, X, min_speech)


def identify(
    model: Any, X: Any, *, unknown: Any = None, min_speech: float = _MIN_SPEECH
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
    threshold = verifier._accept_threshold(best_of_all=True)
    scores = verifier._speaker_scores(classifier_input(model, X))
    known = (scores.max(axis=1) >= threshold) & _holds_speech(model, X, min_speech)
    return _named(verifier.speakers_[scores.argmax(axis=1)], known, unknown)


def score_windows(
    model: Any, recording: Any, *, window: float = 3.0, step: float = 1.0, unknown: Any = None
) -> Bunch:
    """Score a long recording window by window, to see who of the enrolled speaks when.

    Parameters
    ----------
    model : fitted Pipeline or search that takes recordings
    recording : one recording
    window : float, default=3.0
        In seconds; at least 1.
    step : float, default=1.0
        In seconds. A last window is added so that the end is covered.
    unknown : object, default=None

    Returns
    -------
    Bunch
        ``start`` and ``end`` in seconds and ``speaker``, each of shape (n_windows,);
        ``speakers``; and ``scores`` of shape (n_windows, n_speakers). A window without speech
        has NaN scores and is `unknown`. So is a stranger's name, if the model has a threshold.

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec import recipes, score_windows
    >>> from spkrec.datasets import make_speakers
    >>> X, y = make_speakers(2, 2, return_X_y=True)
    >>> talk = np.concatenate([X[0].samples, X[2].samples]), 16000
    >>> score_windows(recipes.mfcc_gmm().fit(X, y), talk, step=3).speaker.tolist()
    ['s00', 's01']
    """
    check_between("window", window, 1, inclusive=True)
    check_between("step", step)
    classifier = fitted_classifier(model)
    samples, rate = load(recording, None, bare_sample_rate(model)).audio
    width = min(round(window * rate), len(samples))
    last = len(samples) - width
    starts = np.append(np.arange(0, last, max(round(step * rate), 1)), last)
    windows = [Audio(samples[start : start + width], rate) for start in starts]
    spoken = np.flatnonzero([is_speech(audio, _MIN_SPEECH) for audio in windows])

    speakers, score, threshold = classifier.classes_, classifier.score_samples, -np.inf
    if isinstance(classifier, Verifier):
        speakers, score = classifier.speakers_, classifier._speaker_scores
        if (
            classifier.threshold is not None
            or classifier.threshold_ is not None
            or len(speakers) == 1
        ):
            threshold = classifier._accept_threshold(best_of_all=True)
    scores = np.full((len(windows), len(speakers)), np.nan)
    for first in range(0, len(spoken), _WINDOWS_PER_PASS):
        rows = spoken[first : first + _WINDOWS_PER_PASS]
        scores[rows] = score(classifier_input(model, [windows[row] for row in rows]))
    return Bunch(
        start=starts / rate,
        end=(starts + width) / rate,
        speaker=_named(speakers[scores.argmax(axis=1)], scores.max(axis=1) >= threshold, unknown),
        speakers=speakers,
        scores=on_model_scale(model, scores),
    )
