"""Corpora listed in a table."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, overload

from sklearn.utils import Bunch

from spkrec._base.items import AudioFile
from spkrec._base.types import FilePath
from spkrec.datasets._corpus import DataAndTarget, corpus, read_text, segment

_REQUIRED = {"path", "speaker"}
_LINES_BEFORE_HEADER = 50
_SIDES = {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}


def _keyword(text: str) -> str:
    """A column's or a split's name, however it was typed."""
    return unicodedata.normalize("NFKC", text).strip(" .").lower()


def _find_header(path: Path, text: str) -> tuple[int, list[str], str]:
    """The header's line number, its column names, and the delimiter that separates them."""
    lines = text.split("\n", _LINES_BEFORE_HEADER)[:_LINES_BEFORE_HEADER]
    for number, line in enumerate(lines, start=1):
        for delimiter in ",\t;|":
            reader = csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True)
            header = list(map(_keyword, next(reader, [])))
            if set(header) >= _REQUIRED:
                return number, header, delimiter
    raise ValueError(
        f"{path} has no header row with the columns 'path' and 'speaker'. It begins: "
        f"{text.lstrip()[:60]!r}"
    )


def _quoted(tsv: str, n_tabs: int) -> str:
    """If each line is a whole row, a quotation mark that does not enclose its cell is text."""
    if any(line.count("\t") != n_tabs for line in tsv.split("\n") if line.strip()):
        return tsv
    return re.sub(
        r'(?<![^\t\n]) *"(?!(?:[^"\t\n]|"")*" *(?![^\t\n]))[^\t\n]*',
        lambda cell: '"' + cell[0].replace('"', '""') + '"',
        tsv,
    )


def _recording(path: Path, line: int, row: dict[str, str]) -> AudioFile:
    times = segment(f"{path}, line {line}", row.get("start", ""), row.get("end", ""))
    side = row.get("channel", "").lower().removesuffix(".0")
    channel = int(side) if side.isdecimal() else _SIDES.get(side)  # "phone" only describes
    return AudioFile.at(path.absolute().parent / row["path"].replace("\\", "/"), *times, channel)


def _rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and cells of each row after the header."""
    header_line, header, delimiter = _find_header(path, text)
    if repeated := {name for name in header if name and header.count(name) > 1}:
        raise ValueError(f"{path} has the column {repeated.pop()!r} twice. Rename one.")
    body, n_gaps = "".join(text.split("\n", header_line)[header_line:]), len(header) - 1
    lines = io.StringIO(_quoted(body, n_gaps) if delimiter == "\t" else body)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            cells, line = [cell.strip() for cell in row], header_line + reader.line_num
            if any("\n" in cell and cell.count(delimiter) >= n_gaps for cell in cells):
                raise csv.Error("a quoted cell that ends here seems to hold whole rows")
            if any(cells[len(header) :]):
                raise ValueError(
                    f"{path}, line {line} has more cells than the header. Put a value with "
                    f"{delimiter!r} in it in double quotes."
                )
            is_comment = cells and cells[0].startswith("#") and not any(cells[1:])
            if any(cells) and not is_comment and [cell.lower() for cell in cells] != header:
                yield line, dict(zip(header, cells + [""] * len(header), strict=False))
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {header_line + reader.line_num}: {error}. Check its quotes."
        ) from error


@overload
def load_manifest(
    path: FilePath,
    *,
    split: str | None = ...,
    encoding: str = ...,
    return_X_y: Literal[False] = ...,
) -> Bunch: ...
@overload
def load_manifest(
    path: FilePath,
    *,
    split: str | None = ...,
    encoding: str = ...,
    return_X_y: Literal[True],
) -> DataAndTarget: ...
def load_manifest(
    path: FilePath,
    *,
    split: str | None = None,
    encoding: str = "utf-8-sig",
    return_X_y: bool = False,
) -> Bunch | DataAndTarget:
    """List the recordings in a CSV or TSV file with the columns ``path`` and ``speaker``.

    Paths are relative to the manifest. Every value stays text, so speaker 007 stays "007". Commas,
    semicolons and tabs all work, and titles above the header and empty rows are skipped.

    The columns ``start`` and ``end``, in seconds, select a part of the file. ``channel`` selects
    one by its number from 0, or as A, B, left or right.

    Parameters
    ----------
    path : path
    split : str, default=None
        Keep only the rows with this value in the column ``split``, in any letter case.
    encoding : str, default="utf-8-sig"
        UTF-8, with or without a byte order mark.
    return_X_y : bool, default=False
        Return ``(data, target)``.

    Returns
    -------
    Bunch
        ``data`` (of `AudioFile`), ``target``, ``session`` ("" without that column) and every
        further column by its lower-case name, each of shape (n_utterances,).

    Examples
    --------
    >>> from pathlib import Path
    >>> from spkrec.datasets import load_manifest
    >>> _ = Path("voices.csv").write_text("Path;Speaker\\nbond.wav;007\\n")
    >>> load_manifest("voices.csv").target.tolist()
    ['007']
    """
    path = Path(path)
    rows, data = [], []
    for line, row in _rows(path, read_text(path, encoding)):
        for name in sorted(_REQUIRED):
            if not row[name]:
                raise ValueError(
                    f"{path}, line {line} has no {name}. Fill it in, or delete the row."
                )
        row["speaker"] = " ".join(row["speaker"].split())  # spreadsheets keep no-break spaces
        if "split" in row:
            row["split"] = _keyword(row["split"])
        rows.append(row)
        if split is None or row.get("split") == _keyword(split):
            data.append(_recording(path, line, row))
    if split is not None:
        split = _keyword(split)
        splits = sorted({row["split"] for row in rows if "split" in row})
        if split not in splits:
            raise ValueError(f"{path} has no split {split!r}; its splits are {splits}.")
        rows = [row for row in rows if row["split"] == split]
    if not rows:
        raise ValueError(f"{path} lists no recordings below its header.")
    reserved = {"", "session", "data", "target", "return_X_y", *_REQUIRED}
    return corpus(
        data,
        [row["speaker"] for row in rows],
        [row.get("session", "") for row in rows],
        return_X_y,
        **{name: [row[name] for row in rows] for name in rows[0] if name not in reserved},
    )
