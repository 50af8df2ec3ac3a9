"""The DET plot."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri
from sklearn.base import BaseEstimator

from spkrec._base.composition import final_step
from spkrec._base.types import Utterances
from spkrec.metrics._costs import cost_weights
from spkrec.metrics._plotting import add_to_legend, axes_or_new
from spkrec.metrics._scorers import verification_trials
from spkrec.metrics._trials import Trials, crossing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TICKS = np.array([0.001, 0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 40, 60, 80, 90, 95, 99, 99.9])


def _to_deviate(percent: np.ndarray) -> np.ndarray:
    return ndtri(np.clip(np.asarray(percent) / 100, 1e-12, 1 - 1e-12))


def _to_percent(deviate: np.ndarray) -> np.ndarray:
    return 100 * ndtr(deviate)


class DETDisplay:
    """Misses against false accepts, in percent on normal-deviate axes.

    A circle marks the EER and a square the minDCF. Pass one `ax` to several displays to compare
    systems. Use `from_estimator` or `from_predictions` to make one.

    Parameters
    ----------
    false_accept_rate, miss_rate : ndarray of shape (n_points,)
        As from `det_curve`.
    name : str, default=None
    p_target : float, default=0.01
    c_miss, c_fa : float, default=1

    Attributes
    ----------
    eer, min_dcf : float
    line_, ax_, figure_ : matplotlib objects

    References
    ----------
    A. Martin et al., "The DET curve in assessment of detection task performance", 1997.

    Examples
    --------
    >>> from spkrec.metrics import DETDisplay
    >>> DETDisplay.from_predictions([0, 1, 0, 1], [0, 1, 2, 3], name="toy").eer
    0.5
    """

    def __init__(
        self,
        *,
        false_accept_rate: np.ndarray,
        miss_rate: np.ndarray,
        name: str | None = None,
        p_target: float = 0.01,
        c_miss: float = 1,
        c_fa: float = 1,
    ) -> None:
        self.false_accept_rate = np.asarray(false_accept_rate)
        self.miss_rate = np.asarray(miss_rate)
        self.name = name
        costs = np.dot(cost_weights(p_target, c_miss, c_fa), [false_accept_rate, miss_rate])
        self._cheapest = costs.argmin()
        self.min_dcf = float(costs.min())
        self.eer = crossing(self.false_accept_rate, self.miss_rate)

    @classmethod
    def from_estimator(
        cls, estimator: BaseEstimator, X: Utterances, y: ArrayLike, **options: Any
    ) -> Self:
        """Plot a fitted model's `verification_trials`, with the options of `from_predictions`."""
        options.setdefault("name", type(final_step(estimator)).__name__)
        return cls.from_predictions(*verification_trials(estimator, X, y), **options)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        name: str | None = None,
        ax: Axes | None = None,
        p_target: float = 0.01,
        c_miss: float = 1,
        c_fa: float = 1,
        **line_options: Any,
    ) -> Self:
        """Plot trials: True for a target, and its score. Further options go to ``ax.plot``."""
        false_accepts, misses = Trials.from_labels(y_true, y_score).corners()
        return cls(
            false_accept_rate=false_accepts,
            miss_rate=misses,
            name=name,
            p_target=p_target,
            c_miss=c_miss,
            c_fa=c_fa,
        ).plot(ax, **line_options)

    def plot(self, ax: Axes | None = None, *, name: str | None = None, **line_options: Any) -> Self:
        """Draw on `ax`, or on a new figure."""
        ax = axes_or_new(ax, figsize=(5.5, 6.5))
        points = 100 * np.array([self.false_accept_rate, self.miss_rate])
        # Points closer together than a pixel add nothing but time.
        cells = np.round(_to_deviate(points) * 400)
        (self.line_,) = ax.plot(
            *points[:, np.append(True, np.diff(cells).any(axis=0))], **line_options
        )

        low, high = self._limits(points)
        if ax.get_xscale() == "function":  # another system is there already
            low, high = min(low, ax.get_xlim()[0]), max(high, ax.get_xlim()[1])
        _format_axes(ax, low, high)
        for marker, point in (("o", [100 * self.eer] * 2), ("s", points[:, self._cheapest])):
            # A point without errors lies at infinity, so it is hollow, on the edge.
            shown = np.clip(point, low, high)
            fill = "full" if np.array_equal(shown, point) else "none"
            ax.plot(*shown, marker, color=self.line_.get_color(), fillstyle=fill, clip_on=False)
        summary = f"● EER {self.eer:.2%}, ■ minDCF {self.min_dcf:.2f}"
        name = self.name if name is None else name
        label = summary if name is None else f"{name}: {summary}"
        below_axes = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.12), "frameon": False}
        add_to_legend(ax, self.line_, label, fontsize="small", **below_axes)
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _limits(self, points: np.ndarray) -> tuple[float, float]:
        """From the finest rate that the trials resolve, to well past both marks."""
        finest = points[points > 0].min()
        cheapest = points[:, self._cheapest]
        low = max(finest, min(self.eer, *cheapest[cheapest > 0] / 100, 0.01) * 10)
        high = max(40, 250 * self.eer, 1.05 * cheapest.max())
        below = np.searchsorted(_TICKS, np.clip(low, _TICKS[0], 1), "right") - 1
        return _TICKS[below], _TICKS[np.searchsorted(_TICKS, min(high, 99))]


def _format_axes(ax: Axes, low: float, high: float) -> None:
    ticks = _TICKS[(low <= _TICKS) & (high >= _TICKS)]
    if low < 0.1:
        ticks = ticks[~np.isin(ticks, [0.2, 0.5, 2])]
    labels = [np.format_float_positional(tick, trim="-") for tick in ticks]
    ax.set_xscale("function", functions=(_to_deviate, _to_percent))
    ax.set_yscale("function", functions=(_to_deviate, _to_percent))
    ax.set_xticks(ticks, labels)
    ax.set_yticks(ticks, labels)
    ax.set(xlim=(low, high), ylim=(low, high), box_aspect=1)
    ax.set(xlabel="False accept rate (%)", ylabel="Miss rate (%)")
    ax.grid(visible=True, alpha=0.3)
