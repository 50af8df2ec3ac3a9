"""The kinds of item that X holds, one per utterance."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike
from sklearn.base import BaseEstimator


class Audio(NamedTuple):
    """A waveform and its sample rate.

    Attributes
    ----------
    samples : ndarray of shape (n_samples,) or (n_samples, n_channels)
        Floats with full scale at 1, or 8, 16 or 32-bit integers.
    sample_rate : int
        In Hz.

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec import Audio
    >>> Audio(np.zeros(8000), 16000).duration
    0.5
    """

    samples: np.ndarray
    sample_rate: int

    @property
    def duration(self) -> float:
        """Length in seconds."""
        return len(self.samples) / self.sample_rate


@dataclass(frozen=True)
class Degraded:
    """A recording through a channel, made when it is read."""

    recording: Audio
    channel: BaseEstimator


class SourcedAudio(Audio):
    """Audio that remembers where it came from."""

    source: str | None = None  # the file, for an error in a later step to name
    is_degraded: bool = False
    recipe: Degraded | None = None  # kept in place of the samples
    sound: Sound | None = None  # if a task has listened to it


class Sound(NamedTuple):
    """What a recording holds, whoever speaks in it."""

    duration: float
    active: float  # the seconds that stand out from the noise floor
    likeness: float  # 1 or more for speech
    modulation: np.ndarray  # in four bands. Noise, reverberation and band limits lower it
    is_narrow: bool = False  # whether its spectrum ends at about 4 kHz

    @property
    def speech(self) -> float:
        """The seconds of speech."""
        return self.active if self.likeness >= 1 else 0.0


@dataclass(frozen=True)
class AudioFile:
    """A path to a recording, or to a part of one, as the loaders give it.

    It is accepted wherever a path is. The size and modification time let
    ``Pipeline(memory=)`` notice that a file has changed.

    Attributes
    ----------
    path : pathlib.Path
    start : float
        Where the utterance begins in the file, in seconds.
    end : float or None
        Where it ends; None is the end of the file.
    size, modified : int
        Bytes, and nanoseconds since the epoch.
    channel : int, "only" or None
        The channel to read, counted from 0. "only" refuses a file with several, and None
        averages them.

    Examples
    --------
    >>> from spkrec import AudioFile
    >>> AudioFile.at("meeting.wav", start=2.0, end=5.5).end
    5.5
    """

    path: Path
    start: float = 0.0
    end: float | None = None
    size: int = 0
    modified: int = 0
    channel: int | str | None = None

    @classmethod
    def at(
        cls,
        path: str | os.PathLike[str],
        start: float = 0.0,
        end: float | None = None,
        channel: int | str | None = None,
    ) -> Self:
        """Refer to the file as it is now. A missing file is reported when it is read."""
        path = Path(path).absolute()
        try:
            status = path.stat()
        except OSError:
            return cls(path, start, end, channel=channel)
        return cls(path, start, end, status.st_size, status.st_mtime_ns, channel)

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        span = "" if self.end is None else f", {self.start:g} to {self.end:g} s"
        side = f", channel {self.channel}" if isinstance(self.channel, int) else ""
        return f"{self.path}{span}{side}"


class _Annotated(np.ndarray):
    """An array with attributes, which copies and pickles keep.

    Anything computed from it is a plain array, because its rows need not be these rows any more.
    """

    def __array_wrap__(self, array: Any, context: object = None, scalar: bool = False) -> Any:
        return array[()] if scalar else array

    def __getitem__(self, key: Any) -> Any:
        return self.view(np.ndarray)[key]

    def copy(self, order: Literal["K", "A", "C", "F"] | None = "C") -> Self:
        return _annotated(type(self), np.array(self, order=order), vars(self))

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple:
        return _annotated, (type(self), np.asarray(self), vars(self))


def _annotated[A: _Annotated](
    kind: type[A], values: np.ndarray, attributes: dict[str, object]
) -> A:
    array = values.view(kind)
    vars(array).update(attributes)
    return array


class Frames(_Annotated):
    """An utterance's feature matrix, with each frame's log energy and the frame step."""

    log_energy: np.ndarray | None = None
    frame_step: float | None = None
    sound: Sound | None = None


class Vectors(_Annotated):
    """A vector per utterance, with what each recording holds."""

    sounds: Sequence[Sound | None] | None = None


class Ragged(list):
    """A list of frame matrices, which tells a step that wants a table the fix."""

    def __array_function__(
        self, function: Callable, types: object, args: tuple, kwargs: dict[str, object]
    ) -> object:
        """A FeatureUnion joins its parts on axis 1, which would be time."""
        if function is np.hstack or (function is np.concatenate and kwargs.get("axis") == 1):
            return Ragged(map(_side_by_side, zip(*args[0], strict=True)))
        return function(*map(_plain, args), **{key: _plain(x) for key, x in kwargs.items()})

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        if len(set(map(len, self))) <= 1:
            return np.array(list(self), dtype)
        if dtype is None or np.dtype(dtype) == object:
            return object_array(self)
        raise ValueError(
            "These utterances differ in length, so they do not form one array. To apply a "
            "scikit-learn transformer to extracted frames, wrap it in Framewise. Before any other "
            "step that takes a row per utterance, put an embedder such as SupervectorEmbedder."
        )


def _plain(value: object) -> object:
    if isinstance(value, Ragged):
        return np.asarray(value)
    return type(value)(map(_plain, value)) if type(value) in (list, tuple) else value  # type: ignore[call-arg,call-overload]


def _side_by_side(parts: tuple[np.ndarray, ...]) -> np.ndarray:
    if len(set(map(len, parts))) > 1:
        raise ValueError(
            f"The features to join have {list(map(len, parts))} frames for one utterance. Give the "
            "extractors the same frame_length and frame_step, and put any VAD after the union."
        )
    return frames_like(parts[0], np.hstack(parts))


def make_frames(
    values: np.ndarray,
    log_energy: np.ndarray | None,
    frame_step: float | None,
    sound: Sound | None = None,
) -> np.ndarray:
    """Attach the log energy and frame step to a matrix, without copying it."""
    if log_energy is None:
        return values
    frames = values.view(Frames)
    frames.log_energy, frames.frame_step, frames.sound = log_energy, frame_step, sound
    return frames


def log_energy_of(item: object) -> np.ndarray | None:
    return item.log_energy if isinstance(item, Frames) else None


def frames_like(
    original: np.ndarray, values: np.ndarray, rows: slice | np.ndarray = slice(None)
) -> np.ndarray:
    """Give `values`, which stand for `original[rows]`, what those rows remember."""
    if not isinstance(original, Frames) or original.log_energy is None:
        return values
    return make_frames(values, original.log_energy[rows], original.frame_step, original.sound)


def sounds_of(X: object) -> Sequence[Sound | None] | None:
    """What the recordings behind frames or vectors hold, if an extractor listened to them."""
    if isinstance(X, Vectors):
        return X.sounds
    if isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype == object):
        sounds = [item.sound if isinstance(item, Frames) else None for item in X]
        return sounds if any(sounds) else None
    return None


def vectors_like(X: object, values: np.ndarray) -> np.ndarray:
    """Give `values`, a row for each utterance of X, what those remember."""
    return with_sounds(values, sounds_of(X))


def with_sounds(values: np.ndarray, sounds: Sequence[Sound | None] | None) -> np.ndarray:
    return values if sounds is None else _annotated(Vectors, values, {"sounds": sounds})


def source_of(item: object) -> str | None:
    """The file behind a recording, if there is one."""
    if isinstance(item, SourcedAudio):
        return item.source
    return str(item) if isinstance(item, str | os.PathLike) else None


def is_copy(item: object) -> bool:
    """Whether it was made for training, beside its original."""
    return isinstance(item, Degraded) or getattr(item, "recipe", None) is not None


def is_degraded(item: object) -> bool:
    return is_copy(item) or (isinstance(item, SourcedAudio) and item.is_degraded)


def audio_like(
    original: object, samples: np.ndarray, sample_rate: int, *, degraded: bool = False
) -> SourcedAudio:
    """New audio that stands for the recording `original`."""
    audio = SourcedAudio(samples, sample_rate)
    audio.source, audio.is_degraded = source_of(original), degraded or is_degraded(original)
    return audio


def object_array(items: Sequence[object] | np.ndarray) -> np.ndarray:
    """A 1-D array of the items, which masks and index arrays can select from."""
    return np.fromiter(items, dtype=object, count=len(items))
