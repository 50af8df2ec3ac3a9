"""Embeddings from a pretrained network in ONNX format."""

from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin

from spkrec._base.items import vectors_like
from spkrec._base.parallel import parallel_map
from spkrec._base.parameters import import_extra
from spkrec._base.transformers import StatelessTransformer
from spkrec._base.types import FilePath, Utterances
from spkrec._base.validation import blame, check_frames

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


@lru_cache(maxsize=4)
def _download(repository: str, filename: str, revision: str | None) -> str:
    hub = import_extra("huggingface_hub", "onnx", "Downloading a model")
    return hub.hf_hub_download(repository, filename, revision=revision)


@lru_cache(maxsize=4)
def _session(path: Path, modified: int) -> "InferenceSession":
    """Sessions cannot be pickled, so each process keeps its own, outside the estimator."""
    runtime = import_extra("onnxruntime", "onnx", "ONNXEmbedder")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # n_jobs spreads the utterances over the cores
    return runtime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def _embed(embedder: "ONNXEmbedder", task: tuple[int, np.ndarray]) -> np.ndarray:
    index, frames = task
    session = embedder._open()
    graph_input = session.get_inputs()[0]
    width = graph_input.shape[-1]
    with blame(frames, index):
        if len(graph_input.shape) != 3 or (isinstance(width, int) and width != frames.shape[1]):
            raise ValueError(
                f"the network takes {graph_input.shape}, and gets (1, n_frames, "
                f"{frames.shape[1]}). Use the front end that it was trained with."
            )
        names = [embedder.output_name or session.get_outputs()[-1].name]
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
        The file in that repository. It is downloaded once, into Hugging Face's cache.
    revision : str, default=None
        A commit or tag of the repository, to pin the weights.
    output_name : str, default=None
        The output with the embedding. By default the last.
    n_jobs : int, default=None
    verbose : int, default=0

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

    n_components_: int

    def __init__(
        self,
        model: FilePath,
        *,
        filename: str | None = None,
        revision: str | None = None,
        output_name: str | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.model = model
        self.filename = filename
        self.revision = revision
        self.output_name = output_name
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _open(self) -> "InferenceSession":
        if self.filename is None:
            path = Path(self.model)
        else:
            path = Path(_download(str(self.model), self.filename, self.revision))
        if not path.is_file():
            raise FileNotFoundError(
                f"There is no ONNX file at {path}. For a Hugging Face id, also set filename=."
            )
        return _session(path.absolute(), path.stat().st_mtime_ns)

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Check that the network runs on X, a sequence of frame matrices. Nothing is learned."""
        self.n_components_ = len(_embed(self, (0, check_frames(self, X, reset=True)[0])))
        return self

    def transform(self, X: Utterances) -> np.ndarray:
        """Embeddings of shape (n_utterances, n_components)."""
        tasks = list(enumerate(check_frames(self, X, reset=False)))
        self._open()
        vectors = parallel_map(partial(_embed, self), tasks, self.n_jobs, self.verbose, "ONNX")
        return vectors_like(X, np.array(list(vectors)))

    @property
    def _n_features_out(self) -> int:
        return getattr(self, "n_components_", None) or self._open().get_outputs()[-1].shape[-1]
