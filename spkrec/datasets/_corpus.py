"""What the loaders share: the Bunch that they return, and reading text."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from spkrec._base.items import object_array
from spkrec._base.types import FilePath

type DataAndTarget = tuple[np.ndarray, np.ndarray]


def corpus(
    data: list,
    target: Sequence[str],
    session: Sequence[str],
    return_X_y: bool,
    **columns: Sequence[str],
) -> Bunch | DataAndTarget:
    # macOS decomposes accented letters in file names, and keyboards do not.
    speakers = np.array([unicodedata.normalize("NFC", name) for name in target])
    if return_X_y:
        return object_array(data), speakers
    arrays = {name: np.array(values) for name, values in columns.items()}
    return Bunch(
        **arrays | {"data": object_array(data), "target": speakers, "session": np.array(session)}
    )


def read_text(path: FilePath, encoding: str = "utf-8-sig") -> str:
    if Path(path).is_dir():
        raise IsADirectoryError(
            f"{path} is a folder. Name the file in it that lists the recordings, or use "
            "load_folder for a folder per speaker."
        )
    try:
        text = Path(path).read_text(encoding=encoding)
    except UnicodeError as error:
        raise ValueError(f"{path} is not in the encoding {encoding}. Save it as UTF-8.") from error
    if "\0" in text:
        raise ValueError(f"{path} is not {encoding} text; it may be UTF-16. Save it as UTF-8.")
    return text


def read_fields(path: FilePath, most_splits: int = -1) -> Iterator[tuple[str, list[str]]]:
    """Each line's place, for errors, and its fields. Blank and comment lines are skipped."""
    for count, line in enumerate(read_text(path).split("\n"), start=1):
        if (line := line.strip()) and not line.startswith("#"):
            yield f"{path}, line {count}", line.split(maxsplit=most_splits)


def number(text: str) -> float:
    """NaN for text that is no number."""
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def segment(place: str, start: str, end: str) -> tuple[float, float | None]:
    """A start and an end in seconds. An end of -1, or none, is that of the file."""
    first, last = number(start or "0"), number(end or "-1")
    if not (0 <= first < last < math.inf or (0 <= first < math.inf and last == -1)):
        raise ValueError(
            f"{place}: '{start} {end}' must be a start and a later end in seconds, "
            "such as 0.5 2.25."
        )
    return first, None if last == -1 else last
