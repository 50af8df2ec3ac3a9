"""Histograms of target and non-target scores."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from spkrec._base.types import Utterances
from spkrec.metrics._plotting import AS_TYPED, add_to_legend, axes_or_new
from spkrec.metrics._scorers import verification_trials
from spkrec.metrics._trials import Trials

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEGEND = {"loc": "upper right", "fontsize": "small"}


class ScoreDisplay:
    """The distributions of target and non-target scores, each scaled to unit area.

    Use `from_estimator` or `from_predictions` to make one.

    Parameters
    ----------
    targets, non_targets : ndarray of shape (n_targets,) and (n_non_targets,)
    threshold : float, default=None
        Drawn as a vertical line.
    name : str, default=None
        The title.

    Attributes
    ----------
    ax_, figure_ : matplotlib objects

    Examples
    --------
    >>> from spkrec.metrics import ScoreDisplay
    >>> ScoreDisplay.from_predictions([0, 1, 0, 1], [0, 1, 2, 3], threshold=1.5).targets
    array([1., 3.])
    """

    def __init__(
        self,
        *,
        targets: np.ndarray,
        non_targets: np.ndarray,
        threshold: float | None = None,
        name: str | None = None,
    ) -> None:
        self.targets = targets
        self.non_targets = non_targets
        self.threshold = threshold
        self.name = name

    @classmethod
    def from_estimator(
        cls, estimator: BaseEstimator, X: Utterances, y: ArrayLike, **options: Any
    ) -> Self:
        """Plot a fitted model's `verification_trials`, with the options of `from_predictions`."""
        return cls.from_predictions(*verification_trials(estimator, X, y), **options)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        threshold: float | None = None,
        name: str | None = None,
        ax: Axes | None = None,
        bins: int = 50,
    ) -> Self:
        """Plot trials: True for a target, and its score."""
        targets, non_targets = Trials.from_labels(y_true, y_score)
        display = cls(targets=targets, non_targets=non_targets, threshold=threshold, name=name)
        return display.plot(ax, bins=bins)

    def plot(self, ax: Axes | None = None, *, bins: int = 50) -> Self:
        """Draw on `ax`, or on a new figure."""
        ax = axes_or_new(ax)
        scores = np.concatenate([self.targets, self.non_targets])
        edges = np.histogram_bin_edges(scores[np.isfinite(scores)], bins)
        for kind, side in (("Non-target", self.non_targets), ("Target", self.targets)):
            density = np.histogram(np.clip(side, edges[0], edges[-1]), edges, density=True)[0]
            steps = ax.stairs(density, edges, fill=True, alpha=0.55)
            add_to_legend(ax, steps, f"{kind} ({len(side):,} trials)", **_LEGEND)
        if self.threshold is not None:
            add_to_legend(
                ax, ax.axvline(self.threshold, color="k", linestyle="--"), "Threshold", **_LEGEND
            )
        ax.margins(y=0.3)  # room for the legend
        ax.set(xlabel="Score", ylabel="Density")
        if self.name is not None:
            ax.set_title(str(self.name), **AS_TYPED)
        self.ax_, self.figure_ = ax, ax.figure
        return self
