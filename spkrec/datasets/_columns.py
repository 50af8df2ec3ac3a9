"""Lists of ids and scores as columns of text."""

import csv
import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spkrec._base.types import FilePath
from spkrec.datasets._corpus import read_text

_NAMES = {
    "enrol": "model|enroll?(ment)?|(utt|utterance|file|wav|audio|path|id)[1a]",
    "test": "segment|test|probe|(utt|utterance|file|wav|audio|path|id)[2b]",
    "target": "target(type)?|istarget|label|key|same",
    "score": "score|llr",
    "side": "side",
}
_LINES_BEFORE_HEADER = 20
_LONGEST_FIELD = 1000


class Columns(NamedTuple):
    path: FilePath
    cells: Sequence[np.ndarray]  # of text
    names: dict[str, int]  # the positions of the columns that a header names
    lines: Sequence[int]  # each row's, counted from 0

    def place(self, row: int) -> str:
        """A row's line and content, for an error."""
        line = read_text(self.path).split("\n")[self.lines[row]]
        return f"{self.path}, line {self.lines[row] + 1} ({line.strip()!r})"


def _header(cells: Sequence[str]) -> dict[str, int]:
    plain = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    names = {
        name: column
        for name, pattern in _NAMES.items()
        for column, cell in reversed(list(enumerate(plain)))
        if re.fullmatch(f"({pattern})(id|file|path|utt)?", cell)
    }
    if not {"enrol", "test"} <= names.keys() or any(cell.isdecimal() for cell in plain):
        return {}
    # "utt1 utt2" and "utt1 utt2 target" could as well be trials.
    others = (plain[names[name]] for name in names.keys() - {"enrol", "test"})
    return {} if plain[names["enrol"]][-1] in "1a" and set(others) <= {"target"} else names


def _cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return line.split()
    if delimiter == ";":
        line = re.sub(r"(?<=\d),(?=\d)", ".", line)  # such files have decimal commas
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]


def _layout(lines: list[str]) -> tuple[int, str | None, dict[str, int]]:
    """The first line after any header, the delimiter or None for white space, and the names."""
    for (number, line), delimiter in product(enumerate(lines), (*"\t;,", None)):
        if not line.startswith("#") and (names := _header(_cells(line, delimiter))):
            return number + 1, delimiter, names
    first = next((x.strip() for x in lines if x.strip()[:1] not in ("", "#")), "")
    # "a b 0,5" has a decimal comma, and no two cells.
    found = (d for d in ";," if re.fullmatch(rf"[^\s{d}]+( *{d} *[^\s{d}]*)+", first))
    return 0, next(found, None), {}


def _strings(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    lengths = ends - starts
    places = np.arange(width := lengths.max())
    rows = sliding_window_view(codes, width)[starts]
    if lengths.min() < width:
        rows *= (places < np.arange(width + 1)[:, None]).take(lengths, axis=0)
    return rows.astype(np.uint32).view(f"U{width}").ravel()


def _split_at_once(text: str) -> list[np.ndarray] | None:
    """Without a loop over the lines. None unless all lines have as many short ASCII fields."""
    if not text.isascii() or "#" in text:
        return None
    codes = np.frombuffer(f" {text}\n{'':{_LONGEST_FIELD}}".encode(), np.uint8)
    gaps = np.flatnonzero(codes <= ord(" "))
    has_field = np.diff(gaps) > 1
    starts, ends = gaps[:-1][has_field] + 1, gaps[1:][has_field]
    counts = np.diff(np.cumsum(has_field)[codes[gaps[1:]] == ord("\n")], prepend=0)
    width = counts[0]
    if not width or (counts != width).any() or (ends - starts).max() > _LONGEST_FIELD:
        return None
    return [_strings(codes, starts[i::width], ends[i::width]) for i in range(width)]


def read_columns(path: FilePath) -> Columns:
    """Fields are separated by white space, commas or semicolons. A header row is optional."""
    text = read_text(path).rstrip()
    start, delimiter, names = _layout(text.split("\n", _LINES_BEFORE_HEADER)[:_LINES_BEFORE_HEADER])
    body = "".join(text.split("\n", start)[start:])
    if not delimiter and not names and (cells := _split_at_once(body)):
        return Columns(path, cells, names, range(len(cells[0])))
    rows = {}
    for number, line in enumerate(body.split("\n"), start):
        if not line.lstrip().startswith("#") and any(row := _cells(line, delimiter)):
            rows[number] = row[: 1 + max(i for i, cell in enumerate(row) if cell)]
    if not rows:
        raise ValueError(f"{path} has no trials.")
    table = Columns(path, list(map(np.array, zip(*rows.values(), strict=False))), names, list(rows))
    width = len(next(iter(rows.values())))
    needed = names.values() if names else range(width)
    for index, row in enumerate(rows.values()):
        has_gap = not all(i < len(row) and row[i] for i in needed)
        if has_gap or (not names and len(row) != width):
            raise ValueError(
                f"{table.place(index)} has {len(list(filter(None, row)))} fields, unlike the first "
                "line. Fill in every field, and use no white space in an id."
            )
    return table
