"""An open recording, as a stream of sample blocks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

BLOCK_SAMPLES = 2**20
UNKNOWN_LENGTH = 2**62
CUT_SHORT = "the file is damaged: it ends before the length that its header states. Replace it."


class Decoding(NamedTuple):
    """Nothing is decoded until `blocks` is iterated."""

    sample_rate: int
    n_channels: int
    n_samples: int | None  # None where the header does not say
    blocks: Iterable[np.ndarray]  # each of shape (n, n_channels)
    channel: int | str | None = None  # as in `AudioFile`


def span(start: float, end: float | None, sample_rate: int, length: int | None) -> tuple[int, int]:
    """The first sample of a segment, and the one after its last."""
    if start < 0 or (end is not None and end <= start):
        raise ValueError(f"a segment from {start} to {end} s is empty. Correct its times.")
    first, length = round(start * sample_rate), UNKNOWN_LENGTH if length is None else length
    last = length if end is None else round(end * sample_rate)
    # Kaldi's tolerance for times that were rounded up.
    if first > length or last > length + sample_rate // 2:
        raise ValueError(
            f"the segment lies past the end of the file, at {length / sample_rate:g} s. "
            "Correct its times."
        )
    return first, min(last, length)


def cut(decoding: Decoding, start: float, end: float | None) -> Decoding:
    """A part of a recording that cannot seek, which is decoded only as far as needed."""
    first, last = span(start, end, decoding.sample_rate, decoding.n_samples)

    def blocks() -> Iterator[np.ndarray]:
        position = 0
        for block in decoding.blocks:
            yield block[max(first - position, 0) : last - position]
            position += len(block)
            if position >= last:
                return
        span(start, end, decoding.sample_rate, position)

    is_known = decoding.n_samples is not None
    return decoding._replace(n_samples=last - first if is_known else None, blocks=blocks())
