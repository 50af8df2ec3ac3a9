"""Lists of ids and scores as columns of text."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from spkrec._base.types import FilePath
from spkrec.datasets._corpus import read_fields, read_text

_NAMES = {
    "enrol": "model|enroll?(ment)?|(utt|utterance|file|wav|audio|path|id)[1a]",
    "test": "segment|test|probe|(utt|utterance|file|wav|audio|path|id)[2b]",
    "target": "target(type)?|istarget|label|key|same",
    "score": "score|llr",
    "side": "side",
}


class Columns(NamedTuple):
    path: FilePath
    cells: Sequence[Sequence[str]]
    names: dict[str, int]  # the positions of the columns that a header names

    def place(self, row: int) -> str:
        """A row's line and content, for an error."""
        place, fields = list(read_fields(self.path))[row + bool(self.names)]
        return f"{place} ({' '.join(fields)!r})"


def _header(cells: Sequence[str]) -> dict[str, int]:
    plain = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    names = {
        name: column
        for name, pattern in _NAMES.items()
        for column, cell in reversed(list(enumerate(plain)))
        if re.fullmatch(f"({pattern})(id|file|path|utt)?", cell)
    }
    return names if {"enrol", "test"} <= names.keys() else {}


def _delimiter(line: str) -> str | None:
    """None for white space. `a b 0,5` has a decimal comma, and no two cells."""
    if "\t" in line and _header(line.split("\t")):
        return "\t"  # later columns may be empty
    return next((d for d in ";," if re.fullmatch(rf"[^\s{d}]+( *{d} *[^\s{d}]*)+", line)), None)


def _split_at_once(text: str, width: int) -> list[list[str]] | None:
    """Several times as fast as line by line. None unless every line has `width` fields."""
    fields = (text + "\n").replace("\n", " \0 ").split()
    if "#" in text or fields[width :: width + 1] != ["\0"] * (text.count("\n") + 1):
        return None
    return [fields[column :: width + 1] for column in range(width)]


def read_columns(path: FilePath) -> Columns:
    """Fields are separated by white space, commas or semicolons. A header row is optional."""
    text = read_text(path).strip()
    if not (first := re.search(r"^\s*([^#\s].*)", text, re.MULTILINE)):
        raise ValueError(f"{path} has no trials.")
    delimiter = _delimiter(first[1].strip())
    cells = None if delimiter else _split_at_once(text, len(first[1].split()))
    if cells is None:
        lines = [x for x in text.split("\n") if x.strip()[:1] not in ("", "#")]
        rows = list(csv.reader(lines, delimiter=delimiter) if delimiter else map(str.split, lines))
        for index, row in enumerate(rows):
            if len(row) != len(rows[0]) and any(row):
                raise ValueError(
                    f"{Columns(path, [], {}).place(index)} has {len(row)} fields, and the first "
                    f"line {len(rows[0])}. Ids must hold no white space."
                )
        cells = [list(map(str.strip, column)) for column in zip(*filter(any, rows), strict=True)]
    if names := _header([column[0] for column in cells]):
        cells = [column[1:] for column in cells]
    if not cells[0]:
        raise ValueError(f"{path} has no trials.")
    return Columns(path, cells, names)
