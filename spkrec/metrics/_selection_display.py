"""CIR against the number of selected features."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline

from spkrec._base.items import frames_like
from spkrec._base.labels import check_labels
from spkrec._base.parallel import parallel_map
from spkrec._base.parameters import check_count
from spkrec._base.splitting import take
from spkrec._base.types import Splitter, Utterances
from spkrec._base.validation import as_items
from spkrec.metrics._plotting import AS_TYPED, add_to_legend, axes_or_new
from spkrec.metrics._scorers import cir_scorer
from spkrec.reduction import SVMRFESelector

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMES = 70


def _columns(X: Utterances, mask: np.ndarray) -> Utterances:
    if hasattr(X, "ndim"):
        return np.asarray(X).compress(mask, axis=-1)
    return [frames_like(item, np.asarray(item).compress(mask, axis=1)) for item in as_items(X)]


def _score_subset(rest: BaseEstimator, train: tuple, test: tuple, mask: np.ndarray) -> float:
    model = clone(rest).fit(_columns(train[0], mask), train[1])
    return cir_scorer(model, _columns(test[0], mask), test[1])


class SelectionCurveDisplay:
    """CIR against the number of selected features, with the features named in rank order.

    Use `from_estimator` to make one.

    Parameters
    ----------
    n_features : ndarray of shape (n_counts,)
    scores : ndarray of shape (n_counts, n_folds)
    ranked_names : ndarray of shape (n_all_features,)
        Best first, by mean rank over the folds.
    name : str, default=None

    Attributes
    ----------
    line_, ax_, figure_ : matplotlib objects

    References
    ----------
    M. Fedila and A. Amrouche, "SVM-RFE based feature selection for network speaker
    recognition task", Figure 4.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from spkrec import GMMSpeakerID, MFCCExtractor, SVMRFESelector
    >>> from spkrec.datasets import make_speakers
    >>> from spkrec.metrics import SelectionCurveDisplay
    >>> X, y = make_speakers(3, 2, return_X_y=True)
    >>> pipeline = make_pipeline(MFCCExtractor(deltas=0), SVMRFESelector(), GMMSpeakerID(2))
    >>> display = SelectionCurveDisplay.from_estimator(pipeline, X, y, n_features=[2, 8], cv=2)
    >>> display.scores.shape
    (2, 2)
    """

    def __init__(
        self,
        *,
        n_features: np.ndarray,
        scores: np.ndarray,
        ranked_names: np.ndarray,
        name: str | None = None,
    ) -> None:
        self.n_features = n_features
        self.scores = scores
        self.ranked_names = ranked_names
        self.name = name

    @classmethod
    def from_estimator(
        cls,
        estimator: Pipeline,
        X: Utterances,
        y: ArrayLike,
        *,
        n_features: ArrayLike | None = None,
        cv: Splitter = 3,
        groups: ArrayLike | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        name: str | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Cross-validate a Pipeline that has a selector, at the cost of one ranking per fold.

        `n_features` lists the counts to try, by default all. `cv` and `groups` are as in
        scikit-learn.
        """
        steps = [step for _, step in getattr(estimator, "steps", [])]
        selects = [isinstance(step, SVMRFESelector) for step in steps[:-1]]
        if not any(selects):
            raise ValueError("Pass a Pipeline with an SVMRFESelector before its classifier.")
        at = selects.index(True)
        items = as_items(X)
        labels = check_labels(y, len(items))
        scores, rankings = [], []
        for train, test in check_cv(cv, labels, classifier=True).split(items, labels, groups):
            front = clone(Pipeline([*estimator.steps[:at], ("end", "passthrough")]))
            seen = front.fit_transform(take(items, train), labels[train]), labels[train]
            unseen = take(items, test)
            held_out = front[:-1].transform(unseen) if at else unseen, labels[test]
            selector = clone(steps[at]).fit(*seen)
            width = selector.n_features_in_
            counts = np.arange(1, width + 1) if n_features is None else np.asarray(n_features)
            check_count("The number of features, for these n_features,", width, counts.max())
            masks = [selector.ranking_ <= count for count in counts]
            score = partial(_score_subset, estimator[at + 1 :], seen, held_out)
            scores.append(list(parallel_map(score, masks, n_jobs, verbose, "Subsets")))
            rankings.append(selector.ranking_)
        given = front[:-1].get_feature_names_out() if at else getattr(X, "columns", None)
        ranked = selector._input_names(given)[np.mean(rankings, axis=0).argsort(kind="stable")]
        display = cls(
            n_features=counts, scores=np.transpose(scores), ranked_names=ranked, name=name
        )
        return display.plot(ax)

    def plot(self, ax: Axes | None = None, *, show_names: bool = True, **line_options: Any) -> Self:
        """Draw on `ax`, or on a new figure.

        The top axis names the feature that each count adds. Several curves have several
        rankings, so a second curve on the same axes removes it.
        """
        ax = axes_or_new(ax, figsize=(9, 4.5))
        is_first = not ax.lines
        percent = 100 * np.asarray(self.scores)
        line_options.setdefault("marker", ".")
        (self.line_,) = ax.plot(self.n_features, percent.mean(axis=1), **line_options)
        spread = percent.min(axis=1), percent.max(axis=1)
        ax.fill_between(self.n_features, *spread, color=self.line_.get_color(), alpha=0.15, lw=0)
        ax.set(xlabel="Number of selected features", ylabel="CIR (%)")
        ax.locator_params("x", integer=True)
        ax.set_xlim(left=0)
        ax.grid(visible=True, alpha=0.3)
        for earlier in list(ax.child_axes):
            earlier.remove()
        if show_names and is_first:
            shown = np.arange(1, max(self.n_features) + 1)
            shown = shown[:: 1 + len(shown) // _MOST_NAMES]
            names = [str(self.ranked_names[count - 1]) for count in shown]
            ax.secondary_xaxis("top").set_xticks(shown, names, rotation=90, fontsize=7, **AS_TYPED)
        if self.name is not None:
            add_to_legend(ax, self.line_, str(self.name), loc="lower right")
        self.ax_, self.figure_ = ax, ax.figure
        return self
