"""Which utterances of X hold enough speech to be decided on."""

from collections.abc import Iterator

import numpy as np

from spkrec._base.composition import bare_sample_rate, front_end
from spkrec._base.items import Frames, SourcedAudio, Vectors, audio_like
from spkrec._base.parameters import check_between
from spkrec._base.types import Model, Utterances
from spkrec._base.validation import (
    as_items,
    blame,
    check_recordings,
    count_utterances,
    is_recording,
)
from spkrec.audio._load import load
from spkrec.features._speech import MIN_SPEECH, listen, speech_in_contour

_RECORDINGS_PER_PASS = 256


def takes_audio(model: Model, X: Utterances) -> bool:
    """Bare arrays are audio only if the model states their rate."""
    is_table = getattr(X, "ndim", 1) > 1 and count_utterances(X) and np.asarray(X).dtype != object
    first = None if is_table else as_items(X)[0]
    return is_recording(first) or (not isinstance(first, Frames) and bool(bare_sample_rate(model)))


def _seconds(item: object) -> float:
    if not isinstance(item, Frames) or item.log_energy is None or item.frame_step is None:
        return np.inf
    return item.sound.speech if item.sound else speech_in_contour(item.log_energy, item.frame_step)


def _is_spoken(X: Utterances, min_speech: float) -> np.ndarray:
    """Of frames or vectors. The user's own cannot tell, and pass."""
    if isinstance(X, Vectors) and X.sounds is not None:
        seconds = [np.inf if sound is None else sound.speech for sound in X.sounds]
    elif getattr(X, "ndim", 1) > 1:
        seconds = [np.inf] * len(X)
    else:
        seconds = list(map(_seconds, as_items(X)))
    return np.greater(seconds, 0) & np.greater_equal(seconds, min_speech)


def spoken_parts(
    model: Model, X: Utterances, min_speech: float = MIN_SPEECH, first: int = 0
) -> Iterator[tuple[np.ndarray, Utterances, np.ndarray]]:
    """X in parts to score: their rows, the utterances, and which of those hold speech.

    Each file is decoded once, and recordings without speech are left out. Errors count the
    items from `first`.
    """
    check_between("min_speech", min_speech, inclusive=True)
    if not takes_audio(model, X):
        yield np.arange(len(X)), X, _is_spoken(X, min_speech)
        return
    items = check_recordings(X)
    bare_rate = None if all(map(is_recording, items)) else bare_sample_rate(model)
    listens = next((step.listen for step in front_end(model) if hasattr(step, "listen")), listen)
    for start in range(0, len(items), _RECORDINGS_PER_PASS):
        spoken: dict[int, SourcedAudio] = {}
        for row, item in enumerate(items[start : start + _RECORDINGS_PER_PASS], start):
            with blame(item, first + row):
                audio = load(item, None, bare_rate).audio
            if (sound := listens(audio)).speech > 0 and sound.speech >= min_speech:
                spoken[row] = audio_like(item, *audio)
                spoken[row].sound = sound
        if spoken:
            yield np.array(list(spoken)), list(spoken.values()), np.ones(len(spoken), dtype=bool)


def holds_speech(model: Model, X: Utterances) -> np.ndarray:
    result = np.zeros(len(X), dtype=bool)
    for rows, _, is_spoken in spoken_parts(model, X):
        result[rows] = is_spoken
    return result
