"""The universal background model, and the base of the embedders that are built on it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from spkrec._base.items import vectors_like
from spkrec._base.labels import background_items, is_outside
from spkrec._base.ordering import content_order
from spkrec._base.parallel import frame_batches, parallel_map
from spkrec._base.parameters import check_between, check_count, draw_seed
from spkrec._base.types import Background, Matrices, Seed, Utterances
from spkrec._base.validation import check_like_training, check_utterances, frame_matrices
from spkrec._numerics.em import fit_mixture
from spkrec._numerics.gmm import Mixture

_FRAMES_PER_GAUSSIAN = 4000  # more, and neighbouring frames at that, add time and nothing else


def train_ubm(
    X: Utterances,
    n_components: int = 256,
    *,
    max_iter: int = 15,
    tol: float = 1e-5,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Mixture:
    """Train a universal background model (UBM) once, to pass as ``ubm=``.

    The frames are read block by block, so they may be memory-mapped and larger than memory.

    Parameters
    ----------
    X : sequence of matrices of shape (n_frames, n_features)
        From the same front end as the frames that the UBM will be used on.
    n_components : int, default=256
        Diagonal Gaussians.
    max_iter : int, default=15
    tol : float, default=1e-5
        EM stops when the mean log-likelihood of a frame gains less than this per feature.
    random_state : int or RandomState, default=0
    n_jobs : int, default=None
    verbose : int, default=0

    Returns
    -------
    Mixture

    References
    ----------
    D. A. Reynolds, T. F. Quatieri and R. B. Dunn, "Speaker verification using adapted Gaussian
    mixture models", Digital Signal Processing, 2000.

    Examples
    --------
    >>> from spkrec import MFCCExtractor, train_ubm
    >>> from spkrec.datasets import make_speakers
    >>> train_ubm(MFCCExtractor().transform(make_speakers(4, 1).data), 8).means.shape
    (8, 63)
    """
    check_count("The number of Gaussians", n_components)
    check_count("max_iter", max_iter)
    check_between("tol", tol, inclusive=True)
    items = frame_matrices(X, "train_ubm")
    if (n_frames := sum(map(len, items))) < n_components:
        raise ValueError(
            f"A background model of {n_components} Gaussians cannot be trained on {n_frames} "
            "frames. Add speech, or use fewer Gaussians."
        )
    return fit_mixture(
        [items[i] for i in content_order(items)],
        n_components,
        max_iter=max_iter,
        tol=tol,
        seed=draw_seed(random_state),
        broad_start=True,
        n_jobs=n_jobs,
        verbose=verbose,
    )[0]


def given_or_trained(estimator: BaseEstimator, items: Matrices, n_components: int) -> Mixture:
    """The estimator's `ubm` parameter, or else a UBM trained on the items."""
    ubm = estimator.ubm
    if ubm is None:
        shared = {name: getattr(estimator, name) for name in ("random_state", "n_jobs", "verbose")}
        check_count("The number of Gaussians", n_components)
        step = 1 + sum(map(len, items)) // (_FRAMES_PER_GAUSSIAN * n_components)
        return train_ubm([item[::step] for item in items], n_components, **shared)
    if not isinstance(ubm, Mixture) or ubm.full or ubm.means.ndim != 2:
        raise ValueError("ubm must be a diagonal Mixture, from train_ubm or a fitted model's ubm_.")
    if ubm.means.shape[1] != items[0].shape[1]:
        raise ValueError(
            f"The ubm has {ubm.means.shape[1]} features and X has {items[0].shape[1]}. "
            "Train it on frames from the same front end."
        )
    return ubm


class UBMEmbedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """An embedder of the statistics that an utterance has under a UBM."""

    background: Background
    n_jobs: int | None
    verbose: int
    ubm_: Mixture
    vector_input_: bool
    n_features_in_: int

    def may_know(self, speakers: np.ndarray) -> bool:
        """Whether it may have fitted these speakers' voices."""
        return not is_outside(self.background, speakers)

    def _embedding(self, dtype: np.dtype) -> Callable[[Matrices], np.ndarray]:
        raise NotImplementedError

    def transform(self, X: Utterances) -> np.ndarray:
        """A vector for each matrix of frames, as the rows of one array."""
        items = check_like_training(self, X)
        parts = self._map_utterances(self._embedding(items[0].dtype), items)
        return vectors_like(items, np.concatenate(parts))

    def _training_items(self, X: Utterances, y: ArrayLike | None) -> np.ndarray:
        return background_items(check_utterances(self, X), y, self.background)

    def _map_utterances(self, function: Callable, items: Matrices) -> list:
        tasks = frame_batches(items)
        return list(parallel_map(function, tasks, self.n_jobs, self.verbose, type(self).__name__))
