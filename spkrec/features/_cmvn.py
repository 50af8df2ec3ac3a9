"""Cepstral mean and variance normalisation."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.items import frames_like
from spkrec._base.parameters import check_between
from spkrec._base.transformers import RaggedTransformer
from spkrec._base.types import Utterances
from spkrec._base.validation import check_frames

_BLOCK_FRAMES = 1024
_ONES = np.ones(_BLOCK_FRAMES, dtype=np.float32)
_TINY = np.finfo(np.float32).tiny


def _column_means(values: np.ndarray, *, squared: bool = False) -> np.ndarray:
    """Short float32 sums, added in float64: as exact as float64 alone, and much faster."""
    if len(values) > len(_ONES):
        blocks = np.split(values, range(len(_ONES), len(values), len(_ONES)))
        means = [_column_means(block, squared=squared) for block in blocks]
        return np.average(means, axis=0, weights=list(map(len, blocks))).astype(np.float32)
    return _ONES[: len(values)] @ (values * values if squared else values) / len(values)


def normalise(values: np.ndarray, variance: bool) -> np.ndarray:
    # Subtracting a frame first makes a constant column exactly zero, and tames large offsets.
    result = values - values[len(values) // 2]
    result -= _column_means(result)
    if variance:
        result /= np.sqrt(_column_means(result, squared=True) + _TINY)
    return result


def normalise_sliding(values: np.ndarray, width: int, variance: bool) -> np.ndarray:
    """Normalise each frame by the `width` frames around it, shifted to fit at the ends."""
    result = np.empty_like(values)
    for start in range(0, len(values), _BLOCK_FRAMES):
        rows = np.arange(start, min(start + _BLOCK_FRAMES, len(values)))
        first = np.clip(rows - width // 2, 0, len(values) - width)
        span = values[first[0] : first[-1] + width].astype(np.float64)
        span -= span[0].copy()
        mean = _moving_mean(span, width)[first - first[0]]
        centred = span[rows - first[0]] - mean
        if variance:
            square = _moving_mean(span**2, width)[first - first[0]]
            spread = square - mean**2
            # Below this, the spread is rounding error on a constant stretch.
            centred /= np.sqrt(np.where(spread > 1e-10 * square.max(axis=0), spread, np.inf))
        result[rows] = centred
    return result


def _moving_mean(values: np.ndarray, width: int) -> np.ndarray:
    sums = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, out=sums[1:])
    return (sums[width:] - sums[:-width]) / width


class CMVN(RaggedTransformer):
    """Give each column of each utterance zero mean, and by default unit variance.

    This removes a fixed microphone or line, and with it the speaker's own mean. Steps that
    compare speakers' means, such as LDA or a linear SVM, belong before it. Each
    (n_frames, n_features) matrix keeps its shape, and a constant column becomes zeros.

    Parameters
    ----------
    variance : bool, default=True
        False removes only the mean.
    window : float, default=None
        Normalise over a sliding window of this many seconds, not the whole utterance.
    columns : sequence of int, default=None
        Normalise only these. ``columns=[0], variance=False`` on MFCCs without a log energy
        column removes just the gain.
    frame_step : float, default=0.01
        For `window` on your own matrices, in seconds. Extracted frames know their step.
    copy : bool, default=True
        False overwrites float32 input where it can, which halves the memory of a Pipeline.

    References
    ----------
    O. Viikki and K. Laurila, "Cepstral domain segmental feature vector normalization for noise
    robust speech recognition", Speech Communication, 1998.

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec import CMVN
    >>> CMVN().transform([np.array([[0, 0], [2, 200]])])[0]
    array([[-1., -1.],
           [ 1.,  1.]], dtype=float32)
    """

    def __init__(
        self,
        *,
        variance: bool = True,
        window: float | None = None,
        columns: Sequence[int] | None = None,
        frame_step: float = 0.01,
        copy: bool = True,
    ) -> None:
        self.variance = variance
        self.window = window
        self.columns = columns
        self.frame_step = frame_step
        self.copy = copy

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Check X, a sequence of frame matrices. There is nothing to learn."""
        check_frames(self, X, reset=True)
        return self

    def _transform(self, X: Utterances) -> list[np.ndarray]:
        check_between("frame_step", self.frame_step)
        items = check_frames(self, X, reset=False)
        return [frames_like(item, self._normalise(item)) for item in items]

    def _normalise(self, item: np.ndarray) -> np.ndarray:
        step = getattr(item, "frame_step", None) or self.frame_step
        values, copies = np.asarray(item), self.copy or not item.flags.writeable
        if copies and self.columns is None:
            return self._normalise_all(values, step)
        columns, result = self._columns(values.shape[1]), values.copy() if copies else values
        result[:, columns] = self._normalise_all(values[:, columns], step)
        return result

    def _columns(self, width: int) -> slice | np.ndarray:
        if self.columns is None:
            return slice(None)
        columns = np.atleast_1d(self.columns)
        if columns.dtype.kind != "i" or not all(-width <= c < width for c in columns):
            raise ValueError(f"columns must be indices below {width}, got {self.columns}.")
        return columns

    def _normalise_all(self, values: np.ndarray, step: float) -> np.ndarray:
        if self.window is not None:
            check_between("window, in seconds,", self.window, 1.5 * step)
            if (width := round(self.window / step)) < len(values):
                return normalise_sliding(values, width, self.variance)
        return normalise(values, self.variance)
