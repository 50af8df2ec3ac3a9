"""Nuisance attribute projection."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils import Tags

from spkrec._base.labels import check_labels, find_impostors, group_by_label, is_outside
from spkrec._base.parameters import check_between, check_count
from spkrec._base.splitting import first_copies
from spkrec._base.transformers import RowTransformer
from spkrec._base.types import Background, Utterances
from spkrec._base.validation import check_vectors
from spkrec._numerics.pooling import unit_length


def _deviations(vectors: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each vector less the mean of its class."""
    result = vectors.copy()
    for rows in group_by_label(range(len(classes)), classes).values():
        result[rows] -= vectors[rows].mean(axis=0)
    return result


def _strongest_directions(deviations: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Scatters and directions, from the smaller of the two Gram matrices."""
    wide = deviations.shape[0] < deviations.shape[1]
    gram = deviations @ deviations.T if wide else deviations.T @ deviations
    scatters, vectors = eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
    real = np.flatnonzero(scatters > scatters[-1] * len(gram) * np.finfo(gram.dtype).eps)
    kept = real[::-1][:count]
    directions = vectors[:, kept].T
    return scatters[kept], unit_length(directions @ deviations) if wide else directions.copy()


class NAP(OneToOneFeatureMixin, RowTransformer):
    """Remove, or damp, the directions in which a speaker's vectors vary most.

    X is a 2-D array of shape (n_utterances, n_features). The result has the same shape, and is
    centred on the training mean.

    Parameters
    ----------
    n_components : int, default=32
        The number of nuisance directions; at most as many as the data has, and fewer than
        n_features if they are removed.
    ridge : float, default=0.0
        0 removes the directions. Above 0 they are whitened instead, as in within-class
        covariance normalisation, with this multiple of the mean within-speaker variance added.
    background : label or collection of labels, default=None
        Learn from these labels alone, so that no enrolled speaker affects another's scores.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
    components_ : ndarray of shape (n_components, n_features)
    gains_ : ndarray of shape (n_components,)
        What each direction is multiplied by.

    References
    ----------
    A. Solomonoff, W. M. Campbell and I. Boardman, "Advances in channel compensation for SVM
    speaker recognition", ICASSP 2005.

    Examples
    --------
    >>> from spkrec import NAP
    >>> NAP(1).fit_transform([[1, 5], [1, -5], [-1, 4], [-1, -4]], list("aabb"))
    array([[ 1.,  0.],
           [ 1.,  0.],
           [-1.,  0.],
           [-1.,  0.]])
    """

    mean_: np.ndarray
    components_: np.ndarray
    gains_: np.ndarray

    def __init__(
        self, n_components: int = 32, *, ridge: float = 0.0, background: Background = None
    ) -> None:
        self.n_components = n_components
        self.ridge = ridge
        self.background = background

    def fit(self, X: Utterances, y: ArrayLike, origin: ArrayLike | None = None) -> Self:
        """Find the nuisance directions. Equal values of `origin` mark copies of one recording."""
        check_count("n_components", self.n_components)
        check_between("ridge", self.ridge, inclusive=True)
        vectors = check_vectors(self, X, reset=True)
        labels = check_labels(y, len(vectors))
        is_impostor = find_impostors(self.background, labels)
        classes = np.unique(labels, return_inverse=True)[1]
        if origin is not None and len(np.unique(labels[is_impostor])) == 1:
            # One label does not tell impostors apart; only a recording's copies share a voice.
            classes = np.where(is_impostor, -1 - first_copies(origin, labels), classes)
        if self.background is not None:
            vectors, classes = vectors[is_impostor], classes[is_impostor]
        if len(np.unique(classes)) == len(classes):
            raise ValueError(
                "NAP learns from differences within a speaker, but has 1 sample of each. Give "
                "speakers several recordings, or train through Augmented."
            )
        deviations = _deviations(vectors, classes)
        count = self.n_components if self.ridge else min(self.n_components, vectors.shape[1] - 1)
        scatters, self.components_ = _strongest_directions(deviations, count)
        floor = self.ridge * float(np.vdot(deviations, deviations)) / vectors.shape[1]
        self.vector_input_ = True
        self.mean_, self.gains_ = vectors.mean(axis=0), np.sqrt(floor / (scatters + floor))
        return self

    def may_know(self, speakers: np.ndarray) -> bool:
        """Whether it may have fitted these speakers' voices."""
        return not is_outside(self.background, speakers)

    def _map_rows(self, rows: np.ndarray) -> np.ndarray:
        centred = rows - self.mean_
        centred -= (centred @ self.components_.T * (1 - self.gains_)) @ self.components_
        return centred

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
