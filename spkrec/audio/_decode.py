"""Opening a file by its content, as a stream of sample blocks."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile

from spkrec._base.parameters import import_extra
from spkrec._base.types import FilePath
from spkrec.audio import _amrwb
from spkrec.audio._limits import MAX_SECONDS

BLOCK_SAMPLES = 2**20
_UNKNOWN_LENGTH = 2**62


class Decoding(NamedTuple):
    """An open recording. Nothing is decoded until `blocks` is iterated."""

    sample_rate: int
    n_channels: int
    n_samples: int | None  # None where the header does not say
    blocks: Iterable[np.ndarray]  # each of shape (n, n_channels)


class _SequentialSound(soundfile.SoundFile):
    def seekable(self) -> bool:
        """soundfile would seek after every read, which makes FLAC decode a block again."""
        return False


@contextmanager
def open_recording(
    source: FilePath | BinaryIO, start: float = 0, end: float | None = None
) -> Iterator[Decoding]:
    """Open a path or a binary stream, to read from `start` to `end` seconds."""
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            file: BinaryIO = stack.enter_context(open(source, "rb", buffering=0))  # noqa: PTH123
        else:
            file = io.BytesIO(source.read())
        try:
            decoding = _open_sound(file, stack, start, end)
        except soundfile.LibsndfileError:
            decoding = _cut(_open_other(file, stack), start, end)
        yield decoding


def _open_sound(file: BinaryIO, stack: ExitStack, start: float, end: float | None) -> Decoding:
    # libsndfile gets a descriptor of its own, as it closes the one it fails to read.
    sound = _SequentialSound(file if isinstance(file, io.BytesIO) else os.dup(file.fileno()))
    stack.enter_context(sound)
    if sound.frames == 0 and sound.format in ("WAV", "WAVEX"):
        sound = stack.enter_context(soundfile.SoundFile(_with_open_ended_sizes(file)))
    if sound.frames > _UNKNOWN_LENGTH:
        return _cut(_open_other(file, stack), start, end)
    first, last = _span(start, end, sound.samplerate, sound.frames)
    return Decoding(sound.samplerate, sound.channels, last - first, _read(sound, first, last))


def _span(start: float, end: float | None, sample_rate: int, length: int) -> tuple[int, int]:
    if start < 0 or (end is not None and end <= start):
        raise ValueError(f"a segment from {start} to {end} s is empty. Correct its times.")
    first = round(start * sample_rate)
    last = length if end is None else round(end * sample_rate)
    # Kaldi's tolerance for times that were rounded up.
    if first > length or last > length + sample_rate // 2:
        raise ValueError(
            f"the segment lies past the end of the file, at {length / sample_rate:g} s. "
            "Correct its times."
        )
    return first, min(last, length)


def _read(sound: soundfile.SoundFile, first: int, last: int) -> Iterator[np.ndarray]:
    step = BLOCK_SAMPLES // sound.channels
    try:
        if first:
            sound.seek(first)
        for position in range(first, last, step):
            wanted = min(step, last - position)
            block = sound.read(wanted, dtype="float32", always_2d=True)
            if len(block) < wanted and sound.format == "FLAC":  # an MP3 only estimates its length
                raise ValueError("the file is damaged: it ends early. Replace it.")
            yield block
    except soundfile.LibsndfileError as error:
        raise ValueError(f"the file is damaged ({error.error_string}). Replace it.") from error


def _with_open_ended_sizes(file: BinaryIO) -> io.BytesIO:
    """A WAV whose writer never filled in its sizes, marked as running to the end."""
    file.seek(0)
    content = bytearray(file.read())
    position = 12
    while position + 8 <= len(content):
        if content[position : position + 4] == b"data":
            content[4:8] = content[position + 4 : position + 8] = b"\xff" * 4
            break
        size = int.from_bytes(content[position + 4 : position + 8], "little")
        position += 8 + size + size % 2
    return io.BytesIO(content)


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
            return _open_media(
                file, stack, f"Replace it, unless it uses DTX: {_amrwb.INSTALL_HINT}"
            )
    return _open_media(file, stack, "Remove or replace it.")


def _open_amrwb(file: BinaryIO) -> Decoding:
    _amrwb.decoder()
    most = MAX_SECONDS * _amrwb.SAMPLE_RATE // _amrwb.FRAME_SAMPLES + 1
    packets = _amrwb.split_packets(file.read()[len(_amrwb.FILE_HEADER) :], most)
    blocks = (pcm[:, None] for pcm in map(_amrwb.decode, [packets]))
    return Decoding(_amrwb.SAMPLE_RATE, 1, len(packets) * _amrwb.FRAME_SAMPLES, blocks)


def _open_media(file: BinaryIO, stack: ExitStack, remedy: str) -> Decoding:
    av = import_extra("av", "media", "soundfile cannot read it. If it is audio, reading it")

    @contextmanager
    def explained() -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            raise ValueError(
                f"it is not audio, or is damaged ({error.strerror}). {remedy}"
            ) from error

    with explained():
        # A playlist is no recording: it must not make FFmpeg open other files or addresses.
        options = {"protocol_whitelist": "none"}
        # Before version 19, PyAV fails on tags that are not UTF-8 unless told otherwise.
        lenient = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
        container = av.open(file, "r", container_options=options, **lenient)
    stack.enter_context(container)
    if not container.streams.audio or container.streams.audio[0].codec_context is None:
        raise ValueError(f"the file has no audio track that can be decoded. {remedy}")
    stream = container.streams.audio[0]

    def blocks() -> Iterator[np.ndarray]:
        planar = av.AudioResampler("fltp", stream.layout, stream.rate, frame_size=2**15)
        with explained():
            for frame in container.decode(stream):
                yield from (block.to_ndarray().T for block in planar.resample(frame))
            yield from (block.to_ndarray().T for block in planar.resample(None))

    # Only MP4 states an exact length, which leaves out the encoder's padding.
    length = None
    if "mp4" in container.format.name and stream.duration:
        length = round(stream.duration * stream.time_base * stream.rate)
    return Decoding(stream.rate, stream.channels, length, blocks())


def _cut(decoding: Decoding, start: float, end: float | None) -> Decoding:
    """A part of a recording that cannot seek, which is decoded only as far as needed."""
    known = decoding.n_samples is not None
    first, last = _span(start, end, decoding.sample_rate, decoding.n_samples or _UNKNOWN_LENGTH)

    def blocks() -> Iterator[np.ndarray]:
        position = 0
        for block in decoding.blocks:
            yield block[max(first - position, 0) : last - position]
            position += len(block)
            if position >= last:
                return
        _span(start, end, decoding.sample_rate, position)

    return decoding._replace(n_samples=last - first if known else None, blocks=blocks())
