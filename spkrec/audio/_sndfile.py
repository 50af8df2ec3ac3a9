"""Reading through libsndfile, and noticing what it passes over in silence."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack
from typing import BinaryIO

import numpy as np
import soundfile

from spkrec.audio._blocks import BLOCK_SAMPLES, CUT_SHORT, UNKNOWN_LENGTH, Decoding, cut, span

# Its log gives each size that the file's length belies.
_WRONG_SIZE = re.compile(r"(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)")
_PLACEHOLDER_SIZE = 0x7E00_0000  # writers of streams put about 2**31 or 2**32
_SLACK_BYTES = 64  # some count the header in
_TAKES_DESCRIPTORS = os.name == "posix"  # on Windows it never frees them
_JOINED = "it is several files in one. Join recordings with an audio tool, not by their bytes."


class UnreadError(Exception):
    """libsndfile cannot read the file, or the rest of it."""


class _SequentialSound(soundfile.SoundFile):
    def seekable(self) -> bool:
        """soundfile would seek after every read, which makes FLAC decode a block again."""
        return False


def open_sound(file: BinaryIO, stack: ExitStack, start: float, end: float | None) -> Decoding:
    # A descriptor is quicker than a file object. It is a copy, as a failure to read closes it.
    is_direct = _TAKES_DESCRIPTORS and isinstance(file, io.FileIO)
    try:
        sound = stack.enter_context(_SequentialSound(os.dup(file.fileno()) if is_direct else file))
        if _has_stale_sizes(sound, file):
            sound = stack.enter_context(_SequentialSound(_with_open_ended_sizes(file)))
    except soundfile.LibsndfileError as error:
        if _peek(file, 0, 4) == b"RIFF" == _peek(file, _data_chunk(file)[1], 4):
            raise ValueError(_JOINED) from error
        raise UnreadError from error
    if sound.frames > UNKNOWN_LENGTH or (
        sound.format == "OGG" and (not sound.frames or _is_chained(file))
    ):
        raise UnreadError
    if _is_cut(sound, file):
        raise ValueError(CUT_SHORT)
    rate, length = sound.samplerate, None if sound.format == "MP3" else sound.frames
    first, last = span(start, end, rate, length)
    if not soundfile.SoundFile.seekable(sound) or first >= sound.frames:
        whole = _read(sound, file, 0, UNKNOWN_LENGTH)
        return cut(Decoding(rate, sound.channels, length, whole), start, end)
    blocks = _read(sound, file, first, last, end)
    return Decoding(rate, sound.channels, None if length is None else last - first, blocks)


def _peek(file: BinaryIO, position: int, size: int) -> bytes:
    """Bytes of the file, without moving it under libsndfile's feet."""
    before = file.tell()
    file.seek(position)
    content = file.read(size)
    file.seek(before)
    return content


def _is_cut(sound: soundfile.SoundFile, file: BinaryIO) -> bool:
    if sound.format == "NIST":
        count = re.search(rb"sample_count -i (\d+)", _peek(file, 0, 1024))
        stated = int(count[1]) if count else 0  # some count all channels together
        return stated > sound.frames and stated != sound.frames * sound.channels
    sizes = (map(int, pair) for pair in _WRONG_SIZE.findall(sound.extra_info))
    return any(found + _SLACK_BYTES < stated < _PLACEHOLDER_SIZE for stated, found in sizes)


def _states_length(mp3: BinaryIO) -> bool:
    head = _peek(mp3, 0, 10)
    tag = sum(byte << 7 * i for i, byte in enumerate(head[:5:-1])) + 10 if head[:3] == b"ID3" else 0
    return bool(re.search(rb"Xing|Info|VBRI", _peek(mp3, tag, 48)))


def _has_more_frames(mp3: BinaryIO) -> bool:
    """libsndfile stops at its estimate of the length, and at a change of rate or channels."""
    rest = _peek(mp3, mp3.tell(), 2048)
    return len(rest) == 2048 and not re.match(rb".{0,1500}?(APETAGEX|LYRICSBEGIN|TAG)", rest, re.S)


def _read(
    sound: soundfile.SoundFile, file: BinaryIO, first: int, last: int, end: float | None = None
) -> Iterator[np.ndarray]:
    position, stop = first, min(last, sound.frames)
    try:
        if first:
            sound.seek(first)
        while position < stop:
            wanted = min(BLOCK_SAMPLES // sound.channels, stop - position)
            yield (block := sound.read(wanted, dtype="float32", always_2d=True))
            position += len(block)
            if len(block) < wanted:
                break
    except soundfile.LibsndfileError as error:
        raise UnreadError from error
    if sound.format != "MP3":
        if position < stop:
            raise UnreadError
        # The decoder reads a little ahead.
        is_left = (
            sound.format == "FLAC" and position == sound.frames and _peek(file, file.tell(), 1)
        )
        if is_left and re.search(
            rb"fLaC[\0\x80]\0\0", _peek(file, max(file.tell() - 2**15, 4096), 2**16)
        ):
            raise ValueError(_JOINED)
    elif position < last:
        if _has_more_frames(file):
            raise UnreadError
        if stop - position > sound.samplerate / 10 and _states_length(file):
            raise ValueError(CUT_SHORT)
        span(first / sound.samplerate, end, sound.samplerate, position)


def _data_chunk(wav: BinaryIO) -> tuple[int, int]:
    """Where its size is written, and where it ends by that size."""
    position = 12
    while len(head := _peek(wav, position, 8)) == 8:
        size = int.from_bytes(head[4:], "little")
        start, position = position, position + 8 + size + size % 2
        if head[:4] == b"data":
            return start + 4, position
    return 4, position


def _has_stale_sizes(sound: soundfile.SoundFile, wav: BinaryIO) -> bool:
    """A writer that streams, or is killed, leaves samples after the end that it states."""
    if sound.format not in ("WAV", "WAVEX"):
        return False
    head = _peek(wav, 0, 8)
    is_longer = head[:4] == b"RIFF" and _peek(wav, 8 + int.from_bytes(head[4:], "little"), 1)
    if sound.frames == 0 or not is_longer:
        return sound.frames == 0
    rest = _peek(wav, _data_chunk(wav)[1], 2048)
    return len(rest) == 2048 and not re.match(rb"ID3|TAG|[A-Za-z_][\w ]{3}", rest)


def _with_open_ended_sizes(wav: BinaryIO) -> io.BytesIO:
    content, (place, _) = bytearray(_peek(wav, 0, -1)), _data_chunk(wav)
    content[4:8] = content[place : place + 4] = b"\xff" * 4
    return io.BytesIO(content)


def _is_chained(ogg: BinaryIO) -> bool:
    """Whether the last page is of another stream than the first, which is all libsndfile reads."""
    before, size = ogg.tell(), ogg.seek(0, os.SEEK_END)
    ogg.seek(before)
    last = _peek(ogg, max(size - 2**16, 0), -1).rpartition(b"OggS\0")[2]
    return last[9:13] != _peek(ogg, 14, 4)
