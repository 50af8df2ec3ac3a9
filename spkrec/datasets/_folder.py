"""Corpora whose folders name the speakers."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, overload

from sklearn.utils import Bunch

from spkrec._base.items import AudioFile
from spkrec._base.types import FilePath
from spkrec.datasets._corpus import DataAndTarget, corpus

# Recordings are read by content and may have any extension, so it is the rest that is listed.
_NOT_AUDIO = re.compile(
    r"""
    ^(\.|~\$) | ^(__MACOSX|Icon\r|readme|licen[cs]e)$                        # hidden, or notes
    | \.(txt|text|trans|lab|phn|wrd|textgrid|eaf|ctm|stm|rttm|srt|vtt|cue)$  # transcripts
    | \.(csv|tsv|jsonl?|xml|ya?ml|log|ini|db|m3u8?|md5|np[yz]|py|zip)$       # data
    | \.(md|html?|pdf|docx?|xlsx?|rtf|jpe?g|png)$                            # documents
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CORPUS_ONE_LEVEL_DOWN = re.compile(r"id\d{5}/[\w-]{11}/[^/]+|(\d+)/(\d+)/\1-\2-[^/]+")


def _entries(folder: Path) -> list[os.DirEntry]:
    with os.scandir(folder) as entries:
        return sorted((e for e in entries if not _NOT_AUDIO.search(e.name)), key=lambda e: e.name)


def recordings_under(folder: Path) -> Iterator[Path]:
    for entry in _entries(folder):
        if entry.is_dir():
            yield from recordings_under(Path(entry))
        else:
            yield Path(entry)


@overload
def load_folder(path: FilePath, *, return_X_y: Literal[False] = ...) -> Bunch: ...
@overload
def load_folder(path: FilePath, *, return_X_y: Literal[True]) -> DataAndTarget: ...
def load_folder(path: FilePath, *, return_X_y: bool = False) -> Bunch | DataAndTarget:
    """List the recordings under ``path/<speaker>/.../<recording>``, in sorted order.

    This fits a plain folder per speaker, a LibriSpeech subset and VoxCeleb's ``wav`` folder.
    Hidden files, transcripts and other documents are ignored. No audio is read.

    Parameters
    ----------
    path : path
    return_X_y : bool, default=False
        Return ``(data, target)``.

    Returns
    -------
    Bunch
        ``data`` (of `AudioFile`), ``target`` and ``session``, each of shape (n_utterances,).
        The session is the folder between speaker and recording, or "" if there is none.

    Examples
    --------
    >>> from pathlib import Path
    >>> from spkrec.datasets import load_folder
    >>> Path("voices/ann/monday").mkdir(parents=True)
    >>> Path("voices/ann/monday/hello.wav").touch()
    >>> voices = load_folder("voices")
    >>> voices.target.tolist(), voices.session.tolist()
    (['ann'], ['monday'])
    """
    data: list[AudioFile] = []
    target, session = [], []
    for speaker in _entries(Path(path)):
        if not speaker.is_dir():
            raise ValueError(
                f"{speaker.path} is in no speaker's folder. Arrange the recordings as "
                f"{path}/<speaker>/<recording>."
            )
        files = list(recordings_under(Path(speaker)))
        if not files:
            raise ValueError(
                f"The speaker folder {speaker.path} is empty of recordings. Add some, or remove it."
            )
        if _CORPUS_ONE_LEVEL_DOWN.fullmatch(files[0].relative_to(speaker).as_posix()):
            raise ValueError(f"{speaker.path} holds speakers' folders. Load that folder instead.")
        data += map(AudioFile.at, files)
        target += [speaker.name] * len(files)
        depth = len(Path(speaker).parts)
        session += ["/".join(file.parts[depth:-1]) for file in files]
    if not data:
        raise ValueError(f"{path} has no speaker folders. Expected {path}/<speaker>/<recording>.")
    return corpus(data, target, session, return_X_y)
