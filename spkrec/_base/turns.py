"""Who speaks when."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

type Turns = Mapping[str, ArrayLike]
"""The columns `start` and `end`, in seconds, and `speaker`."""


def check_turns(turns: Turns, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Starts, ends and speakers as text. A speaker of None, as from `score_windows`, is nobody."""
    try:
        start, end = (np.asarray(turns[column], float) for column in ("start", "end"))
        speaker = np.asarray(turns["speaker"], object)
    except (KeyError, IndexError, TypeError) as error:
        raise TypeError(
            f"{name} needs the columns start, end and speaker, as diarize and read_rttm give them."
        ) from error
    if not (start.ndim == 1 and start.shape == end.shape == speaker.shape):
        raise ValueError(f"{name} needs one start, one end and one speaker for each turn.")
    for row in np.flatnonzero(~((start >= 0) & (start <= end) & np.isfinite(end)))[:1]:
        raise ValueError(f"Turn {row} of {name} is from {start[row]} to {end[row]} s. Correct it.")
    keep = np.array([label is not None for label in speaker], bool) & (start < end)
    return start[keep], end[keep], speaker[keep].astype(str)
