"""Scoring a long recording window by window."""

import numpy as np
from sklearn.utils import Bunch

from spkrec._base.composition import (
    bare_sample_rate,
    classifier_input,
    final_step,
    on_model_scale,
    snapshot,
)
from spkrec._base.items import Audio
from spkrec._base.parameters import check_between
from spkrec._base.types import Model, Recording
from spkrec.audio._load import load_recording
from spkrec.features._screening import spoken_parts
from spkrec.models._verifier import Verifier
from spkrec.tasks._judge import Judge, fitted_classifier, named


def window_samples(window: float, window_step: float, rate: int) -> tuple[int, int]:
    check_between("window", window, 1, inclusive=True)
    check_between("window_step", window_step)
    return round(window * rate), max(round(window_step * rate), 1)


def judge_windows(model: Model, windows: list[Audio], unknown: object) -> Bunch:
    """Each window's `speaker`, and its `scores` against the `speakers`: NaN without speech."""
    judge = Judge.of(model) if isinstance(fitted_classifier(model), Verifier) else None
    classifier = final_step(model := judge.model if judge else snapshot(model))
    speakers, found = classifier.speakers_, np.full(len(windows), -1)
    scores = np.full((len(windows), len(speakers)), np.nan)
    for rows, part, _ in spoken_parts(model, windows) if len(speakers) else ():
        scores[rows] = classifier.score_speakers(classifier_input(model, part))
        found[rows] = judge.best(scores[rows]) if judge else scores[rows].argmax(axis=1)
    names = named(speakers, found, unknown)
    return Bunch(speaker=names, speakers=speakers, scores=on_model_scale(model, scores))


def score_windows(
    model: Model,
    recording: Recording,
    *,
    window: float = 3.0,
    window_step: float = 1.0,
    unknown: object = None,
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
        has NaN scores and is `unknown`. A verifier names each window as `identify` does.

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
    fitted_classifier(model)
    samples, rate = load_recording(recording, None, bare_sample_rate(model))
    width, step = window_samples(window, window_step, rate)
    last = max(len(samples) - width, 0)
    starts = np.append(np.arange(0, last, step), last)
    ends = np.minimum(starts + width, len(samples))
    windows = [Audio(samples[start:end], rate) for start, end in zip(starts, ends, strict=True)]
    return Bunch(start=starts / rate, end=ends / rate, **judge_windows(model, windows, unknown))
