"""Labelled utterances that a model keeps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from spkrec._base.items import Audio, Degraded, Frames, Sound, audio_like, object_array
from spkrec._base.rows import evenly, run_starts
from spkrec._base.splitting import check_origin
from spkrec._base.types import Column, Utterances

_EXCERPT_SECONDS = 4


def _concatenated(parts: tuple) -> np.ndarray:
    if not hasattr(parts[0], "iloc"):
        return np.concatenate(parts)
    pandas = import_module("pandas")
    return pandas.concat([pandas.DataFrame(part, columns=parts[0].columns) for part in parts])


def _own(item: object, copies: dict[int, np.ndarray]) -> object:
    if isinstance(recipe := getattr(item, "recipe", None) or item, Degraded):
        return replace(recipe, recording=_own(recipe.recording, copies))  # type: ignore[arg-type]
    if isinstance(item, Audio):
        return audio_like(item, _own(item.samples, copies), item.sample_rate)  # type: ignore[arg-type]
    if not isinstance(item, np.ndarray) or not item.flags.writeable:  # such as a memory map
        return item
    if id(item) not in copies:
        copies[id(item)] = item.copy()
        copies[id(item)].flags.writeable = False
    return copies[id(item)]


def owned(X: Utterances) -> np.ndarray:
    """Items that do not change with the user's arrays, with a recipe for each degraded copy."""
    copies: dict[int, np.ndarray] = {}
    return object_array([_own(item, copies) for item in X])


def _excerpt(item: object) -> object:
    if not isinstance(item, Frames) or item.frame_step is None:
        return item
    spare = len(item) - round(_EXCERPT_SECONDS / item.frame_step)
    return np.array(item[spare // 2 : -((spare + 1) // 2)]) if spare > 0 else item


class Voices(NamedTuple):
    """Utterances grouped by speaker, as a scorer takes them."""

    items: np.ndarray  # of matrices
    starts: np.ndarray
    names: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.items))

    def sums(self, rows: np.ndarray) -> np.ndarray:
        """Each speaker's sum of a matrix with a row per utterance; faster than `add.reduceat`."""
        ones, ends = np.ones(len(rows), rows.dtype), np.append(self.starts, len(rows))
        return csr_array((ones, np.arange(len(rows)), ends)) @ rows

    def each(self) -> list[np.ndarray]:
        return np.split(self.items, self.starts[1:])


@dataclass(frozen=True, eq=False, repr=False)
class Speech:
    """Sorted by speaker and then by recording, each recording before its degraded copies."""

    X: np.ndarray | Column  # stacked vectors, or an array of matrices or recordings
    labels: np.ndarray
    origin: np.ndarray
    modulation: np.ndarray  # as in `Sound`; NaN where it is not known

    def __post_init__(self) -> None:
        if not len(self.X) == len(self.labels) == len(self.origin) == len(self.modulation):
            raise ValueError("utterances and their labels differ in number")

    @classmethod
    def of(
        cls,
        X: np.ndarray | Column,
        labels: np.ndarray,
        origin: ArrayLike | None,
        sounds: Sequence[Sound | None] | None,
    ) -> Self:
        """A copy of X, in order."""
        modulation = np.full((len(X), 4), np.nan, dtype=np.float16)
        for row, sound in enumerate(sounds or ()):
            modulation[row] = np.nan if sound is None else sound.modulation
        speech = cls(
            owned(X) if np.ndim(X) == 1 else X, labels, check_origin(origin, X), modulation
        )
        return speech.take(np.lexsort((speech.origin, labels)))

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return parts[0] if len(parts) == 1 else cls(*map(_concatenated, columns))

    def __add__(self, other: Self) -> Self:
        both = self.joined([self, other]) if len(self) else other
        return both.take(np.lexsort((both.origin, both.labels)))

    def take(self, rows: np.ndarray | slice) -> Self:
        columns = (getattr(column, "iloc", column)[rows] for column in vars(self).values())
        return type(self)(*columns)

    def of_speakers(self, speakers: ArrayLike, *, invert: bool = False) -> Self:
        chosen = np.isin(self.labels, speakers, invert=invert)
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    @property
    def speakers(self) -> np.ndarray:
        return self.labels[run_starts(self.labels)]

    def grouped(self, names: np.ndarray | None = None) -> Voices:
        """The utterances of each label, or of each run of `names`."""
        names, X = self.labels if names is None else names, np.asarray(self.X)
        starts = run_starts(names)
        return Voices(X[:, None] if X.ndim == 2 else X, starts, names[starts])

    def originals(self, most: float) -> np.ndarray:
        """The rows of at most `most` recordings, without their copies."""
        rows = run_starts(self.labels, self.origin)
        return rows[evenly(len(rows), most)]

    def excerpts(self, rows: np.ndarray) -> Self:
        """These rows, cut to a few seconds: short tests scatter more, so they set the bar."""
        X = (chosen := self.take(rows)).X
        return (
            replace(chosen, X=object_array(list(map(_excerpt, X)))) if np.ndim(X) == 1 else chosen
        )

    def voices(self, impostor_labels: np.ndarray) -> np.ndarray:
        """Each row's speaker, as text. Under one label for all impostors, each recording is one."""
        if len(impostor_labels) != 1:
            return self.labels.astype(str)
        numbers = run_starts(self.labels, self.origin).searchsorted(np.arange(len(self)), "right")
        names = np.strings.add("\1", np.strings.zfill(numbers.astype(str), 9))
        return np.where(self.labels == impostor_labels[0], names, self.labels.astype(str))
