"""Turns in NIST's Rich Transcription Time Marked format."""

import math
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from spkrec._base.turns import Turns, check_turns
from spkrec._base.types import FilePath
from spkrec.datasets._corpus import number, read_fields

_OTHER_TYPES = (
    "SEGMENT NOSCORE NO_RT_METADATA LEXEME NON-LEX NON-SPEECH FILLER EDIT IP SU CB A/P SPKR-INFO"
)
_LINE = "SPEAKER {} 1 {} {} <NA> <NA> {} <NA> <NA>"


def read_rttm(path: FilePath, recording: str | None = None) -> Bunch:
    """Read one recording's turns from an RTTM file.

    Parameters
    ----------
    path : path
    recording : str, default=None
        The id in the second field. It is needed if the file holds several.

    Returns
    -------
    Bunch
        ``start`` and ``end`` in seconds and ``speaker``, each of shape (n_turns,), in order.

    Examples
    --------
    >>> from pathlib import Path
    >>> from spkrec.datasets import read_rttm
    >>> _ = Path("talk.rttm").write_text("SPEAKER talk 1 0.5 2.0 <NA> <NA> ann <NA> <NA>")
    >>> read_rttm("talk.rttm").end
    array([2.5])
    """
    found: dict[str, list[tuple[float, float, str]]] = {}
    for place, fields in read_fields(path):
        if fields[0].startswith(";") or fields[0].upper() in _OTHER_TYPES.split():
            continue
        is_turn = fields[0].upper() == "SPEAKER" and 8 <= len(fields) <= 10
        start, duration = map(number, fields[3:5]) if is_turn else (math.nan, math.nan)
        has_one_name = all(field == "<NA>" or number(field) >= 0 for field in fields[8:9])
        if not (0 <= start <= start + duration < math.inf and has_one_name):
            layout = _LINE.format("<recording>", "<start>", "<duration>", "<name>")
            raise ValueError(
                f"{place}: expected {layout}, with times such as 1.25 and no space in a name; "
                f"got {' '.join(fields)!r}."
            )
        found.setdefault(fields[1], []).append((start, start + duration, fields[7]))
    if len(found) > 1 if recording is None else recording not in found:
        raise ValueError(f"{path} holds the recordings {list(found)[:10]}. Set recording= to one.")
    turns = sorted(found.get(recording or next(iter(found), ""), []))
    starts, ends, names = np.array(turns, object).reshape(-1, 3).T
    return Bunch(start=starts.astype(float), end=ends.astype(float), speaker=names.astype(str))


def format_rttm(turns: Turns, recording: str) -> str:
    start, end, speaker = check_turns(turns, "turns")
    written = {name: "_".join(name.split()) for name in speaker.tolist()}
    if len(set(written.values()) - {""}) < len(written):
        raise ValueError(
            f"Without spaces, one of {list(written)} is empty or like another. Rename it."
        )
    recording = "_".join(recording.split()) or "recording"
    return "".join(
        _LINE.format(recording, f"{first:.3f}", f"{last - first:.3f}", written[name]) + "\n"
        for first, last, name in zip(start.round(3), end.round(3), speaker, strict=True)
    )


def write_rttm(path: FilePath, turns: Turns, recording: str | None = None) -> None:
    """Write turns as RTTM, to the millisecond. Spaces in names become underscores.

    Parameters
    ----------
    path : path
    turns : Bunch, dict or DataFrame
        With ``start``, ``end`` and ``speaker``, as from `diarize`.
    recording : str, default=None
        The recording's id. By default the name of `path`, without its extension.

    Examples
    --------
    >>> from pathlib import Path
    >>> from spkrec.datasets import write_rttm
    >>> write_rttm("talk.rttm", {"start": [0.5], "end": [2.5], "speaker": ["ann"]})
    >>> Path("talk.rttm").read_text()
    'SPEAKER talk 1 0.500 2.000 <NA> <NA> ann <NA> <NA>\\n'
    """
    Path(path).write_text(format_rttm(turns, recording or Path(path).stem), encoding="utf-8")
