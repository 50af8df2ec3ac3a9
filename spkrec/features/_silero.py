"""Voice activity detection by the Silero network."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import binary_propagation, maximum_filter1d

from spkrec._base.items import Audio, Sound, audio_like
from spkrec._base.parameters import check_between
from spkrec._base.transformers import RaggedTransformer
from spkrec._base.types import Recording, Utterances
from spkrec._base.validation import check_recordings
from spkrec._networks.files import network_path
from spkrec._networks.sessions import open_session
from spkrec.audio._batch import map_recordings, read_recording
from spkrec.audio._load import load
from spkrec.features._speech import DOUBTFUL, at_usual_level, listen

RATE, CHUNK = 16_000, 512
_CONTEXT = 64
_STREAM_CHUNKS, _WARM_UP_CHUNKS, _MOST_STREAMS = 625, 62, 24  # 20 s, 2 s
_CONFIRMING_CHUNKS = 5


def _steps(streams: np.ndarray) -> Iterator[np.ndarray]:
    """For rows of samples, each chunk's probability of speech, one chunk of every row at a time."""
    session = open_session(network_path("silero_vad"))
    state, rate = np.zeros((2, len(streams), 128), np.float32), np.array(RATE)
    streams = np.pad(streams, ((0, 0), (_CONTEXT, -streams.shape[1] % CHUNK)))
    for start in range(0, streams.shape[1] - _CONTEXT, CHUNK):
        chunks = streams[:, start : start + _CONTEXT + CHUNK]
        probability, state = session.run(None, {"input": chunks, "state": state, "sr": rate})
        yield probability[:, 0]


def speech_probabilities(samples: np.ndarray) -> np.ndarray:
    """One per 32 ms. A long recording runs as several streams, which is three times as fast."""
    length, warm_up = _STREAM_CHUNKS * CHUNK, _WARM_UP_CHUNKS * CHUNK
    starts, parts = np.arange(0, max(len(samples) - warm_up, 1), length), []
    if len(samples) == 0:
        return np.empty(0, np.float32)
    for group in np.array_split(starts, 1 + len(starts) // _MOST_STREAMS):
        rows = [at_usual_level(samples[start : start + warm_up + length]) for start in group]
        streams = np.array([np.pad(row, (0, len(rows[0]) - len(row))) for row in rows])
        found = np.transpose(list(_steps(streams)))
        parts += [
            row[_WARM_UP_CHUNKS * (start > 0) :] for start, row in zip(group, found, strict=True)
        ]
    return np.concatenate(parts)[: -(-len(samples) // CHUNK)]


def speech_chunks(samples: np.ndarray, threshold: float = 0.5, hangover: float = 0) -> np.ndarray:
    """Speech starts at the threshold, and lasts until the probability is well below it."""
    probabilities = speech_probabilities(samples)
    is_speech = binary_propagation(
        probabilities >= threshold, mask=probabilities >= 0.7 * threshold
    )
    return maximum_filter1d(is_speech, 2 * round(hangover * RATE / CHUNK) + 1)


def listen_twice(audio: Audio) -> Sound:
    """`listen`, confirmed by the network. Each lets in sounds that the other does not."""
    if (sound := listen(audio)).likeness < DOUBTFUL:
        return sound
    samples, count = load(audio, RATE, None).audio.samples, 0
    for piece in np.array_split(samples, 1 + len(samples) // (_STREAM_CHUNKS * CHUNK)):
        for probability in _steps(at_usual_level(piece)[None]):
            if (count := count + (probability[0] >= 0.5)) == _CONFIRMING_CHUNKS:
                return sound
    return sound._replace(likeness=0)


class SileroVAD(RaggedTransformer):
    """Cut out of each recording whatever a network does not take for speech.

    Unlike `EnergyVAD` it also removes loud noise and music, and it takes about a hundred times as
    long. It goes before the extractor, and needs the ``onnx`` extra. The network comes from the
    folder in ``SPKREC_MODELS``, or else from the model hub.

    Parameters
    ----------
    threshold : float, default=0.5
        The probability of speech at which speech starts.
    hangover : float, default=0.1
        Also keep this many seconds on either side of speech.
    sample_rate : int, default=None
        The rate to resample to, and that bare arrays have.
    n_jobs : int, default=None
    verbose : int, default=0

    References
    ----------
    Silero Team, "Silero VAD: pre-trained enterprise-grade voice activity detector", version 6.2.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from spkrec import GMMSpeakerID, MFCCExtractor, SileroVAD
    >>> model = make_pipeline(SileroVAD(), MFCCExtractor(), GMMSpeakerID())
    """

    def __init__(
        self,
        threshold: float = 0.5,
        *,
        hangover: float = 0.1,
        sample_rate: int | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.threshold = threshold
        self.hangover = hangover
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Check X, a sequence of recordings. There is nothing to learn."""
        check_recordings(X)
        return self

    def listen(self, audio: Audio) -> Sound:
        """The speech check of `verify` and `identify` in a pipeline with this step."""
        sound = listen(audio)
        is_heard = sound.likeness and self._keep(audio).any()
        return sound if is_heard else sound._replace(likeness=0)

    def _keep(self, audio: Audio) -> np.ndarray:
        chunks = speech_chunks(load(audio, RATE, None).audio.samples, self.threshold, self.hangover)
        ends = np.arange(len(chunks) + 1) * CHUNK * audio.sample_rate // RATE
        ends[-1] = max(int(ends[-1]), len(audio.samples))
        return chunks.repeat(np.diff(ends))[: len(audio.samples)]

    def _transform(self, X: Utterances) -> list[Audio]:
        check_between("threshold", self.threshold, 0, 1)
        check_between("hangover", self.hangover, 0, 60, inclusive=True)
        open_session(network_path("silero_vad"))  # so that its error is not blamed on an item

        def cut(item: Recording) -> Audio:
            audio = read_recording(item, self.sample_rate, self.sample_rate)
            if not len(audio.samples) or not (keep := self._keep(audio)).any():
                raise ValueError("it holds no speech. Remove it.")
            return audio_like(item, audio.samples[keep], audio.sample_rate)

        return map_recordings(cut, X, self.n_jobs, self.verbose, type(self).__name__)
