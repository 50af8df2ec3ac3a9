"""i-vectors."""

from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.parameters import check_count, draw_seed
from spkrec._base.types import Background, Matrices, Seed, Utterances
from spkrec._numerics.factor_analysis import component_grams, fit_total_variability, ivector_system
from spkrec._numerics.gmm import Mixture, centre_of, centred_statistics, densities
from spkrec.embedding._ubm import UBMEmbedder, given_or_trained


def _statistics(ubm: Mixture, items: Matrices) -> tuple[np.ndarray, np.ndarray]:
    prepared = densities(ubm, centre_of(ubm), items[0].dtype)
    counts, offsets = zip(*(centred_statistics([x], ubm, prepared) for x in items), strict=True)
    return np.array(counts), np.array(offsets, dtype=items[0].dtype)


def _ivectors(ubm: Mixture, loadings: np.ndarray, grams: np.ndarray, items: Matrices) -> np.ndarray:
    system = ivector_system(*_statistics(ubm, items), loadings, grams)
    return np.linalg.solve(*system)[..., 0].astype(items[0].dtype)


class IVectorEmbedder(UBMEmbedder):
    """Describe how an utterance shifts a universal background model (UBM) by a few factors.

    Each (n_frames, n_features) matrix becomes a row of length n_components: the posterior mean
    of its factors in the total variability model.

    Parameters
    ----------
    n_components : int, default=100
        The length of an i-vector.
    n_gaussians : int, default=64
        The size of the UBM.
    max_iter : int, default=10
        EM iterations for the loadings.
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
    loadings_ : ndarray of shape (n_gaussians, n_features, n_components)
        In each Gaussian's standard deviations.
    n_iter_ : int

    References
    ----------
    N. Dehak et al., "Front-end factor analysis for speaker verification", IEEE Transactions on
    Audio, Speech, and Language Processing, 2011.

    Examples
    --------
    >>> from spkrec import IVectorEmbedder, MFCCExtractor
    >>> from spkrec.datasets import make_speakers
    >>> frames = MFCCExtractor().transform(make_speakers(4, 2).data)
    >>> IVectorEmbedder(3, n_gaussians=8).fit_transform(frames).shape
    (8, 3)
    """

    loadings_: np.ndarray
    n_iter_: int

    def __init__(
        self,
        n_components: int = 100,
        *,
        n_gaussians: int = 64,
        max_iter: int = 10,
        ubm: Mixture | None = None,
        background: Background = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.n_gaussians = n_gaussians
        self.max_iter = max_iter
        self.ubm = ubm
        self.background = background
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Train the UBM and the loadings on X; y is needed only with `background`."""
        check_count("n_components", self.n_components)
        check_count("max_iter", self.max_iter)
        items = self._training_items(X, y)
        self.ubm_ = given_or_trained(self, items, self.n_gaussians)
        parts = self._map_utterances(partial(_statistics, self.ubm_), items)
        counts, offsets = map(np.concatenate, zip(*parts, strict=True))
        self.loadings_ = fit_total_variability(
            counts,
            offsets,
            self.n_components,
            self.max_iter,
            draw_seed(self.random_state),
            self.verbose,
        )
        self.n_iter_ = self.max_iter
        return self

    def _embedding(self, dtype: np.dtype) -> Callable[[Matrices], np.ndarray]:
        return partial(_ivectors, self.ubm_, self.loadings_, component_grams(self.loadings_))

    @property
    def _n_features_out(self) -> int:
        return self.loadings_.shape[-1]
