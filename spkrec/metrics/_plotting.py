"""What the displays share."""

from typing import TYPE_CHECKING, Any

from spkrec._base.parameters import import_extra

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
_IN_LEGEND = "spkrec"


def axes_or_new(ax: Axes | None, **figure_options: Any) -> Axes:
    pyplot = import_extra("matplotlib.pyplot", "plot", "Plotting")
    return pyplot.subplots(layout="constrained", **figure_options)[1] if ax is None else ax


def add_to_legend(ax: Axes, artist: Artist, label: str, **legend_options: Any) -> None:
    """Redraw the legend with one more entry, showing `$` and a leading `_` as they were typed."""
    artist.set(label=label, gid=_IN_LEGEND)
    theirs = ax.get_legend_handles_labels()[0]
    handles = [child for child in ax.get_children() if child.get_gid() == _IN_LEGEND]
    handles += [handle for handle in theirs if handle not in handles]
    legend = ax.legend(handles, ["label"] * len(handles), **legend_options)
    for text, handle in zip(legend.get_texts(), handles, strict=True):
        text.set(text=handle.get_label(), **(AS_TYPED if handle.get_gid() == _IN_LEGEND else {}))
