"""Writing and reading the archive."""

import glob
import json
import os
import tempfile
import threading
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import scipy
import sklearn
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils.validation import check_is_fitted

from spkrec._base.composition import final_step, snapshot
from spkrec._base.types import FilePath
from spkrec._version import __version__
from spkrec.persistence import _format1
from spkrec.persistence._decoding import Reader, build
from spkrec.persistence._encoding import Encoder
from spkrec.tasks._enrolment import learn_ahead

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 2**33
_MAX_JSON_BYTES = 2**28
_UNFINISHED = ".unfinished"
_saving = threading.Lock()  # or an older gallery could be the last to be written


def save(model: BaseEstimator, path: FilePath) -> None:
    """Write a model to one file, which later releases can load.

    The old file stays whole until the new one is complete. A saved model is biometric data, so
    only its owner may read the file. A verifier learns its thresholds first, if it has not yet.

    Parameters
    ----------
    model : spkrec estimator, Pipeline or fitted search
        Of a search, the best estimator is saved. An unfitted classifier is refused, and so is
        a step that the format cannot hold.
    path : path

    Examples
    --------
    >>> from spkrec import load, recipes, save
    >>> from spkrec.datasets import make_speakers
    >>> save(recipes.mfcc_gmm().fit(*make_speakers(2, 2, return_X_y=True)), "voices.spkrec")
    >>> load("voices.spkrec").classes_.tolist()
    ['s00', 's01']
    """
    if not hasattr(model, "get_params"):
        raise TypeError(f"save(model, path) takes an estimator first, not {type(model).__name__}.")
    path = destination(path)
    with _saving:
        while not _write(_ready(model), path):
            pass
        for leftover in path.parent.glob(f".{glob.escape(path.name)}.{'?' * 8}{_UNFINISHED}"):
            with suppress(OSError):  # Windows keeps a file that is still being written
                leftover.unlink()


def destination(path: FilePath) -> Path:
    """The file that saving to `path` replaces, in a folder that must exist."""
    path = Path(path).resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {path.parent}. Create it first.")
    return path


def _ready(model: BaseEstimator) -> BaseEstimator:
    if not is_classifier(model):
        return model
    Encoder().encode(clone(model))  # a step that cannot be saved is told before anything else
    # Or a forgotten fit would replace a gallery with an empty one.
    check_is_fitted(model, msg="This %(name)s has no speakers yet. Call fit before save.")
    learn_ahead(model := snapshot(model), final_step(model))
    return model


def _write(model: BaseEstimator, path: Path) -> bool:
    """False if another process cleared the unfinished file away, taking it for a leftover."""
    encoder = Encoder()
    description = json.dumps(encoder.encode(model), allow_nan=False)
    versions = {library.__name__: library.__version__ for library in (np, scipy, sklearn)}
    header = {"spkrec_format": FORMAT_VERSION, "versions": {"spkrec": __version__} | versions}
    descriptor, name = tempfile.mkstemp(_UNFINISHED, f".{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr("format.json", json.dumps(header))
                archive.writestr("model.json", description, zipfile.ZIP_DEFLATED)
                for index, array in enumerate(encoder.arrays):
                    archive.writestr(f"arrays/{index}", array.view(np.uint8).data)  # type: ignore[arg-type]
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            Path(name).replace(path)
            return True
        return False
    finally:
        Path(name).unlink(missing_ok=True)


def load(path: FilePath, *, max_bytes: int = MAX_UNPACKED_BYTES) -> BaseEstimator:
    """Read a model that `save` wrote. No code from the file is run.

    Parameters
    ----------
    path : path
    max_bytes : int, default=8 GiB
        A file that unpacks to more is refused before it is read.

    Returns
    -------
    The estimator or Pipeline, with the same scores as before.

    Examples
    --------
    >>> from spkrec import MFCCExtractor, load, save
    >>> save(MFCCExtractor(13), "front_end.spkrec")
    >>> load("front_end.spkrec")
    MFCCExtractor(n_cepstra=13)
    """
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if (refusal := _refusal(archive, max_bytes)) is None:
                    return _read(archive)
        except Exception as error:  # damage can surface in zipfile, zlib, json, NumPy or a class
            raise ValueError(
                f"{path} is damaged, truncated or not a spkrec model ({type(error).__name__}: "
                f"{error}). Check the name, or else restore the file from a copy."
            ) from error
    raise ValueError(f"{path} {refusal}")


def _read_json(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as file:
        return file.read(_MAX_JSON_BYTES)


def _format_version(archive: zipfile.ZipFile) -> int:
    return json.loads(_read_json(archive, "format.json"))["spkrec_format"]


def _read(archive: zipfile.ZipFile) -> BaseEstimator:
    is_old = _format_version(archive) == 1
    reader = Reader(archive, _format1.TYPES if is_old else {})
    description = json.loads(_read_json(archive, "model.json"), object_hook=reader.read)
    model = build(_format1.to_format_2(description) if is_old else description)
    if not isinstance(model, BaseEstimator):
        raise ValueError("it holds no estimator")
    return model


def _refusal(archive: zipfile.ZipFile, max_bytes: int) -> str | None:
    entries = archive.infolist()
    if (size := sum(entry.file_size for entry in entries)) > max_bytes:
        return f"unpacks to {size} bytes, over the limit of max_bytes={max_bytes}."
    if any(
        entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries
    ):
        raise ValueError("unknown compression")
    if archive.getinfo("model.json").file_size > _MAX_JSON_BYTES:
        return f"has a description over the limit of {_MAX_JSON_BYTES} bytes."
    if (found := _format_version(archive)) > FORMAT_VERSION:
        return f"has format version {found}, newer than {FORMAT_VERSION}. Upgrade spkrec."
    return None
