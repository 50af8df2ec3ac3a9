"""Principal components of pooled frames."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin

from spkrec._base.labels import check_labels, group_by_label
from spkrec._base.parameters import check_between, check_count, check_option
from spkrec._base.transformers import RowTransformer
from spkrec._base.types import Utterances
from spkrec._base.validation import check_utterances
from spkrec._numerics.pooling import pooled_moments, principal_axes, require_distinct_means


class PCAReducer(ClassNamePrefixFeaturesOutMixin, RowTransformer):
    """Project frames, or vectors, on their principal components.

    It is fitted on all utterances' frames block by block, so they may be memory-mapped. Each
    (n_frames, n_features) matrix becomes (n_frames, n_components).

    Parameters
    ----------
    n_components : int or float, default=None
        A count, or a share of the variance between 0 and 1. By default all are kept.
    whiten : bool, default=False
        Scale each component to unit variance.
    order_by : {"variance", "fisher"}, default="variance"
        Which components come first. "fisher" is the ratio of between-speaker to within-speaker
        variance; it needs y, and belongs before `CMVN`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    mean_ : ndarray of shape (n_features,)
    explained_variance_, explained_variance_ratio_ : ndarray of shape (n_components,)
    fisher_ratio_ : ndarray of shape (n_components,), or None if ordered by variance
    n_components_ : int

    References
    ----------
    T. Mazibuko and D. J. Mashao, "Feature extraction and dimensionality reduction in SVM
    speaker recognition".

    Examples
    --------
    >>> from spkrec import LPCCExtractor, PCAReducer
    >>> from spkrec.datasets import make_speakers
    >>> frames = LPCCExtractor().transform(make_speakers(2, 2, duration=1.0).data)
    >>> PCAReducer(24).fit_transform(frames)[0].shape
    (98, 24)
    """

    components_: np.ndarray
    mean_: np.ndarray
    explained_variance_: np.ndarray
    explained_variance_ratio_: np.ndarray
    fisher_ratio_: np.ndarray | None
    n_components_: int

    def __init__(
        self, n_components: float | None = None, *, whiten: bool = False, order_by: str = "variance"
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.order_by = order_by

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Find the components of X, frames or vectors; y is needed for the Fisher order."""
        check_option("order_by", self.order_by, ("variance", "fisher"))
        items = check_utterances(self, X)
        mean, variances, axes = principal_axes(items)
        ranked, ratios = np.arange(len(axes)), None
        if self.order_by == "fisher":
            ratios = _fisher_ratios(items, check_labels(y, len(items)), mean, variances, axes)
            ranked = np.argsort(-ratios, kind="stable")
        shares = variances / (variances.sum() or 1)
        kept = ranked[: self._count(shares[ranked])]
        self.mean_, self.components_, self.n_components_ = mean, axes[kept], len(kept)
        self.explained_variance_, self.explained_variance_ratio_ = variances[kept], shares[kept]
        self.fisher_ratio_ = None if ratios is None else ratios[kept]
        return self

    def _count(self, shares: np.ndarray) -> int:
        if self.n_components is None:
            return len(shares)
        if not isinstance(self.n_components, Integral):
            check_between("n_components, as a share of the variance,", self.n_components, 0, 1)
            return int(np.searchsorted(shares.cumsum(), self.n_components, side="right")) + 1
        check_count("n_components", self.n_components)
        if self.n_components > len(shares):
            raise ValueError(
                f"n_components={self.n_components} is more than the {len(shares)} that "
                f"n_features={self.n_features_in_} and the number of frames allow. Lower it."
            )
        return int(self.n_components)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _map_rows(self, rows: np.ndarray) -> np.ndarray:
        projected = (rows - self.mean_.astype(rows.dtype)) @ self.components_.T.astype(rows.dtype)
        if self.whiten:
            # A direction without variance holds only rounding error, which must not be blown up.
            variance = self.explained_variance_
            projected /= np.sqrt(np.where(variance > 1e-12 * variance.max(), variance, np.inf))
        return projected


def _fisher_ratios(
    items: np.ndarray,
    labels: np.ndarray,
    mean: np.ndarray,
    variances: np.ndarray,
    axes: np.ndarray,
) -> np.ndarray:
    require_distinct_means(items, "The Fisher ratio")
    speakers = group_by_label(items, labels).values()
    if len(speakers) < 2:
        raise ValueError("The Fisher ratio needs at least two speakers, but y has 1 class.")
    counts = np.array([sum(map(len, own)) for own in speakers])
    offsets = (np.array([pooled_moments(own)[0] for own in speakers]) - mean) @ axes.T
    between = counts @ offsets**2 / (counts.sum() - 1)
    return between / np.maximum(variances - between, 1e-9 * variances.max() + 1e-300)
