"""The types that signatures share."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import BinaryIO, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator

from spkrec._base.items import Audio, Degraded

type FilePath = str | os.PathLike[str]
type Encoded = bytes | bytearray | memoryview | BinaryIO
type Samples = Audio | tuple[ArrayLike, int] | Mapping[str, ArrayLike] | np.ndarray
type Recording = FilePath | Encoded | Samples | Degraded
type Item = Recording | ArrayLike
"""One utterance: a recording, a matrix of frames, or a vector."""


@runtime_checkable
class Column(Protocol):
    """An array, or a pandas Series or DataFrame."""

    def __array__(self) -> np.ndarray: ...
    def __iter__(self) -> Iterator[Item]: ...
    def __len__(self) -> int: ...


type Utterances = Sequence[Item] | np.ndarray | Column
"""X: one item per utterance."""

type Matrices = Sequence[np.ndarray] | np.ndarray
"""Checked input: a matrix per utterance, in which a vector is one frame."""

type Label = str | int | bool
type Background = Label | Collection[Label] | None
type Seed = int | np.random.RandomState | None
type Splitter = int | BaseCrossValidator | Iterable[tuple[np.ndarray, np.ndarray]]
type Model = BaseEstimator
"""A spkrec classifier, or a Pipeline, wrapper or fitted search that ends in one."""
