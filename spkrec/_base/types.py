"""The types that signatures share."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import BinaryIO, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator

from spkrec._base.items import Audio, Degraded

FilePath: TypeAlias = str | os.PathLike[str]
Encoded: TypeAlias = bytes | bytearray | memoryview | BinaryIO
Samples: TypeAlias = Audio | tuple[ArrayLike, int] | Mapping[str, ArrayLike] | np.ndarray
Recording: TypeAlias = FilePath | Encoded | Samples | Degraded
Item: TypeAlias = Recording | ArrayLike
"""One utterance: a recording, a matrix of frames, or a vector."""


@runtime_checkable
class Column(Protocol):
    """An array, or a pandas Series or DataFrame."""

    def __array__(self) -> np.ndarray: ...
    def __iter__(self) -> Iterator[Item]: ...
    def __len__(self) -> int: ...


Utterances: TypeAlias = Sequence[Item] | np.ndarray | Column
"""X: one item per utterance."""

Matrices: TypeAlias = Sequence[np.ndarray] | np.ndarray
"""Checked input: a matrix per utterance, in which a vector is one frame."""

Label: TypeAlias = str | int | bool
Background: TypeAlias = Label | Collection[Label] | None
Seed: TypeAlias = int | np.random.RandomState | None
Splitter: TypeAlias = int | BaseCrossValidator | Iterable[tuple[np.ndarray, np.ndarray]]
Model: TypeAlias = BaseEstimator
"""A spkrec classifier, or a Pipeline, wrapper or fitted search that ends in one."""
