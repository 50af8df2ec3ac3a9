"""GMM mean supervectors."""

from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.parameters import check_between
from spkrec._base.types import Background, Matrices, Seed, Utterances
from spkrec._numerics.gmm import Densities, Mixture, centre_of, densities, map_offsets
from spkrec.embedding._ubm import UBMEmbedder, given_or_trained


def _supervectors(
    ubm: Mixture, prepared: Densities, relevance: float, items: Matrices
) -> np.ndarray:
    offsets = np.array([map_offsets([x], ubm, prepared, relevance) for x in items], items[0].dtype)
    offsets *= np.sqrt(ubm.weights)[:, None]
    return offsets.reshape(len(items), -1)


class SupervectorEmbedder(UBMEmbedder):
    """Adapt a universal background model (UBM) to each utterance, and stack its means.

    Each (n_frames, n_features) matrix becomes a row of length n_components * n_features: each
    mean's shift in standard deviations, times the root of its weight.

    Parameters
    ----------
    n_components : int, default=64
    relevance : float, default=4
        MAP adaptation moves a mean halfway once it has seen this many frames.
    ubm : Mixture, default=None
        From `train_ubm`. By default one is trained.
    background : label or collection of labels, default=None
        Train on these labels alone, so that no enrolled speaker affects another's scores.
    random_state : int or RandomState, default=0
    n_jobs : int, default=None
    verbose : int, default=0

    Attributes
    ----------
    ubm_ : Mixture

    References
    ----------
    W. M. Campbell, D. E. Sturim and D. A. Reynolds, "Support vector machines using GMM
    supervectors for speaker verification", IEEE Signal Processing Letters, 2006.

    Examples
    --------
    >>> from spkrec import MFCCExtractor, SupervectorEmbedder
    >>> from spkrec.datasets import make_speakers
    >>> frames = MFCCExtractor().transform(make_speakers(2, 2).data)
    >>> SupervectorEmbedder(8).fit_transform(frames).shape
    (4, 504)
    """

    def __init__(
        self,
        n_components: int = 64,
        *,
        relevance: float = 4,
        ubm: Mixture | None = None,
        background: Background = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.relevance = relevance
        self.ubm = ubm
        self.background = background
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Train the UBM on the frames of X; y is needed only with `background`."""
        check_between("relevance", self.relevance)
        self.ubm_ = given_or_trained(self, self._training_items(X, y), self.n_components)
        return self

    def _embedding(self, dtype: np.dtype) -> Callable[[Matrices], np.ndarray]:
        prepared = densities(self.ubm_, centre_of(self.ubm_), dtype)
        return partial(_supervectors, self.ubm_, prepared, self.relevance)

    def may_know(self, speakers: np.ndarray) -> bool:
        """Whether it may have fitted these speakers' voices."""
        return self.ubm is None and super().may_know(speakers)

    @property
    def _n_features_out(self) -> int:
        return self.ubm_.means.size
