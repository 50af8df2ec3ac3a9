"""Opening a file by its content.

libsndfile reads first. Where it cannot begin, or cannot go on, PyAV takes over.
"""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from spkrec._base.types import Encoded, FilePath
from spkrec.audio import _amrwb
from spkrec.audio._blocks import CUT_SHORT, Decoding, cut
from spkrec.audio._ffmpeg import open_media
from spkrec.audio._limits import MAX_SECONDS
from spkrec.audio._sndfile import UnreadError, open_sound


def _content(source: Encoded) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, io.TextIOBase):
        raise ValueError("the file is open as text. Open it with the mode 'rb'.")
    if hasattr(source, "getvalue"):
        return source.getvalue()
    if getattr(source, "seekable", bool)():
        source.seek(0)
    return source.read()


@contextmanager
def open_recording(
    source: FilePath | Encoded, start: float = 0, end: float | None = None
) -> Iterator[Decoding]:
    """Open a path, bytes or a binary file, to read from `start` to `end` seconds."""
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            if Path(source).is_dir():
                raise IsADirectoryError("it is a folder. Name the files in it.")
            named = stack.enter_context(io.FileIO(source))
            # Without its name, from which both libraries would guess at a format.
            file: BinaryIO = io.FileIO(named.fileno(), closefd=False)
        else:
            file = io.BytesIO(_content(source))
        try:
            decoding = open_sound(file, stack, start, end)
            decoding = decoding._replace(blocks=_to_the_end(decoding, file, stack, start, end))
        except UnreadError:
            decoding = cut(_open_other(file, stack), start, end)
        yield decoding


def _to_the_end(
    decoding: Decoding, file: BinaryIO, stack: ExitStack, start: float, end: float | None
) -> Iterator[np.ndarray]:
    n_read = 0
    try:
        for block in decoding.blocks:
            n_read += len(block)
            yield block
    except UnreadError:
        other = open_media(file, stack, "Replace it.")
        if other[:2] != decoding[:2]:
            raise ValueError("its rate or channels change midway. Convert it to WAV.") from None
        for block in cut(other, start + n_read / other.sample_rate, end).blocks:
            n_read += len(block)
            yield block
        if n_read < (decoding.n_samples or 0):
            raise ValueError(CUT_SHORT) from None


def _open_other(file: BinaryIO, stack: ExitStack) -> Decoding:
    file.seek(0)
    head = file.read(1024)
    file.seek(0)
    if not head:
        raise ValueError("the file is empty. Remove or replace it.")
    if head.startswith(b"NIST_1A") and b"shorten" in head:
        raise ValueError("it is SPHERE with shorten coding. Convert it with sph2pipe first.")
    if head.startswith(_amrwb.FILE_HEADER):
        try:
            return _open_amrwb(file)
        except ImportError:
            # PyAV's decoder is the second choice: it is less exact, and knows no DTX.
            return open_media(file, stack, f"Replace it, unless it uses DTX: {_amrwb.INSTALL_HINT}")
    return open_media(file, stack, "Replace it, or give samples without a header their rate.")


def _open_amrwb(file: BinaryIO) -> Decoding:
    _amrwb.decoder()
    most = MAX_SECONDS * _amrwb.SAMPLE_RATE // _amrwb.FRAME_SAMPLES + 1
    packets = _amrwb.split_packets(file.read()[len(_amrwb.FILE_HEADER) :], most)
    blocks = (pcm[:, None] for pcm in map(_amrwb.decode, [packets]))
    return Decoding(_amrwb.SAMPLE_RATE, 1, len(packets) * _amrwb.FRAME_SAMPLES, blocks)
