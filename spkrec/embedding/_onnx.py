"""Embeddings from a pretrained network in ONNX format."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin

from spkrec._base.items import vectors_like
from spkrec._base.parallel import parallel_map
from spkrec._base.transformers import StatelessTransformer
from spkrec._base.types import FilePath, Utterances
from spkrec._base.validation import blame, check_frames
from spkrec._networks.files import HubFile, download
from spkrec._networks.sessions import Setup, open_session
from spkrec._numerics.pooling import unit_length

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_PROBE_FRAMES = 250  # no whole number of CAM++'s pooling segments
_PROBE_TOLERANCE = 0.02
_LEAST_AGREEMENT = 0.98


def _run(session: InferenceSession, output_name: str | None, frames: np.ndarray) -> np.ndarray:
    graph_input = session.get_inputs()[0]
    width = graph_input.shape[-1]
    if len(graph_input.shape) != 3 or (isinstance(width, int) and width != frames.shape[1]):
        raise ValueError(
            f"the network takes {graph_input.shape}, and gets (1, n_frames, "
            f"{frames.shape[1]}). Use the front end that it was trained with."
        )
    names = [output_name or session.get_outputs()[-1].name]
    try:
        (vector,) = session.run(names, {graph_input.name: np.ascontiguousarray(frames)[None]})
    except Exception as error:  # onnxruntime's errors share no narrower base class
        raise ValueError(f"the network failed on its {len(frames)} frames: {error}") from error
    if vector.size != vector.shape[-1] or not np.isfinite(vector).all():
        raise ValueError(
            "the network gave no single finite vector. Use a longer recording, or choose "
            "the embedding with output_name=."
        )
    return vector.ravel()


@lru_cache(maxsize=4)
def _probe(session: InferenceSession, output_name: str | None, width: int) -> np.ndarray:
    """The vector of a fixed pattern, which moves as speech does. Saved models depend on it."""
    fixed = [size for size in session.get_inputs()[0].shape[1:2] if isinstance(size, int)]
    time, band = np.arange(fixed[0] if fixed else _PROBE_FRAMES)[:, None], np.arange(width)
    syllables = np.sin(time / 3.7) + np.sin(time / 9.1 + band / 7)
    harmonics = np.sin(band * (1.5 + 0.3 * np.sin(time / 13))) + np.sin(time * band) / 2
    return _run(session, output_name, (2 * syllables + harmonics).astype(np.float32))


@lru_cache(maxsize=4)
def _rebuilt(session: InferenceSession, path: Path, setup: Setup, width: int) -> InferenceSession:
    """The rebuilt network if it agrees with the file's own, and otherwise that."""
    try:
        rebuilt = open_session(path, None, setup)
        ours, theirs = (unit_length(_probe(x, None, width)) for x in (rebuilt, session))
        return rebuilt if ours @ theirs > _LEAST_AGREEMENT else session
    except ValueError:
        return session


def _embed_item(embedder: ONNXEmbedder, task: tuple[int, np.ndarray]) -> np.ndarray:
    with blame(task[1], task[0]):
        return embedder.embed(task[1])


class ONNXEmbedder(ClassNamePrefixFeaturesOutMixin, StatelessTransformer):
    """Run a pretrained speaker network on each utterance. Needs the ``onnx`` extra.

    The network's one input has the shape (batch, n_frames, n_features). Each utterance runs
    alone, so nothing is ever padded, and becomes a row of the result. A saved or pickled
    embedder holds the network's name, not its weights.

    Parameters
    ----------
    model : path or str
        A local file; or, with `filename`, the id of a Hugging Face repository.
    filename : str, default=None
        The file in that repository. It is downloaded once, with any external data, into Hugging
        Face's cache.
    revision : str, default=None
        A commit or tag of the repository, to pin the weights.
    output_name : str, default=None
        The output with the embedding. By default the last.
    providers : list of str, default=None
        onnxruntime's execution providers, such as "CUDAExecutionProvider". By default the CPU.
    n_jobs : int, default=None
    verbose : int, default=0

    Attributes
    ----------
    probe_ : ndarray of shape (n_components,)
        What the network made of a fixed signal in `fit`. Another export of the same weights
        gives the same; a network that differs is refused.

    References
    ----------
    H. Wang et al., "Wespeaker: a research and production oriented speaker embedding learning
    toolkit", ICASSP 2023.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from spkrec import CMVN, CosineVerifier, FilterbankExtractor, ONNXEmbedder
    >>> wespeaker = make_pipeline(
    ...     FilterbankExtractor(sample_rate=16000),
    ...     CMVN(variance=False),
    ...     ONNXEmbedder("Wespeaker/wespeaker-resnet34-LM", filename="voxceleb_resnet34_LM.onnx"),
    ...     CosineVerifier(),
    ... )
    """

    probe_: np.ndarray | None  # None in a file of format 1

    def __init__(
        self,
        model: FilePath,
        *,
        filename: str | None = None,
        revision: str | None = None,
        output_name: str | None = None,
        providers: Sequence[str] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.model = model
        self.filename = filename
        self.revision = revision
        self.output_name = output_name
        self.providers = providers
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _open(self) -> InferenceSession:
        names = [self.providers] if isinstance(self.providers, str) else self.providers
        setup = Setup(tuple(names)) if names else Setup()
        if self.filename is not None:
            source = HubFile(str(self.model), self.filename, self.revision)
            return open_session(download(source), source, setup)
        if not Path(self.model).is_file():
            raise FileNotFoundError(
                f"There is no ONNX file at {self.model}. For a Hugging Face id, also set filename=."
            )
        return open_session(Path(self.model), None, setup)

    def embed(self, frames: np.ndarray, quicker: Setup | None = None) -> np.ndarray:
        """The vector of one float32 matrix of shape (n_frames, n_features)."""
        session = self._open()
        if quicker:
            session = _rebuilt(session, Path(self.model), quicker, frames.shape[1])
        return _run(session, self.output_name, frames)

    def probe(self, n_features: int) -> np.ndarray:
        """The vector of a fixed signal, which tells one network from another."""
        return _probe(self._open(), self.output_name, n_features).copy()

    def require_probe(self, expected: np.ndarray | None, n_features: int) -> None:
        """Refuse to go on if this is not the network whose `probe` gave `expected`."""
        self._open()
        if expected is None:
            return
        found, limit = self.probe(n_features), _PROBE_TOLERANCE * np.linalg.norm(expected)
        if found.shape != expected.shape or np.linalg.norm(found - expected) > limit:
            raise ValueError(
                f"{self.model} is not the network that this model was fitted with, so its "
                "vectors would not match the enrolled ones. Put that network back, or fit again."
            )

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Note which network this is. Nothing is learned from X, a sequence of frame matrices."""
        self._open()
        _embed_item(self, (0, check_frames(self, X, reset=True)[0]))
        self.probe_ = self.probe(self.n_features_in_)
        return self

    def transform(self, X: Utterances) -> np.ndarray:
        """Embeddings of shape (n_utterances, n_components)."""
        items = check_frames(self, X, reset=False)
        self.require_probe(getattr(self, "probe_", None), items[0].shape[1])
        embed, tasks = partial(_embed_item, self), list(enumerate(items))
        vectors = parallel_map(embed, tasks, self.n_jobs, self.verbose, "ONNX")
        return vectors_like(items, np.array(list(vectors)))

    @property
    def _n_features_out(self) -> int:
        if hasattr(self, "n_features_in_"):
            return len(self.probe(self.n_features_in_))
        return self._open().get_outputs()[-1].shape[-1]
