"""Any scikit-learn transformer, applied to frames."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from spkrec._base.labels import check_labels
from spkrec._base.ordering import content_order
from spkrec._base.transformers import RowTransformer
from spkrec._base.types import Utterances
from spkrec._base.validation import check_utterances
from spkrec._numerics.pooling import require_distinct_means

# By name, because importing them all would slow down `import spkrec`.
_MEAN_COMPARING = {
    "LinearDiscriminantAnalysis",
    "LinearSVC",
    "LogisticRegression",
    "RidgeClassifier",
    "SGDClassifier",
    "f_classif",
}


def _compares_means(transformer: BaseEstimator) -> bool:
    for part in (transformer, *transformer.get_params().values()):
        name = getattr(part, "__name__", type(part).__name__)
        if name in _MEAN_COMPARING or (name == "SVC" and part.kernel == "linear"):
            return True
    return False


class Framewise(MetaEstimatorMixin, RowTransformer):
    """Fit a scikit-learn transformer on all frames, and apply it to each utterance.

    This gives ICA, LDA and filter selection, among others. The frames are stacked for `fit`,
    each with its utterance's label. Each (n_frames, n_features) matrix becomes
    (n_frames, n_features_out).

    Parameters
    ----------
    transformer : scikit-learn transformer
        One that compares the speakers' means, such as LDA, belongs before `CMVN`.

    Attributes
    ----------
    transformer_ : the fitted copy

    Examples
    --------
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> from spkrec import Framewise, MFCCExtractor
    >>> from spkrec.datasets import make_speakers
    >>> voices = make_speakers(3, 2, duration=1.0)
    >>> frames = MFCCExtractor().transform(voices.data)
    >>> Framewise(LinearDiscriminantAnalysis()).fit_transform(frames, voices.target)[0].shape
    (98, 2)
    """

    transformer_: BaseEstimator

    def __init__(self, transformer: BaseEstimator) -> None:
        self.transformer = transformer

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Fit a copy of the transformer to X, frames or vectors, with one label per utterance."""
        items = check_utterances(self, X)
        if _compares_means(self.transformer):
            require_distinct_means(items, type(self.transformer).__name__)
        order = content_order(items)
        items = items[order]
        if y is not None or get_tags(self).target_tags.required:
            y = np.repeat(check_labels(y, len(items))[order], [len(item) for item in items])
        transformer = clone(self.transformer)
        if hasattr(transformer, "set_output"):
            transformer.set_output(transform="default")
        self.transformer_ = transformer.fit(np.concatenate(list(items), dtype=np.float64), y)
        return self

    def _map_rows(self, rows: np.ndarray) -> np.ndarray:
        result = self.transformer_.transform(rows.astype(np.float64))
        return np.asarray(result.toarray() if hasattr(result, "toarray") else result)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """The transformer's names for its output columns."""
        check_is_fitted(self)
        return self.transformer_.get_feature_names_out(self._input_names(input_features))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = get_tags(self.transformer).target_tags.required
        return tags
