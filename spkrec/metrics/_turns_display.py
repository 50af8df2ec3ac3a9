"""A timeline of who speaks when."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np

from spkrec._base.turns import Turns, check_turns
from spkrec.metrics._diarization import compare_turns
from spkrec.metrics._plotting import AS_TYPED, add_to_legend, axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEGEND = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": 2, "frameon": False}


class TurnsDisplay:
    """A row of turns for each speaker, with the reference speaker who matches best below it.

    Use `from_predictions` to make one.

    Parameters
    ----------
    turns : Bunch, dict or DataFrame
        With ``start``, ``end`` and ``speaker``, as from `diarize`.
    reference : the same, default=None
    name : str, default=None
        The title.

    Attributes
    ----------
    ax_, figure_ : matplotlib objects

    Examples
    --------
    >>> from spkrec.metrics import TurnsDisplay
    >>> turns = {"start": [0, 4], "end": [4, 10], "speaker": ["ann", "bob"]}
    >>> [label.get_text() for label in TurnsDisplay.from_predictions(turns).ax_.get_yticklabels()]
    ['ann', 'bob']
    """

    def __init__(
        self, turns: Turns, *, reference: Turns | None = None, name: str | None = None
    ) -> None:
        self.turns = turns
        self.reference = reference
        self.name = name

    @classmethod
    def from_predictions(
        cls,
        turns: Turns,
        *,
        reference: Turns | None = None,
        name: str | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Plot the turns, and the reference if there is one."""
        return cls(turns, reference=reference, name=name).plot(ax)

    def _rows(self) -> list[tuple[str | None, str | None]]:
        """Each row's speaker in the turns and in the reference, in the order of appearance."""
        found = dict.fromkeys(check_turns(self.turns, "turns")[2].tolist())
        if self.reference is None:
            return list(found.items())
        found |= compare_turns(self.reference, self.turns, 0).pairing
        true = dict.fromkeys(check_turns(self.reference, "reference")[2].tolist())
        return [*found.items(), *((None, name) for name in true if name not in found.values())]

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        rows = self._rows()
        ax = axes_or_new(ax, figsize=(10, 1.3 + 0.45 * len(rows)))
        sides = [("Found", self.turns, "C0")]
        sides += [] if self.reference is None else [("Reference", self.reference, "0.6")]
        height = 0.7 / len(sides)
        for side, (kind, turns, colour) in enumerate(sides):
            start, end, speaker = check_turns(turns, kind)
            row_of = {row[side]: index for index, row in enumerate(rows)}
            top = np.array([row_of[name] for name in speaker]) - 0.35 + side * height
            bars = ax.barh(top, end - start, height, start, align="edge", color=colour)
            if len(sides) > 1 and len(bars):
                add_to_legend(ax, bars[0], kind, **_LEGEND)
        labels = [
            " / ".join(x or "nobody" for x in dict.fromkeys(row[: len(sides)])) for row in rows
        ]
        ax.set_yticks(range(len(rows)), labels, **AS_TYPED)
        ax.set(xlabel="Time (s)", xlim=(0, None), ylim=(max(len(rows), 1) - 0.5, -0.5))
        if self.name is not None:
            ax.set_title(str(self.name), loc="left", **AS_TYPED)
        self.ax_, self.figure_ = ax, ax.figure
        return self
