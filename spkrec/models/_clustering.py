"""Grouping vectors by voice."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform
from sklearn.base import BaseEstimator, ClusterMixin

from spkrec._base.ordering import content_order
from spkrec._base.rows import evenly
from spkrec._base.types import Utterances
from spkrec._base.validation import check_vectors
from spkrec._numerics.pooling import unit_length

type Count = int | tuple[int, int] | range | None

_MOST_IN_TREE = 5000
# The cut-off lies this far from the cosine between voices to that within one. With more voices
# the closest two are closer, so it rises with the logarithm of their number.
_SHARE, _SHARE_PER_LOG, _MOST_SHARE = 0.5, 0.06, 0.8
_LEAST_WITHIN = 0.68  # where every vector is another voice, nothing shows the cosine within one
_MOST_BETWEEN = 0.4  # of that within. Where all are one voice, nothing shows the cosine between
_SCATTER = 0.1  # of one vector's mean cosine to the others of its voice


def count_range(n_speakers: Count) -> tuple[int, float]:
    if n_speakers is None:
        return 1, np.inf
    ends = np.ravel(np.array(n_speakers, object))
    is_whole = len(ends) > 0 and all(isinstance(end, Integral) for end in ends)
    is_span = len(ends) <= 2 or isinstance(n_speakers, range)
    if not (is_whole and is_span and 1 <= ends[0] <= ends[-1]):
        raise ValueError(
            f"n_speakers must be None, a number, or a pair (least, most); got {n_speakers!r}."
        )
    return int(ends[0]), int(ends[-1])


def cluster_sums(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's sum and size."""
    members = csr_array((np.ones(len(labels), vectors.dtype), (labels, np.arange(len(labels)))))
    return members @ vectors, np.bincount(labels)


def _in_order_of_appearance(labels: np.ndarray) -> np.ndarray:
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[codes]


def _tree(vectors: np.ndarray) -> np.ndarray:
    distances = 1 - squareform(vectors @ vectors.T, checks=False)
    return linkage(np.maximum(distances, 0), "average")


def _cut(tree: np.ndarray, cosine: float) -> np.ndarray:
    return fcluster(tree, 1 - cosine, "distance") - 1


def _into(tree: np.ndarray, n_clusters: int) -> np.ndarray:
    steps = np.column_stack([tree[:, :2], np.arange(len(tree)), tree[:, 3]])  # without ties
    return fcluster(steps, len(tree) + 0.5 - n_clusters, "distance") - 1


def _cut_off(vectors: np.ndarray, tree: np.ndarray) -> float:
    """A fixed point: cut the tree, measure the mean cosines within and between clusters, recut."""
    cosine, n = float(np.quantile(1 - tree[:, 2], 0.25)), len(vectors)
    vectors = vectors.astype(np.float64)
    for _ in range(10):
        sums, sizes = cluster_sums(vectors, _cut(tree, cosine))
        squares, total = np.vecdot(sums, sums), sums.sum(axis=0)
        within = np.sum((squares - sizes) / np.maximum(sizes - 1, 1)) / max(sizes @ (sizes > 1), 1)
        between = (total @ total - squares.sum()) / max(n * n - sizes @ sizes, 1)
        within = max(within, _LEAST_WITHIN)
        between = min(between, _MOST_BETWEEN * within)
        share = min(_SHARE + _SHARE_PER_LOG * np.log(len(sizes)), _MOST_SHARE)
        cosine = between + share * (within - between)
    return float(cosine)


def _nearest(vectors: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    parts = (part @ centres.T for part in np.array_split(vectors, 1 + len(vectors) // 2000))
    best, scores = zip(*((part.argmax(axis=1), part.max(axis=1)) for part in parts), strict=True)
    return np.concatenate(best), np.concatenate(scores)


def _cluster(
    vectors: np.ndarray, n_clusters: int | None, cosine: float | None = None
) -> tuple[np.ndarray, float]:
    """A sample makes the tree. The rest join its clusters, or else are clustered in turn."""
    labels, left = np.zeros(len(vectors), int), np.arange(len(vectors))
    n_found = 0
    while len(left) > 1:
        sample = left[evenly(len(left), max(_MOST_IN_TREE, n_clusters or 0))]
        tree, left = _tree(vectors[sample]), np.setdiff1d(left, sample)
        cosine = _cut_off(vectors[sample], tree) if cosine is None else cosine
        own = _into(tree, n_clusters) if n_clusters else _cut(tree, cosine)
        sums, sizes = cluster_sums(vectors[sample], own)
        best, scores = _nearest(vectors[left], sums / sizes[:, None].astype(sums.dtype))
        labels[sample], labels[left] = n_found + own, n_found + best
        left, n_found = left[scores < (-np.inf if n_clusters else cosine)], n_found + len(sizes)
    labels[left] = n_found
    return labels, np.nan if cosine is None else cosine


def _without_strays(vectors: np.ndarray, labels: np.ndarray, cosine: float) -> np.ndarray:
    """A lone vector that nearly joined a cluster is more likely a poor clip than a new voice."""
    sums, sizes = cluster_sums(vectors, labels)
    lone, groups = np.flatnonzero(sizes[labels] == 1), np.flatnonzero(sizes > 1)
    if len(groups):
        best, scores = _nearest(vectors[lone], sums[groups] / sizes[groups, None])
        is_near = scores > cosine - _SCATTER
        labels[lone[is_near]] = groups.take(best[is_near])
    return labels


class SpeakerClustering(ClusterMixin, BaseEstimator):
    """Group vectors by voice, and find the number of voices.

    This is average linkage on cosines. One room raises all cosines, so the cut-off is set from
    the data, between the usual cosine within the clusters and that between them. Of more than
    5,000 vectors a sample is linked, and the rest join its clusters or form new ones.

    Parameters
    ----------
    n_speakers : int or (least, most), default=None
        The number of voices, or limits on it, if known.

    Attributes
    ----------
    labels_ : ndarray of shape (n_utterances,)
        Numbered from 0 in the order of appearance.
    n_speakers_ : int
    threshold_ : float
        The mean cosine down to which clusters merge, unless `n_speakers` overrules it.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from spkrec import SpeakerClustering
    >>> X, _ = make_blobs([2, 3, 2], n_features=50, shuffle=False, random_state=0)
    >>> SpeakerClustering().fit_predict(X)
    array([0, 0, 1, 1, 1, 2, 2])
    """

    labels_: np.ndarray
    n_speakers_: int
    threshold_: float

    def __init__(self, n_speakers: Count = None) -> None:
        self.n_speakers = n_speakers

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Cluster X, a 2-D array of shape (n_utterances, n_features). y is ignored."""
        least, most = count_range(self.n_speakers)
        vectors = unit_length(check_vectors(self, X, reset=True)).astype(np.float32)
        if least > len(vectors):
            raise ValueError(f"n_samples={len(vectors)} cannot hold {least} voices. Ask for fewer.")
        order = content_order(vectors.astype(np.float64))
        vectors = vectors[order]
        # A duplicate would pass for the usual likeness of two clips of one voice.
        is_new = np.append(True, np.diff(vectors, axis=0).any(axis=1))
        labels, self.threshold_ = _cluster(distinct := vectors[is_new], None)
        labels = _without_strays(distinct, labels, self.threshold_)[is_new.cumsum() - 1]
        if not least <= (n_found := len(np.unique(labels))) <= most:
            labels, _ = _cluster(vectors, int(np.clip(n_found, least, most)), self.threshold_)
        self.labels_ = _in_order_of_appearance(labels[order.argsort()])
        self.n_speakers_ = int(self.labels_.max()) + 1
        return self
