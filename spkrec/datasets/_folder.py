"""Corpora whose folders name the speakers."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spkrec._base.items import AudioFile
from spkrec.datasets._corpus import corpus

# Recordings are read by content and may have any extension, so it is the rest that is listed.
_NOT_AUDIO = re.compile(
    r"^(\.|~\$|__MACOSX$|(readme|licen[cs]e)$|Icon\r$)|\.(txt|text|trans|lab|phn|wrd|textgrid|eaf|ctm|stm"
    r"|rttm|srt|vtt|cue|csv|tsv|jsonl?|xml|ya?ml|md|html?|pdf|docx?|xlsx?|rtf|log|ini|db|jpe?g|png"
    r"|m3u8?|md5|np[yz]|py|zip)$",
    re.IGNORECASE,
)
_CORPUS_ONE_LEVEL_DOWN = re.compile(r"id\d{5}/[\w-]{11}/[^/]+|(\d+)/(\d+)/\1-\2-[^/]+")
_TIMIT_SENTENCE = re.compile(r"s[aix]\d+\.wav", re.IGNORECASE)


def _entries(folder: Path) -> list[os.DirEntry]:
    with os.scandir(folder) as entries:
        return sorted((e for e in entries if not _NOT_AUDIO.search(e.name)), key=lambda e: e.name)


def _recordings(folder: Path) -> Iterator[Path]:
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _recordings(Path(entry))
        else:
            yield Path(entry)


def load_folder(path: str | os.PathLike, *, return_X_y: bool = False) -> Any:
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
        files = list(_recordings(Path(speaker)))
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


def load_timit(path: str | os.PathLike, *, return_X_y: bool = False) -> Any:
    """List TIMIT's sentences, with the split of Fedila and Amrouche.

    Parameters
    ----------
    path : path
        TIMIT's top folder, or any folder below it. Names may have any letter case.
    return_X_y : bool, default=False

    Returns
    -------
    Bunch
        ``data``, ``target``, ``session``, ``sentence`` and ``split``, each of shape
        (n_utterances,). The split is "enrol" for a speaker's 2 SA and 5 SX sentences and the
        first SI sentence, and "test" for the other 2 SI. Each speaker has one session.

    References
    ----------
    M. Fedila and A. Amrouche, "SVM-RFE based feature selection for network speaker
    recognition task".

    Examples
    --------
    >>> from pathlib import Path
    >>> from spkrec.datasets import load_timit
    >>> Path("TIMIT/TRAIN/DR1/FCJF0").mkdir(parents=True)
    >>> for name in ("SA1", "SI648", "SI1027"):
    ...     Path(f"TIMIT/TRAIN/DR1/FCJF0/{name}.WAV").touch()
    >>> load_timit("TIMIT").split.tolist()
    ['enrol', 'enrol', 'test']
    """
    # Some distributions hold the whole corpus twice; each sentence counts once.
    found = {
        (file.absolute().parent.name.upper(), file.stem[:2].upper(), int(file.stem[2:])): file
        for file in _recordings(Path(path))
        if _TIMIT_SENTENCE.fullmatch(file.name)
    }
    if not found:
        raise ValueError(f"{path} has no TIMIT sentences, such as TRAIN/DR1/FCJF0/SA1.WAV.")
    keys = sorted(found)
    split = [
        "test" if key[1] == "SI" and key[:2] == before[:2] else "enrol"
        for before, key in zip([(), *keys], keys, strict=False)
    ]
    return corpus(
        [AudioFile.at(found[key]) for key in keys],
        [speaker for speaker, _, _ in keys],
        [""] * len(keys),
        return_X_y,
        sentence=[f"{kind}{number}" for _, kind, number in keys],
        split=split,
    )
