"""Recordings to vectors, by a pretrained network and the front end that it was trained with."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin

from spkrec._base.items import Audio, Sound, is_degraded, with_sounds
from spkrec._base.labels import check_labels
from spkrec._base.parameters import check_option
from spkrec._base.transformers import StatelessTransformer
from spkrec._base.types import Recording, Utterances
from spkrec._base.validation import check_recordings
from spkrec._networks.campplus import in_8_bits
from spkrec._networks.files import network_path
from spkrec._networks.sessions import Setup
from spkrec._numerics.pooling import unit_length
from spkrec.audio._batch import map_recordings
from spkrec.audio._load import stream
from spkrec.embedding._onnx import ONNXEmbedder
from spkrec.features import CMVN, FilterbankExtractor
from spkrec.features._pauses import without_pauses
from spkrec.features._silero import listen_twice
from spkrec.features._speech import (
    at_usual_level,
    combined,
    is_accept_or_reject,
    listen,
    require_speech,
    warn_if_narrow,
)

RATE = 16_000
_NETWORKS = ("campplus",)
_PIECE = 20 * RATE
_LEAST_SAMPLES = RATE // 10
_MOST_THREADS = 4  # for one recording; its layers are too small for more
# The network was trained on samples in [-1, 1], where Kaldi's floor on band energy bites sooner.
_FLOOR = np.log(np.finfo(np.float32).eps * np.float32(32768) ** 2)
_TOP_BAND = 74  # 6.5 kHz, above which wideband codecs send little
_ROLL_OFF = (1.5, 2.5)  # in nepers: most microphones have less, and AMR-WB has more


def _with_top_bands(frames: np.ndarray) -> np.ndarray:
    """Where a codec has cut the top off, it follows the bands below: the network expects that."""
    levels = np.log(np.exp(frames[:, 68:] - frames.max()).mean(axis=0))
    share = np.interp(levels[:5].mean() - levels[-3:-1].mean(), _ROLL_OFF, (0, 1))
    top, below = frames[:, _TOP_BAND:], frames[:, _TOP_BAND - 4 : _TOP_BAND]
    top += share * (below.mean(axis=1, keepdims=True) - top)
    return frames


def _pieces(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The same samples in pieces of 20 s. The last takes the rest, so that none is short."""
    held = np.empty(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block]) if len(held) else block
        while len(held) >= 1.5 * _PIECE:
            yield held[:_PIECE]
            held = held[_PIECE:]
    if len(held):
        yield held


class SpeakerEmbedder(ClassNamePrefixFeaturesOutMixin, StatelessTransformer):
    """Turn each recording into a vector of length 1, by a pretrained speaker network.

    The rate, gain, DC offset, long pauses and padding make no difference, and a recording of any
    length is read piece by piece. It works unfitted. Needs the ``onnx`` extra. The network comes
    from the folder in ``SPKREC_MODELS``, or else from the model hub.

    Parameters
    ----------
    network : {"campplus"}, default="campplus"
        3D-Speaker's CAM++, trained on Chinese and English, with 192 dimensions. For a network
        of your own, use `ONNXEmbedder`.
    precision : {"int8", "float32"}, default="int8"
        "int8" rebuilds the network for speed, and uses that if it agrees with the file on a
        fixed signal. Vectors of the two kinds can be mixed.
    providers : list of str, default=None
        onnxruntime's execution providers, such as "CUDAExecutionProvider". They get the file as
        it is. By default the CPU.
    sample_rate : int, default=None
        The rate of bare arrays.
    n_jobs : int, default=None
    verbose : int, default=0

    Attributes
    ----------
    probe_ : ndarray of shape (n_components,)
        What the network made of a fixed signal in `fit`. A network that differs is refused.

    References
    ----------
    H. Wang et al., "CAM++: a fast and efficient network for speaker verification using
    context-aware masking", Interspeech 2023.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from spkrec import PLDAVerifier, SpeakerEmbedder
    >>> model = make_pipeline(SpeakerEmbedder(), PLDAVerifier())
    """

    probe_: np.ndarray
    two_class_: bool

    def __init__(
        self,
        network: str = "campplus",
        *,
        precision: str = "int8",
        providers: Sequence[str] | None = None,
        sample_rate: int | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.network = network
        self.precision = precision
        self.providers = providers
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _embedder(self) -> ONNXEmbedder:
        check_option("network", self.network, _NETWORKS)
        check_option("precision", self.precision, ("int8", "float32"))
        return ONNXEmbedder(network_path(self.network), providers=self.providers)

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Note which network this is. Nothing is learned from X, a sequence of recordings."""
        check_recordings(X)
        self.probe_ = self._embedder().probe(80)
        self.two_class_ = is_accept_or_reject(y)
        return self

    def listen(self, audio: Audio) -> Sound:
        """The speech check of `verify` and `identify` in a pipeline with this step."""
        return listen_twice(audio)

    def transform(self, X: Utterances) -> np.ndarray:
        """Vectors of shape (n_utterances, n_components)."""
        return self._embed_all(X, listens=getattr(self, "two_class_", False))[0]

    def transform_enrolment(
        self, X: Utterances, y: ArrayLike, *, in_fit: bool = False
    ) -> np.ndarray:
        """Transform recordings that are to be enrolled. Each speaker's must hold speech."""
        items = check_recordings(X)
        labels, (vectors, sounds) = check_labels(y, len(items)), self._embed_all(X, listens=True)
        own = [None if is_degraded(x) else s for x, s in zip(items, sounds, strict=True)]
        require_speech(items, own, labels, in_fit=False)  # no corpus of single words here
        return vectors

    def fit_transform(self, X: Utterances, y: ArrayLike | None = None) -> np.ndarray:
        """Fit to X, then transform it; with y, as `transform_enrolment` does."""
        return (
            self.fit(X, y).transform(X) if y is None else self.fit(X, y).transform_enrolment(X, y)
        )

    def _embed_all(self, X: Utterances, *, listens: bool) -> tuple[np.ndarray, list[Sound]]:
        embedder = self._embedder()
        embedder.require_probe(getattr(self, "probe_", None), 80)
        if listens:
            network_path("silero_vad")  # so that its error is not blamed on an item
        filterbank = FilterbankExtractor(window="povey", sample_rate=RATE)
        cmvn, quicker = CMVN(variance=False), None
        if self.precision == "int8" and not self.providers:
            n_threads = effective_n_jobs(self.n_jobs) if len(check_recordings(X)) == 1 else 1
            quicker = Setup(n_threads=min(n_threads, _MOST_THREADS), rebuild=in_8_bits)

        def embed(speech: np.ndarray) -> np.ndarray:
            (frames,) = filterbank.transform([at_usual_level(speech)])
            centred = cmvn.transform([_with_top_bands(np.maximum(frames, _FLOOR))])
            return len(speech) * unit_length(embedder.embed(centred[0], quicker))

        def describe(item: Recording) -> tuple[np.ndarray, Sound]:
            sounds = [known] if (known := getattr(item, "sound", None)) else []

            def speech() -> Iterator[np.ndarray]:
                for piece in _pieces(stream(item, RATE, self.sample_rate)):
                    if not known:
                        sounds.append((listen_twice if listens else listen)(Audio(piece, RATE)))
                    yield without_pauses(piece, RATE)

            vectors = [embed(x) for x in _pieces(speech()) if len(x) >= _LEAST_SAMPLES]
            if not vectors:
                raise ValueError("it is silent, steady or too short to be speech. Remove it.")
            return unit_length(np.sum(vectors, axis=0)), combined(sounds)

        found = map_recordings(describe, X, self.n_jobs, self.verbose, type(self).__name__)
        vectors, sounds = map(list, zip(*found, strict=True))
        warn_if_narrow(check_recordings(X), sounds, "enrol over the same line")
        return with_sounds(np.array(vectors), sounds), sounds

    @property
    def _n_features_out(self) -> int:
        return len(self._embedder().probe(80))
