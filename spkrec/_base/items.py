"""The kinds of item that X holds, one per utterance."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np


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


class SourcedAudio(Audio):
    """Audio that remembers its file, so that an error in a later step can name it."""

    source: str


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

    @classmethod
    def at(cls, path: str | os.PathLike, start: float = 0.0, end: float | None = None) -> Self:
        """Refer to the file as it is now. A missing file is reported when it is read."""
        path = Path(path).absolute()
        try:
            status = path.stat()
        except OSError:
            return cls(path, start, end)
        return cls(path, start, end, status.st_size, status.st_mtime_ns)

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        span = "" if self.end is None else f", {self.start:g} to {self.end:g} s"
        return f"{self.path}{span}"


class Frames(np.ndarray):
    """An utterance's feature matrix, with each frame's log energy and the frame step.

    Copies and pickles keep the two. Anything computed from it is a plain array, because its
    rows need not be these frames any more.
    """

    log_energy: np.ndarray | None = None
    frame_step: float | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __getitem__(self, key: Any) -> Any:
        return self.view(np.ndarray)[key]

    def copy(self, order: Any = "C") -> Any:
        return frames_like(self, np.array(self, order=order))

    def __copy__(self) -> Any:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy()

    def __reduce_ex__(self, protocol: Any) -> Any:
        return make_frames, (np.asarray(self), self.log_energy, self.frame_step)


class Ragged(list):
    """A list of utterances of different lengths, which tells a step that wants a table the fix."""

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        if dtype is None or np.dtype(dtype) == object:
            return object_array(self)
        raise ValueError(
            "These utterances differ in length, so they do not form one array. To apply a "
            "scikit-learn transformer to extracted frames, wrap it in Framewise. Before any other "
            "step that takes a row per utterance, put an embedder such as SupervectorEmbedder."
        )


def make_frames(
    values: np.ndarray, log_energy: np.ndarray | None, frame_step: float | None
) -> np.ndarray:
    """Attach the log energy and frame step to a matrix, without copying it."""
    if log_energy is None:
        return values
    frames = values.view(Frames)
    frames.log_energy, frames.frame_step = log_energy, frame_step
    return frames


def log_energy_of(item: Any) -> np.ndarray | None:
    return item.log_energy if isinstance(item, Frames) else None


def frames_like(original: np.ndarray, values: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
    """Give `values`, which stand for `original[rows]`, what those rows remember."""
    if not isinstance(original, Frames) or original.log_energy is None:
        return values
    return make_frames(values, original.log_energy[rows], original.frame_step)


def source_of(item: Any) -> str | None:
    """The file behind a recording, if there is one."""
    if isinstance(item, SourcedAudio):
        return item.source
    return str(item) if isinstance(item, str | os.PathLike) else None


def audio_like(original: Any, samples: np.ndarray, sample_rate: int) -> Audio:
    """New audio that stands for the recording `original`."""
    source = source_of(original)
    if source is None:
        return Audio(samples, sample_rate)
    audio = SourcedAudio(samples, sample_rate)
    audio.source = source
    return audio


def object_array(items: list) -> np.ndarray:
    """A 1-D array of the items, which masks and index arrays can select from."""
    return np.fromiter(items, dtype=object, count=len(items))
