"""The TIMIT corpus."""

import re
from pathlib import Path
from typing import Literal, overload

from sklearn.utils import Bunch

from spkrec._base.items import AudioFile
from spkrec._base.types import FilePath
from spkrec.datasets._corpus import DataAndTarget, corpus
from spkrec.datasets._folder import recordings_under

_TIMIT_SENTENCE = re.compile(r"s[aix]\d+\.wav", re.IGNORECASE)


@overload
def load_timit(path: FilePath, *, return_X_y: Literal[False] = ...) -> Bunch: ...
@overload
def load_timit(path: FilePath, *, return_X_y: Literal[True]) -> DataAndTarget: ...
def load_timit(path: FilePath, *, return_X_y: bool = False) -> Bunch | DataAndTarget:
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
        for file in recordings_under(Path(path))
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
