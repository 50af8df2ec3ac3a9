"""Any recording to mono float32 samples at the wanted rate."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

import numpy as np
import soxr
from sklearn.base import TransformerMixin, clone

from spkrec._base.items import Audio, AudioFile, Degraded
from spkrec._base.parameters import check_count
from spkrec._base.types import Recording
from spkrec._base.validation import is_encoded, is_pair, is_swapped_pair
from spkrec.audio._blocks import BLOCK_SAMPLES, Decoding
from spkrec.audio._decode import open_recording
from spkrec.audio._limits import MAX_CHANNELS, check_channels, check_duration, check_sample_rate

# Far above unscaled 32-bit integers, and low enough for float32 to hold a power spectrum.
_LARGEST_SAMPLE = 1e12
_CANCELLED = 0.1  # of the power that unrelated channels add up to


class Loaded(NamedTuple):
    audio: Audio
    native_rate: int
    silent: bool


def load_audio(
    source: Recording, *, sample_rate: int | None = None, channel: int | None = None
) -> Audio:
    """Read a recording as mono float32 samples.

    The format is told from the content. soundfile reads WAV, FLAC, MP3, Ogg, AIFF and SPHERE;
    m4a, webm and other phone and browser formats need the ``media`` extra. Integer samples are
    scaled by their type, so that full scale is 1. The level is never normalised.

    Parameters
    ----------
    source : path, bytes, binary file, Audio, (samples, rate), dict or ndarray
        A file is read from its start. A dict is Hugging Face's, with "array" and "sampling_rate".
        Arrays have the shape (n_samples,) or (n_samples, n_channels).
    sample_rate : int, default=None
        Resample to this rate. For a bare array it is required, and states the array's rate.
    channel : int, default=None
        The channel to keep, counted from 0. By default the channels are averaged.

    Returns
    -------
    Audio
        With samples of shape (n_samples,).

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec import load_audio
    >>> stereo = np.full((44100, 2), 16384, dtype=np.int16)
    >>> audio = load_audio((stereo, 44100), sample_rate=16000)
    >>> audio.samples.shape, round(float(audio.samples[8000]), 3)
    ((16000,), 0.5)
    """
    return load_recording(source, sample_rate, sample_rate, channel)


def load_recording(
    source: Recording,
    sample_rate: int | None,
    bare_rate: int | None,
    channel: int | None = None,
) -> Audio:
    """`load` for a recording that is no item of X, with its name in any error."""
    try:
        return load(source, sample_rate, bare_rate, channel).audio
    except ValueError as error:
        name = source if isinstance(source, str | os.PathLike) else "the recording"
        raise ValueError(f"Cannot load {name}: {error}") from error


def load(
    source: Recording,
    sample_rate: int | None,
    bare_rate: int | None,
    channel: int | None = None,
) -> Loaded:
    """Decode, mix down and resample block by block, so that only the result is ever whole."""
    with open_source(source, bare_rate) as decoding:
        native_rate = check_sample_rate(decoding.sample_rate)
        rate = native_rate if sample_rate is None else check_sample_rate(sample_rate)
        extremes: set[float] = set()
        samples = _joined(_mono_blocks(decoding, rate, channel, extremes))
        return Loaded(Audio(samples, rate), native_rate, len(extremes) == 1)


def stream(source: Recording, sample_rate: int, bare_rate: int | None) -> Iterator[np.ndarray]:
    """The samples of `load` block by block, for a caller that never needs them all."""
    with open_source(source, bare_rate) as decoding:
        yield from _mono_blocks(decoding, sample_rate, None, set())


def _mono_blocks(
    decoding: Decoding, rate: int, channel: int | None, extremes: set[float]
) -> Iterator[np.ndarray]:
    native_rate = check_sample_rate(decoding.sample_rate)
    check_channels(decoding.n_channels)
    check_duration((decoding.n_samples or 0) / native_rate, rate)
    if channel is None and decoding.channel == "only":
        if decoding.n_channels > 1:
            raise ValueError(
                f"it has {decoding.n_channels} channels, and its segment names none. Add the "
                "channel, counted from 0, as a fifth field in segments."
            )
    elif channel is None:
        channel = cast(int | None, decoding.channel)
    if channel is not None:
        check_count("channel", channel, least=0)
        if channel >= decoding.n_channels:
            raise ValueError(f"it has channels 0 to {decoding.n_channels - 1}, not {channel}.")
    blocks = _checked_mono(decoding, channel, rate, extremes)
    return blocks if rate == native_rate else _resampled(blocks, native_rate, rate)


def degrade(recordings: list[Audio], channel: TransformerMixin) -> list[Audio]:
    """The recordings through a channel, each back at its own rate."""
    outputs = zip(recordings, clone(channel).fit_transform(recordings), strict=True)
    return [load_audio(new, sample_rate=old.sample_rate) for old, new in outputs]


@contextmanager
def open_source(source: Any, bare_rate: int | None) -> Iterator[Decoding]:
    if isinstance(source, Degraded):
        source = degrade([source.recording], source.channel)[0]
    if isinstance(source, Mapping) and "array" in source:
        source, bare_rate = source["array"], source.get("sampling_rate", bare_rate)
    elif isinstance(source, Mapping) and "bytes" in source:  # Hugging Face's, not yet decoded
        source = source["bytes"] or source.get("path")
    if isinstance(source, AudioFile):
        with open_recording(source.path, source.start, source.end) as decoding:
            yield decoding._replace(channel=source.channel)
    elif isinstance(source, str | os.PathLike) or is_encoded(source):
        with open_recording(source) as decoding:
            yield decoding
    else:
        yield _open_samples(source, bare_rate)


def _open_samples(source: Any, bare_rate: int | None) -> Decoding:
    if is_swapped_pair(source):
        raise ValueError("it is (rate, samples). Swap the two: (samples, rate).")
    samples, rate = source if is_pair(source) else (source, bare_rate)
    if is_encoded(samples):
        raise ValueError(
            "bytes do not say what their samples are. Pass a file's bytes without a rate, and "
            "16-bit PCM as (np.frombuffer(data, '<i2'), rate)."
        )
    samples = np.asarray(samples)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
        raise ValueError(
            "a recording is a path, Audio(samples, sample_rate), a (samples, rate) pair or an "
            f"array of samples; got {type(source).__name__} of shape {samples.shape}."
        )
    if rate is None:
        raise ValueError(
            "a bare array carries no sample rate. Set sample_rate=, or pass "
            "Audio(samples, sample_rate)."
        )
    samples = samples[:, None] if samples.ndim == 1 else samples
    length, n_channels = samples.shape
    if 0 < length < n_channels and length <= MAX_CHANNELS:
        raise ValueError(
            f"its shape is {samples.shape}, but audio is (n_samples, n_channels). "
            "Please transpose it: samples.T"
        )
    # Samples that need no conversion pass as one block, and are never copied.
    ready = samples.dtype == np.float32 and n_channels == 1
    step = max(length, 1) if ready else BLOCK_SAMPLES
    blocks = (samples[start : start + step] for start in range(0, length, step))
    return Decoding(rate, n_channels, length, blocks)


def as_float32(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return samples.astype(np.float32, copy=False)
    if samples.dtype.itemsize > 4:
        raise ValueError(
            "64-bit integers have no known full scale. Convert the samples to the type they "
            "were recorded in, such as int16, or to floats."
        )
    scaled = samples.astype(np.float32)
    scaled *= 2.0 ** (1 - 8 * samples.dtype.itemsize)
    if samples.dtype.kind == "u":
        scaled -= 1
    return scaled


def _checked_mono(
    decoding: Decoding, channel: int | None, rate: int, extremes: set[float]
) -> Iterator[np.ndarray]:
    """Mono blocks. Their least and greatest samples are added to `extremes`."""
    length, apart, mixed = 0, 0.0, 0.0
    for block in decoding.blocks:
        length += len(block)
        check_duration(length / decoding.sample_rate, rate)
        if len(block) == 0:
            continue
        if channel is not None or decoding.n_channels == 1:
            mono = np.ascontiguousarray(as_float32(block[:, channel or 0]))
        else:
            weights = np.full(decoding.n_channels, 1 / decoding.n_channels, dtype=np.float32)
            with np.errstate(invalid="ignore", over="ignore"):
                mono = (block := as_float32(block)) @ weights
                apart, mixed = apart + np.vdot(block, block), mixed + np.vdot(mono, mono)
        low, high = float(mono.min()), float(mono.max())
        if not -_LARGEST_SAMPLE < low <= high < _LARGEST_SAMPLE:
            raise ValueError("it has NaN, infinite or absurdly large samples. Repair or remove it.")
        extremes.update((low, high))
        yield mono
    if mixed * decoding.n_channels**2 < _CANCELLED * apart:
        raise ValueError(
            "its channels have opposite polarity, and cancel when mixed. Pick one with "
            "load_audio(source, channel=0) or AudioFile.at(path, channel=0)."
        )


def _resampled(blocks: Iterator[np.ndarray], old_rate: int, new_rate: int) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(old_rate, new_rate, 1)
    for block in blocks:
        yield from map(
            resampler.resample_chunk,
            np.split(block, range(BLOCK_SAMPLES, len(block), BLOCK_SAMPLES)),
        )
    yield resampler.resample_chunk(np.empty(0, dtype=np.float32), last=True)


def _joined(blocks: Iterator[np.ndarray]) -> np.ndarray:
    first, second = next(blocks, np.empty(0, dtype=np.float32)), next(blocks, None)
    if second is None:
        return first
    # A bytearray grows in place, where np.concatenate would hold the samples twice.
    joined = bytearray(first.data) + second.data
    for block in blocks:
        joined += block.data
    return np.frombuffer(joined, dtype=np.float32)
