"""Cutting a waveform into windowed frames, in blocks that stay in the CPU's cache."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy.fft import rfft

from spkrec._base.validation import check_between

_BLOCK_VALUES = 2**16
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
def _window_block(length: int, width: int) -> np.ndarray:
    """Zero-padded Hamming windows; one flat product is three times as fast as broadcasting."""
    window = np.pad(np.hamming(length), (0, width - length)).astype(np.float32)
    return np.tile(window, (max(_BLOCK_VALUES // width // 16 * 16, 16), 1))


def windowed_blocks(
    samples: np.ndarray,
    framing: Framing,
    width: int,
    preemphasis: float,
    *,
    per_frame: bool = False,
) -> Iterator[tuple[slice, np.ndarray]]:
    """Pre-emphasised, windowed frames, zero-padded to `width`. Each block reuses one buffer.

    With `per_frame`, each frame loses its mean and is pre-emphasised by itself, as in Kaldi.
    """
    n_frames = framing.count(samples)
    windows = _window_block(framing.length, width)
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
            block -= np.float32(1 - preemphasis) * means[:, None]
        block *= windows[: len(block)]
        yield rows, block


def band_energies(
    samples: np.ndarray,
    framing: Framing,
    n_fft: int,
    bands: np.ndarray,
    preemphasis: float,
    *,
    per_frame: bool = False,
) -> np.ndarray:
    """Each frame's power spectrum times `bands`, which is (n_fft // 2 + 1, n_bands)."""
    energies = np.empty((framing.count(samples), bands.shape[1]), dtype=np.float32)
    for rows, block in windowed_blocks(samples, framing, n_fft, preemphasis, per_frame=per_frame):
        power = np.abs(rfft(block))
        np.matmul(np.square(power, out=power), bands, out=energies[rows])
    return energies
