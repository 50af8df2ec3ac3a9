"""Naming speakers in audio that arrives in chunks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.items import Audio
from spkrec._base.types import Model
from spkrec.audio._limits import check_sample_rate
from spkrec.audio._load import as_float32
from spkrec.tasks._windows import judge_windows, window_samples


class Decision(NamedTuple):
    start: float
    end: float
    speaker: object
    score: float


class Listener:
    """Say who is speaking in a live stream, a few times a second.

    It judges the latest window as `score_windows` does, and keeps no older audio. Speakers who
    are enrolled or removed meanwhile count from the next window on. Use one for each stream.

    Parameters
    ----------
    model : fitted Pipeline or search that takes recordings
    sample_rate : int
        The stream's rate.
    window : float, default=3.0
        In seconds; at least 1. Until the stream is so long, a window is all of it.
    window_step : float, default=0.5
        The seconds between decisions.
    unknown : object, default=None
        The answer for a stranger.

    Examples
    --------
    >>> from spkrec import Listener, recipes
    >>> from spkrec.datasets import make_speakers
    >>> X, y = make_speakers(2, 2, return_X_y=True)
    >>> listener = Listener(recipes.mfcc_gmm().fit(X, y), 16000)
    >>> listener.feed(X[2].samples[:32000])[-1]
    Decision(start=0.0, end=2.0, speaker='s01', score=...)
    """

    def __init__(
        self,
        model: Model,
        sample_rate: int,
        *,
        window: float = 3.0,
        window_step: float = 0.5,
        unknown: object = None,
    ) -> None:
        self.model, self.sample_rate, self.unknown = model, check_sample_rate(sample_rate), unknown
        self._width, self._step = window_samples(window, window_step, self.sample_rate)
        self._latest, self._n_samples, self._odd_byte = np.empty((0, 1), np.float32), 0, b""
        judge_windows(model, [Audio(np.zeros(1), self.sample_rate)], unknown)  # to fail early

    def feed(self, chunk: ArrayLike | bytes) -> list[Decision]:
        """Take the next chunk, and return the decisions that it completes.

        Parameters
        ----------
        chunk : array of shape (n_samples,) or (n_samples, n_channels), or bytes
            Floats, integers, or the bytes of mono 16-bit little-endian PCM. Any size will do.

        Returns
        -------
        list of named tuples
            The window's ``start`` and ``end`` in seconds since the stream began, its ``speaker``
            and the best ``score``. A window without speech gives none, nor does an empty gallery.
        """
        odd_byte = self._odd_byte
        if isinstance(chunk, bytes | bytearray | memoryview) and memoryview(chunk).itemsize == 1:
            content = odd_byte + bytes(chunk)
            chunk = np.frombuffer(content, "<i2", len(content) // 2)
            odd_byte = content[chunk.nbytes :]
        new = _samples(np.asarray(chunk))
        if self._n_samples and len(new) and new.shape[1] != self._latest.shape[1]:
            raise ValueError("The number of channels has changed. Use a new Listener.")
        held = np.concatenate([x for x in (self._latest, new) if len(x)] or [new])
        total = self._n_samples + len(new)
        offset, decisions = total - len(held), []
        first_end = self._n_samples + 1 + (self._width - self._n_samples - 1) % self._step
        for end in range(first_end, total + 1, self._step):
            start = max(end - self._width, 0)
            # One at a time, or the rounding of scores would depend on the size of the chunks.
            window = Audio(held[start - offset : end - offset], self.sample_rate)
            found = judge_windows(self.model, [window], self.unknown)
            if not np.isnan(found.scores).all():
                times = start / self.sample_rate, end / self.sample_rate
                decisions.append(Decision(*times, found.speaker.item(0), float(found.scores.max())))
        self._latest, self._n_samples, self._odd_byte = held[-self._width :].copy(), total, odd_byte
        return decisions


def _samples(chunk: np.ndarray) -> np.ndarray:
    is_transposed = chunk.ndim == 2 and chunk.shape[1] > max(len(chunk), 8)
    if chunk.ndim not in (1, 2) or chunk.dtype.kind not in "fiu" or is_transposed:
        raise ValueError(
            "A chunk is bytes, or samples of shape (n_samples,) or (n_samples, n_channels); got "
            f"{chunk.dtype} of shape {chunk.shape}."
        )
    samples = as_float32(chunk)
    if not np.isfinite(samples).all():
        raise ValueError("The chunk has NaN or infinite samples. Repair or skip it.")
    return samples[:, None] if samples.ndim == 1 else samples
