"""Who speaks when."""

from itertools import count

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from sklearn.utils import Bunch

from spkrec._base.composition import bare_sample_rate, classifier_input, final_step
from spkrec._base.items import SourcedAudio, audio_like
from spkrec._base.types import Model, Recording
from spkrec._base.validation import holds_vectors
from spkrec._numerics.pooling import unit_length
from spkrec.audio._load import load_recording
from spkrec.features._pauses import without_pauses
from spkrec.features._silero import CHUNK, RATE, speech_chunks
from spkrec.features._speech import DOUBTFUL, listen
from spkrec.models._classifier import SpeakerClassifier
from spkrec.models._clustering import Count, count_range
from spkrec.tasks._judge import Judge
from spkrec.tasks._voices import find_voices

# In Silero's chunks of 32 ms.
_WINDOW, _STEP, _LEAST_TO_CLUSTER = 47, 28, 31
_LONGEST_PAUSE, _SHORTEST_TURN = 15, 8
_WINDOWS_PER_CLIP = 4  # about the 4 s that thresholds are learned on


def _runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal values starts and ends, apart from runs of 0."""
    edges = np.flatnonzero(np.diff(values, prepend=0, append=0))
    keep = values[edges[:-1]] != 0
    return edges[:-1][keep], edges[1:][keep]


def _spans(samples: np.ndarray) -> np.ndarray:
    """The starts and ends of windows that cover each stretch of speech evenly."""
    is_speech = np.pad(speech_chunks(samples, threshold=0.35, hangover=0.03), _LONGEST_PAUSE)
    is_speech = minimum_filter1d(maximum_filter1d(is_speech, _LONGEST_PAUSE), _LONGEST_PAUSE)
    spans = []
    for start, end in zip(*_runs(is_speech[_LONGEST_PAUSE:-_LONGEST_PAUSE]), strict=True):
        n_windows = 1 + max(round((end - start - _WINDOW) / _STEP + 0.25), 0)
        width = _WINDOW if n_windows > 1 else end - start
        if width >= _SHORTEST_TURN:
            spans += [(x, x + width) for x in np.linspace(start, end - width, n_windows, dtype=int)]
    return np.reshape(spans, (-1, 2)).astype(int)


def _windows(samples: np.ndarray) -> tuple[np.ndarray, list[SourcedAudio]]:
    """Windows of speech. A stretch in which none sounds like speech is music or noise."""
    spans, windows, likeness = _spans(samples), [], []
    for start, end in spans * CHUNK:
        windows.append(window := audio_like(None, samples[start:end], RATE))
        window.sound = listen(window)
        is_heard = len(without_pauses(window.samples, RATE)) >= _SHORTEST_TURN * CHUNK / 2
        likeness.append(window.sound.likeness if is_heard else -1)
    stretch = np.cumsum(spans[:, 0] > np.roll(spans[:, 1], 1))
    has_speech = np.isin(stretch, stretch[np.greater_equal(likeness, DOUBTFUL)])
    rows = np.flatnonzero(has_speech & np.greater_equal(likeness, 0))
    return spans[rows], [windows[row] for row in rows]


def _timeline(spans: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each chunk's voice, counted from 1, by the scores of the windows around it."""
    total = np.zeros((spans.max(), scores.shape[1]), np.float32)
    for (start, end), own in zip(spans, scores, strict=True):
        total[start:end] += np.bartlett(end - start + 2)[1:-1, None] * own
    timeline = np.where(total.any(axis=1), total.argmax(axis=1) + 1, 0)
    for start, end in zip(*_runs(timeline), strict=True):
        if end - start < 2 * _SHORTEST_TURN:  # a flicker goes to the voice beside it
            beside = [*timeline[max(start - 1, 0) : start], *timeline[end : end + 1]]
            timeline[start:end] = next(filter(None, beside), timeline[start])
    return timeline


def _enrolled_name(judge: Judge, vectors: np.ndarray) -> object:
    """By the mean score of all the voice's clips, which a stranger cannot raise by talking on."""
    clips = np.array_split(vectors, max(len(vectors) // _WINDOWS_PER_CLIP, 1))
    length = np.linalg.norm(vectors, axis=1).mean()
    means = length * unit_length(np.array([clip.mean(axis=0) for clip in clips]))
    (best,) = judge.best(judge.verifier.score_speakers(means).mean(axis=0, keepdims=True))
    return judge.verifier.speakers_.item(best) if best >= 0 else None


def diarize(model: Model, recording: Recording, *, n_speakers: Count = None) -> Bunch:
    """Tell who speaks when. Needs the ``onnx`` extra.

    Silero VAD finds the speech, windows of 1.5 s are embedded and clustered, and each voice is
    then identified as a whole. Silence and music get no turn, and overlapping speech one name.

    Parameters
    ----------
    model : `recipes.pretrained`, fitted or not; or a Pipeline of an embedder and a verifier
        Its `n_jobs` and `verbose` apply.
    recording : one recording
    n_speakers : int or (least, most), default=None
        The number of voices, or limits on it, if known.

    Returns
    -------
    Bunch
        ``start`` and ``end`` in seconds and ``speaker``, each of shape (n_turns,). Voices that
        are not enrolled are "unknown_1", "unknown_2" and so on, in the order of appearance.

    Examples
    --------
    >>> from spkrec import diarize, recipes
    >>> diarize(recipes.pretrained(), "meeting.mp3").speaker  # doctest: +SKIP
    array(['unknown_1', 'unknown_2', 'unknown_1'], dtype=object)
    """
    least, most = count_range(n_speakers)
    classifier = final_step(model)
    if not isinstance(classifier, SpeakerClassifier):
        raise TypeError("diarize takes the model first, such as recipes.pretrained().")
    judge = Judge.of(model) if hasattr(classifier, "classes_") else None
    samples = load_recording(recording, RATE, bare_sample_rate(model)).samples
    spans, windows = _windows(samples)
    if not windows:
        return Bunch(start=np.empty(0), end=np.empty(0), speaker=np.empty(0, object))
    found = classifier_input(judge.model if judge else model, windows)
    if not holds_vectors(found):
        raise TypeError("diarize needs a vector per window. Use recipes.pretrained().")
    vectors, widths = np.asarray(found), spans[:, 1] - spans[:, 0]
    directions = unit_length(vectors)
    is_long = widths >= min(_LEAST_TO_CLUSTER, np.sort(widths)[-min(least, len(widths))])
    scores = directions @ find_voices(directions[is_long], least, most).T
    timeline, closest = _timeline(spans, scores), scores.argmax(axis=1)

    speakers = judge.verifier.speakers_ if judge else np.empty(0)
    unknown = (x for x in map("unknown_{}".format, count(1)) if x not in speakers.tolist())
    names: list[object] = []
    numbered = np.zeros_like(timeline)  # by name, so that two voices with one name are one turn
    for voice in dict.fromkeys(timeline[timeline > 0].tolist()):
        own = vectors[closest == voice - 1]
        name = _enrolled_name(judge, own) if judge and len(speakers) and len(own) else None
        names.append(next(unknown) if name is None else name)
        numbered[timeline == voice] = 1 + names.index(names[-1])
    start, end = _runs(numbered)
    return Bunch(
        start=start * CHUNK / RATE,
        end=np.minimum(end * CHUNK, len(samples)) / RATE,
        speaker=np.array(names, object)[numbered[start] - 1],
    )
