"""Reading through PyAV."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from spkrec._base.parameters import import_extra
from spkrec.audio._blocks import CUT_SHORT, Decoding

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream
    from av.container import InputContainer


def _frames(container: InputContainer, track: AudioStream) -> Iterator[AudioFrame]:
    reached = 0.0
    for packet in container.demux():
        if packet.pts is not None and packet.time_base:
            reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream_index == track.index:
            yield from track.decode(packet)
    # Of other containers, FFmpeg only estimates the duration.
    is_stated = any(name in container.format.name for name in ("mp4", "matroska"))
    if is_stated and reached < (container.duration or 0) / 1e6 - 0.2:
        raise ValueError(CUT_SHORT)


def open_media(file: BinaryIO, stack: ExitStack, remedy: str) -> Decoding:
    """The default audio track, at the rate and with the channels that it starts with."""
    av = import_extra("av", "media", "soundfile cannot read all of it. If it is audio, that")

    @contextmanager
    def explained() -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            raise ValueError(
                f"it is not audio, or is damaged ({error.strerror}). {remedy}"
            ) from error

    file.seek(0)
    with explained():
        # A playlist is no recording: it must not make FFmpeg open other files or addresses.
        options = {"protocol_whitelist": "none"}
        container = stack.enter_context(av.open(file, "r", container_options=options))
    tracks = [x for x in container.streams.audio if x.codec_context and x.codec_context.sample_rate]
    if not tracks:
        raise ValueError(f"the file has no audio track that can be decoded. {remedy}")
    track = max(tracks, key=lambda track: bool(track.disposition & av.stream.Disposition.default))
    codec = track.codec_context
    rate, layout = codec.sample_rate, codec.layout
    if codec.name == "flac":
        codec.options = {"err_detect": "crccheck+explode"}

    def blocks() -> Iterator[np.ndarray]:
        frames = _frames(container, track)
        with explained():
            for _, run in groupby(frames, lambda x: (x.sample_rate, x.layout.name, x.format.name)):
                planar = av.AudioResampler("fltp", layout, rate, frame_size=2**15)
                for frame in chain(run, [None]):
                    yield from (block.to_ndarray().T for block in planar.resample(frame))

    # Only MP4 states an exact length, which leaves out the encoder's padding.
    length = None
    if "mp4" in container.format.name and track.duration:
        length = round(track.duration * track.time_base * rate)
    return Decoding(rate, layout.nb_channels, length, blocks())
