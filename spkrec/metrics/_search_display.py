"""Heat maps of a search."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from spkrec._base.parameters import import_extra
from spkrec.metrics._plotting import AS_TYPED

_MOST_COLUMNS = 3


def _text(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)


class SearchDisplay:
    """The mean test score of each candidate of a search, with the best one framed.

    Two parameters span each heat map, and each setting of the others gets a map of its own. Use
    `from_estimator` to make one.

    Parameters
    ----------
    params : list of dict
        Each candidate's settings, as in ``cv_results_["params"]``.
    scores : array of shape (n_candidates,)
        Higher is better. If none is positive, as with `neg_eer_scorer`, their sizes are shown.
    score_name : str, default="Score"
        "EER" and "CIR" are shown in percent.

    Attributes
    ----------
    axes_, figure_ : matplotlib objects

    Examples
    --------
    >>> from spkrec.metrics import SearchDisplay
    >>> params = [{"C": C, "gamma": gamma} for C in (1, 10) for gamma in (0.1, 1)]
    >>> SearchDisplay(params, [0.7, 0.8, 0.9, 0.6]).plot().axes_[0].get_xlabel()
    'C'
    """

    def __init__(
        self,
        params: Sequence[Mapping[str, object]],
        scores: Sequence[float],
        *,
        score_name: str = "Score",
    ) -> None:
        self.params = params
        self.scores = np.asarray(scores, float)
        self.score_name = score_name

    @classmethod
    def from_estimator(
        cls,
        search: BaseEstimator,
        *,
        x: str | None = None,
        y: str | None = None,
        metric: str | None = None,
    ) -> Self:
        """Plot a fitted search. `metric` picks one of several scorers; by default, the refit's."""
        check_is_fitted(search, "cv_results_")
        metric = metric or (search.refit if isinstance(search.refit, str) else "score")
        if (key := f"mean_test_{metric}") not in search.cv_results_:
            raise ValueError(f"Set metric= to one of the search's scorers, {list(search.scoring)}.")
        scorer = search.scoring[metric] if isinstance(search.scoring, dict) else search.scoring
        names = {"neg_eer_scorer": "EER", "neg_min_dcf_scorer": "minDCF", "cir_scorer": "CIR"}
        name = names.get(getattr(scorer, "__name__", ""), f"Mean test {metric}")
        params, scores = search.cv_results_["params"], search.cv_results_[key]
        return cls(params, scores, score_name=name).plot(x=x, y=y)

    def _levels(self, name: str | None) -> list[str]:
        values = [candidate.get(name or "", "") for candidate in self.params]
        values.sort(key=lambda value: float(value) if isinstance(value, Real) else np.inf)
        return list(dict.fromkeys(map(_text, values)))

    def _axes(self, x: str | None, y: str | None) -> list[str | None]:
        """Those of a map, by default from the step with the most parameters; then the others."""
        names = sorted({name for candidate in self.params for name in candidate})
        if unknown := {x, y} - {None, *names}:
            raise ValueError(f"The search has no parameter {unknown.pop()!r}, only {names}.")
        steps = [name.rpartition("__")[0] for name in names]
        names.sort(key=lambda name: -steps.count(name.rpartition("__")[0]))
        rest = iter([name for name in names if name not in (x, y) and len(self._levels(name)) > 1])
        return [x or next(rest, None), y or next(rest, None), *rest]

    def plot(self, *, x: str | None = None, y: str | None = None) -> Self:
        """Draw on a new figure, with the parameters `x` and `y` on the axes of each map."""
        pyplot = import_extra("matplotlib.pyplot", "plot", "Plotting")
        x, y, *others = self._axes(x, y)
        columns, rows, is_error = self._levels(x), self._levels(y), not (self.scores > 0).any()
        shown, best = np.abs(self.scores) if is_error else self.scores, np.nanargmax(self.scores)
        titles = [", ".join(f"{k} = {_text(p.get(k or ''))}" for k in others) for p in self.params]
        panels = list(dict.fromkeys(titles))
        maps = np.full((len(panels), len(rows), len(columns)), np.nan)
        cells = [
            (
                panels.index(title),
                rows.index(_text(p.get(y or "", ""))),
                columns.index(_text(p.get(x or "", ""))),
            )
            for title, p in zip(titles, self.params, strict=True)
        ]
        maps[tuple(np.transpose(cells))] = shown
        style = "{x:.1%}" if self.score_name in ("EER", "CIR") else "{x:.3f}"

        n_rows, n_columns = -(-len(panels) // _MOST_COLUMNS), min(len(panels), _MOST_COLUMNS)
        size = 1 + n_columns * (1.2 + 0.7 * len(columns)), n_rows * (1.2 + 0.55 * len(rows))
        figure = self.figure_ = pyplot.figure(figsize=size, layout="constrained")
        self.axes_ = [figure.add_subplot(n_rows, n_columns, i + 1) for i in range(len(panels))]
        colours = {"cmap": "viridis_r" if is_error else "viridis", "aspect": "auto"}
        scale = pyplot.Normalize(np.nanmin(shown), np.nanmax(shown))
        for ax, title, values in zip(self.axes_, panels, maps, strict=True):
            image = ax.imshow(values, norm=scale, origin="lower", **colours)
            ax.set_xticks(range(len(columns)), columns, **AS_TYPED)
            ax.set_yticks(range(len(rows)), rows, **AS_TYPED)
            ax.set_xlabel(x or "", **AS_TYPED)
            ax.set_ylabel(y or "", **AS_TYPED)
            ax.set_title(title, fontsize="medium", **AS_TYPED)
        for index, (panel, row, column) in enumerate(cells):
            frame = {"facecolor": "w", "alpha": 0.8, "edgecolor": "r" if index == best else "none"}
            text = "failed" if np.isnan(shown[index]) else style.format(x=shown[index])
            self.axes_[panel].text(column, row, text, ha="center", va="center", bbox=frame)
        figure.colorbar(image, ax=self.axes_, format=style).set_label(self.score_name, **AS_TYPED)
        return self
