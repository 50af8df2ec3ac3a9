"""One file per model: a zip archive of JSON and raw arrays, from which no code is run."""

import json
import os
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from spkrec._serialization import Decoder, Encoder

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 2**33
_MAX_JSON_BYTES = 2**28


def save(model: Any, path: str | os.PathLike) -> None:
    """Write a model to one file, which later releases can load.

    The old file stays whole until the new one is complete. A saved model is biometric data, so
    only its owner may read the file.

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
    encoder = Encoder()
    description = json.dumps(encoder.encode(model), allow_nan=False)
    if is_classifier(model):  # or a forgotten fit would replace a gallery with an empty one
        check_is_fitted(model, msg="This %(name)s has no speakers yet. Call fit before save.")
    path = Path(path).resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {path.parent}. Create it first.")
    descriptor, unfinished = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr("format.json", json.dumps({"spkrec_format": FORMAT_VERSION}))
                archive.writestr("model.json", description, zipfile.ZIP_DEFLATED)
                for index, array in enumerate(encoder.arrays):
                    archive.writestr(f"arrays/{index}", array.view(np.uint8).data)  # type: ignore[arg-type]
            file.flush()
            os.fsync(file.fileno())
        Path(unfinished).replace(path)
    finally:
        Path(unfinished).unlink(missing_ok=True)


def load(path: str | os.PathLike, *, max_bytes: int = MAX_UNPACKED_BYTES) -> Any:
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
                    return json.loads(
                        _read_json(archive, "model.json"), object_hook=Decoder(archive).decode
                    )
        except Exception as error:  # damage can surface in zipfile, zlib, json, NumPy or a class
            raise ValueError(
                f"{path} is damaged, truncated or not a spkrec model ({type(error).__name__}: "
                f"{error}). Restore it from a copy, or save the model again."
            ) from error
    raise ValueError(f"{path} {refusal}")


def _read_json(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as file:
        return file.read(_MAX_JSON_BYTES)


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
    version = json.loads(_read_json(archive, "format.json"))["spkrec_format"]
    if version > FORMAT_VERSION:
        return f"has format version {version}, newer than {FORMAT_VERSION}. Upgrade spkrec."
    return None
