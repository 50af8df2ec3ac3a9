"""The enrolled speakers' models and speech."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.labels import composed, differ_in_kind
from spkrec._base.rows import run_starts
from spkrec.gallery._speech import Speech, Voices

type Table = dict[str, np.ndarray]
"""Stacked arrays, each with a row per model or per test."""

_BLOCK_SPEAKERS = 4096


def rows_of(table: Table, rows: np.ndarray | slice) -> Table:
    return {name: column[rows] for name, column in table.items()}


def stacked(tables: list[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def speaker_indices(speakers: np.ndarray, labels: ArrayLike) -> np.ndarray:
    """Where each label is among the sorted speakers; one who is not enrolled is an error."""
    labels = composed(np.array(np.asarray(labels).tolist(), ndmin=1))
    known = np.zeros(len(labels), dtype=bool)
    if len(speakers) and labels.dtype != object and not differ_in_kind(labels, speakers):
        indices = np.minimum(np.searchsorted(speakers, labels), len(speakers) - 1)
        known = speakers[indices] == labels
    if not known.all():
        raise ValueError(
            f"Speaker {labels[~known].tolist()[0]!r} is not enrolled. The {len(speakers)} "
            f"enrolled speakers include {speakers[:5].tolist()}. Check the name."
        )
    return indices


def top_k(parts: Iterator[np.ndarray], k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's k highest columns and their scores, of a matrix in blocks of columns."""
    columns, scores, start = [], [], 0
    for part in parts:
        rows, count = np.arange(len(part))[:, None], min(k, part.shape[1])
        best = part.argmax(1)[:, None] if k == 1 else part.argpartition(-count)[:, -count:]
        columns.append(best + start)
        scores.append(part[rows, best])
        start += part.shape[1]
    order = np.argsort(-np.hstack(scores), axis=1, kind="stable")[:, :k]
    return np.hstack(columns)[rows, order], np.hstack(scores)[rows, order].astype(np.float64)


class Block(NamedTuple):
    speakers: np.ndarray
    models: Table
    speech: Speech


def _blocks(speech: Speech, make_models: Callable[[Voices], Table]) -> Iterator[Block]:
    starts = run_starts(speech.labels)
    parts = np.array_split(starts, 1 + len(starts) // _BLOCK_SPEAKERS) if len(starts) else []
    for first, stop in pairwise([*(part[0] for part in parts), len(speech)]):
        own = speech.take(slice(first, stop))
        yield Block(own.speakers, make_models(own.grouped()), own)


def _looked_up(speakers: list[np.ndarray], models: Table) -> Callable[[Voices], Table]:
    """In place of making models: each speaker's first row of these."""
    labels, rows = np.unique(np.concatenate(speakers), return_index=True)
    return lambda voices: rows_of(models, rows[labels.searchsorted(voices.names)])


@dataclass(frozen=True, eq=False)
class Gallery:
    """Speakers in sorted order, in blocks, so a change copies one and shares the rest."""

    blocks: tuple[Block, ...] = ()

    def __post_init__(self) -> None:
        if any(len(x) != len(b.speakers) for b in self.blocks for x in b.models.values()):
            raise ValueError("speakers and their models differ in number")

    @classmethod
    def of(cls, speech: Speech, make_models: Callable[[Voices], Table]) -> Self:
        return cls(tuple(_blocks(speech, make_models)))

    def __repr__(self) -> str:
        return f"Gallery({len(self.speakers)} speakers)"

    @cached_property
    def speakers(self) -> np.ndarray:
        return np.concatenate([block.speakers for block in self.blocks] or [np.array([], str)])

    def _by_block(self, labels: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Sorted labels, grouped by the block that they are in or belong in."""
        firsts = np.array([block.speakers[0] for block in self.blocks])
        numbers = np.maximum(np.searchsorted(firsts, labels, "right") - 1, 0)
        starts = run_starts(numbers)
        return zip(numbers[starts].tolist(), np.split(labels, starts[1:]), strict=True)

    def models(self, speakers: np.ndarray) -> Table:
        """The models of these sorted speakers."""
        blocks = ((self.blocks[i], own) for i, own in self._by_block(speakers))
        return stacked([rows_of(b.models, b.speakers.searchsorted(own)) for b, own in blocks])

    def speech(self, speakers: np.ndarray) -> Speech:
        """The speech of these sorted speakers."""
        parts = [self.blocks[i].speech.of_speakers(own) for i, own in self._by_block(speakers)]
        return Speech.joined(parts)

    def with_speech(self, added: Speech, make_models: Callable[[Voices], Table]) -> Self:
        """With new speakers, or more speech of enrolled ones. Only their models are made."""
        if not self.blocks:
            return self.of(added, make_models)
        blocks = list(self.blocks)
        for i, own in reversed(list(self._by_block(added.speakers))):
            speech = blocks[i].speech + added.of_speakers(own)
            models = stacked([make_models(speech.of_speakers(own).grouped()), blocks[i].models])
            blocks[i : i + 1] = _blocks(speech, _looked_up([own, blocks[i].speakers], models))
        return type(self)(tuple(blocks))

    def without(self, speaker: np.ndarray) -> Self:
        ((i, _),) = self._by_block(speaker)
        speakers, models, speech = self.blocks[i]
        rest = _blocks(speech.of_speakers(speaker, invert=True), _looked_up([speakers], models))
        return type(self)((*self.blocks[:i], *rest, *self.blocks[i + 1 :]))
