"""Cutting a waveform into windowed frames, in blocks that stay in the CPU's cache."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy.fft import rfft
from scipy.linalg.blas import sger

from spkrec._base.parameters import check_between

WINDOWS = {"hamming": np.hamming, "povey": lambda length: np.hanning(length) ** 0.85}
_BLOCK_VALUES = 3 * 2**15
_TILE_BANDS = 16
_TINY = np.finfo(np.float32).tiny


class Framing(NamedTuple):
    """Frame length and step in samples. Only complete frames count."""

    length: int
    step: int
    sample_rate: int

    @classmethod
    def from_seconds(cls, length: float, step: float, sample_rate: int) -> Self:
        for name, seconds in (("frame_length", length), ("frame_step", step)):
            check_between(f"{name}, in seconds,", seconds, 0.5 / sample_rate, 2)
        return cls(int(length * sample_rate + 0.5), int(step * sample_rate + 0.5), sample_rate)

    @property
    def step_seconds(self) -> float:
        return self.step / self.sample_rate

    @property
    def n_fft(self) -> int:
        """The least power of two that covers a frame."""
        return 1 << (self.length - 1).bit_length()

    def count(self, samples: np.ndarray) -> int:
        if len(samples) < self.length:
            raise ValueError(
                f"it has {len(samples)} samples, and one frame needs at least {self.length} "
                f"({self.length / self.sample_rate:g} s). Remove it, or use a longer recording."
            )
        return 1 + (len(samples) - self.length) // self.step

    def view(self, samples: np.ndarray) -> np.ndarray:
        """Overlapping frames of contiguous samples, without a copy."""
        strides = (self.step * samples.itemsize, samples.itemsize)
        return np.ndarray((self.count(samples), self.length), samples.dtype, samples, 0, strides)

    def spans(self, n_frames: int, block: int) -> Iterator[tuple[slice, slice]]:
        """The rows of each block of frames, and the samples that they cover."""
        for first in range(0, n_frames, block):
            stop = min(first + block, n_frames)
            yield slice(first, stop), slice(first * self.step, (stop - 1) * self.step + self.length)


def frame_log_energy(samples: np.ndarray, framing: Framing) -> np.ndarray:
    """The log of each frame's mean square, with the recording's DC offset removed."""
    energy = np.empty(framing.count(samples), dtype=np.float32)
    offset = np.einsum("i->", samples) / len(samples)
    for rows, span in framing.spans(len(energy), 1024):
        frames = framing.view(samples[span] - offset)
        np.vecdot(frames, frames, out=energy[rows])
    return np.log(energy / framing.length + _TINY)


@lru_cache(maxsize=16)
def _window_block(length: int, width: int, shape: str) -> np.ndarray:
    """Zero-padded windows; one flat product is three times as fast as broadcasting."""
    window = np.pad(WINDOWS[shape](length), (0, width - length)).astype(np.float32)
    return np.tile(window, (max(_BLOCK_VALUES // width // 16 * 16, 16), 1))


def windowed_blocks(
    samples: np.ndarray,
    framing: Framing,
    width: int,
    preemphasis: float,
    *,
    per_frame: bool = False,
    window: str = "hamming",
) -> Iterator[tuple[slice, np.ndarray]]:
    """Pre-emphasised, windowed frames, zero-padded to `width`. Each block reuses one buffer.

    With `per_frame`, each frame loses its mean and is pre-emphasised by itself, as in Kaldi.
    """
    n_frames = framing.count(samples)
    windows = _window_block(framing.length, width, window)
    buffer = np.zeros((min(len(windows), n_frames), width), dtype=np.float32)
    for rows, span in framing.spans(n_frames, len(windows)):
        segment = samples[span]
        emphasised = np.empty_like(segment)
        emphasised[0] = -preemphasis * samples[span.start - 1] if span.start else 0
        np.multiply(segment[:-1], np.float32(-preemphasis), out=emphasised[1:])
        emphasised += segment
        block = buffer[: rows.stop - rows.start]
        block[:, : framing.length] = framing.view(emphasised)
        if per_frame:
            raw = framing.view(segment)
            block[:, 0] = (1 - preemphasis) * raw[:, 0]
            means = np.vecdot(raw, np.full(framing.length, 1 / framing.length, dtype=np.float32))
            # A rank-one update in place, which is four times as fast as broadcasting.
            sger(preemphasis - 1, np.ones(width, np.float32), means, a=block.T, overwrite_a=True)
        block *= windows[: len(block)]
        yield rows, block


class Bands:
    """Weights from a power spectrum to bands, kept as the tiles of the matrix that are not zero."""

    def __init__(self, filters: np.ndarray, n_fft: int) -> None:
        """`filters` has the shape (n_bands, n_fft // 2 + 1)."""
        self.n_fft, self.count, self.tiles = n_fft, len(filters), []
        for first in range(0, self.count, _TILE_BANDS):
            bands = slice(first, first + _TILE_BANDS)
            used = np.flatnonzero(filters[bands].any(axis=0))
            bins = slice(used[0], used[-1] + 1) if len(used) else slice(0, 0)
            self.tiles.append((bins, bands, filters[bands, bins].T.astype(np.float32, order="C")))


def band_energies(
    samples: np.ndarray,
    framing: Framing,
    bands: Bands,
    preemphasis: float,
    *,
    per_frame: bool = False,
    window: str = "hamming",
) -> np.ndarray:
    """The energy of each frame in each band, of shape (n_frames, n_bands)."""
    energies = np.empty((framing.count(samples), bands.count), dtype=np.float32)
    blocks = windowed_blocks(
        samples, framing, bands.n_fft, preemphasis, per_frame=per_frame, window=window
    )
    for rows, block in blocks:
        power = np.abs(rfft(block))
        np.square(power, out=power)
        for bins, columns, weights in bands.tiles:
            np.matmul(power[:, bins], weights, out=energies[rows, columns])
    return energies
