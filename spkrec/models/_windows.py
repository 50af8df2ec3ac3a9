"""Scoring a long recording window by window."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from spkrec._base.composition import bare_sample_rate, classifier_input, on_model_scale
from spkrec._base.items import Audio
from spkrec._base.parameters import check_between
from spkrec.audio._load import load
from spkrec.features._speech import is_speech
from spkrec.models._classifier import Verifier
from spkrec.models._decisions import MIN_SPEECH, best_match, named
from spkrec.models._front_end import accept_thresholds
from spkrec.models._gallery import fitted_classifier
from spkrec.models._threshold import FEWEST_VOICES

_WINDOWS_PER_PASS = 256


def score_windows(
    model: Any,
    recording: Any,
    *,
    window: float = 3.0,
    window_step: float = 1.0,
    unknown: Any = None,
) -> Bunch:
    """Score a long recording window by window, to see who of the enrolled speaks when.

    Parameters
    ----------
    model : fitted Pipeline or search that takes recordings
    recording : one recording
    window : float, default=3.0
        In seconds; at least 1.
    window_step : float, default=1.0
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
    >>> score_windows(recipes.mfcc_gmm().fit(X, y), talk, window_step=3).speaker.tolist()
    ['s00', 's01']
    """
    check_between("window", window, 1, inclusive=True)
    check_between("window_step", window_step)
    classifier = fitted_classifier(model)
    samples, rate = load(recording, None, bare_sample_rate(model)).audio
    width = min(round(window * rate), len(samples))
    last = len(samples) - width
    starts = np.append(np.arange(0, last, max(round(window_step * rate), 1)), last)
    windows = [Audio(samples[start : start + width], rate) for start in starts]
    spoken = np.flatnonzero([is_speech(audio, MIN_SPEECH) for audio in windows])

    speakers, score = classifier.classes_, classifier.score_samples
    thresholds = np.array(-np.inf)
    if isinstance(classifier, Verifier):
        speakers, score = classifier.speakers_, classifier._speaker_scores
        # A handful of speakers give no threshold, and their windows go to the best of them.
        blocked = classifier.obstacle_ is not None and len(speakers) > FEWEST_VOICES
        if classifier.threshold_ is not None or blocked or len(speakers) == 1:
            thresholds = accept_thresholds(model, best_of_all=True)
    scores = np.full((len(windows), len(speakers)), np.nan)
    for first in range(0, len(spoken), _WINDOWS_PER_PASS):
        rows = spoken[first : first + _WINDOWS_PER_PASS]
        scores[rows] = score(classifier_input(model, [windows[row] for row in rows]))
    best, known = best_match(scores, thresholds)
    return Bunch(
        start=starts / rate,
        end=(starts + width) / rate,
        speaker=named(speakers[best], known, unknown),
        speakers=speakers,
        scores=on_model_scale(model, scores),
    )
