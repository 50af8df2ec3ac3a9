"""Kaldi data directories."""

from pathlib import Path
from typing import Literal, overload

from sklearn.utils import Bunch

from spkrec._base.items import AudioFile
from spkrec._base.types import FilePath
from spkrec.datasets._corpus import DataAndTarget, corpus, read_fields, segment

type Table = dict[str, tuple[str, list[str]]]


def _read_table(path: Path, layout: str, most_splits: int = -1) -> Table:
    """Each id's place in the file, and its other fields."""
    table: Table = {}
    for place, (key, *values) in read_fields(path, most_splits):
        if not 0 <= layout.count(" ") - len(values) <= layout.count("["):
            raise ValueError(f"{place}: expected '{layout}'.")
        if table.setdefault(key, (place, values))[1] != values:
            raise ValueError(f"{place}: {key!r} is listed twice, differently. Keep one.")
    if not table:
        raise ValueError(f"{path} is empty: expected lines of '{layout}'.")
    return table


def _look_up(table: Table, key: str, place: str, name: str) -> tuple[str, list[str]]:
    if key not in table:
        raise ValueError(f"{place}: {key!r} is not in {name}. Add it there, or delete this line.")
    return table[key]


def _channel(place: str, text: str = "only") -> int | str:
    """As in Kaldi, a segment without a channel must be of a mono file."""
    if text != "only" and not text.isdecimal():
        raise ValueError(f"{place}: the channel {text!r} must be a number, counted from 0.")
    return int(text) if text.isdecimal() else text


@overload
def load_kaldi(
    path: FilePath, *, root: FilePath = ..., return_X_y: Literal[False] = ...
) -> Bunch: ...
@overload
def load_kaldi(
    path: FilePath, *, root: FilePath = ..., return_X_y: Literal[True]
) -> DataAndTarget: ...
def load_kaldi(
    path: FilePath, *, root: FilePath = ".", return_X_y: bool = False
) -> Bunch | DataAndTarget:
    """List the utterances of a Kaldi data directory: wav.scp, utt2spk and, if there, segments.

    A segment is later decoded by itself. Of a file with several channels, its fifth field must
    name one. A command in wav.scp is an error, and is never run.

    Parameters
    ----------
    path : path
    root : path, default="."
        What the paths in wav.scp are relative to. As in Kaldi, that is the working directory.
    return_X_y : bool, default=False
        Return ``(data, target)``.

    Returns
    -------
    Bunch
        ``data`` (of `AudioFile`), ``target``, ``session`` (the recording's id) and
        ``utterance`` (its own id), each of shape (n_utterances,).

    Examples
    --------
    >>> from pathlib import Path
    >>> from spkrec.datasets import load_kaldi
    >>> _ = Path("wav.scp").write_text("call call.wav")
    >>> _ = Path("segments").write_text("u1 call 0.5 2.25")
    >>> _ = Path("utt2spk").write_text("u1 ann")
    >>> load_kaldi(".").data[0].end
    2.25
    """
    path = Path(path)
    files = _read_table(path / "wav.scp", "<recording> <path>", most_splits=1)
    for place, (location,) in files.values():
        if location.endswith("|") or location.startswith("|") or location == "-":
            raise ValueError(
                f"{place} is a shell pipe, which spkrec never runs. Put the audio file's path "
                "there instead; it is decoded and resampled as needed."
            )
    speakers = _read_table(path / "utt2spk", "<utterance> <speaker>")
    listed_in = "wav.scp"
    utterances = {key: (place, [key, "0", "-1"]) for key, (place, _) in files.items()}
    if (path / "segments").exists():
        listed_in = "segments"
        layout = "<utterance> <recording> <start> <end> [<channel>]"
        utterances = _read_table(path / listed_in, layout)
    for key, (place, _) in utterances.items():
        _look_up(speakers, key, place, "utt2spk")

    data, session = [], []
    for key, (place, _) in speakers.items():
        line, (recording, start, end, *side) = _look_up(utterances, key, place, listed_in)
        (location,) = _look_up(files, recording, line, "wav.scp")[1]
        channel = _channel(line, *side) if listed_in == "segments" else None
        data.append(AudioFile.at(Path(root, location), *segment(line, start, end), channel))
        session.append(recording)
    target = [speaker for _, (speaker,) in speakers.values()]
    return corpus(data, target, session, return_X_y, utterance=list(speakers))
