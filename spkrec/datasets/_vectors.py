"""Embeddings that Kaldi, or a tool like it, has written."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from spkrec._base.parameters import import_extra
from spkrec._base.types import FilePath
from spkrec.datasets._corpus import read_fields


def _plain_file(path: Path, place: object) -> Path:
    """Kaldi takes other names for commands to run, or for standard input."""
    if "|" in str(path) or not path.is_file():
        raise ValueError(f"{place}: {str(path)!r} is no file. spkrec never runs a pipe.")
    return path.absolute()


def _entries(path: Path, root: FilePath) -> Iterator[tuple[str, np.ndarray]]:
    kaldi = import_extra("kaldi_native_io", "kaldi", "Reading Kaldi's vectors")
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith((b"\x93NUMPY", b"PK\3\4")):
        raise ValueError(f"{path} is NumPy's, not Kaldi's. Read it with numpy.load.")
    if not re.match(rb"\s*\S+ (\0B| *\[)", start):
        for place, (key, *location) in read_fields(path, 1):
            name, offset = re.split(r"(:\d+)?$", "".join(location), maxsplit=1)[:2]
            source = f"{_plain_file(Path(root, name), place)}{offset or ''}"
            yield key, kaldi.FloatVector.read(source).numpy().copy()
        return
    reader = kaldi.SequentialFloatVectorReader(f"ark:{_plain_file(path, 'read_vectors')}")
    yield from ((key, vector.copy()) for key, vector in reader)
    if not reader._impl.close():  # only this tells a damaged archive from one that has ended
        raise RuntimeError("it ends early")


def read_vectors(path: FilePath, *, root: FilePath = ".") -> dict[str, np.ndarray]:
    """Read the vectors of a Kaldi ark or scp file. Needs the ``kaldi`` extra.

    An ark may be binary or text. A command in an scp is an error, and is never run.

    Parameters
    ----------
    path : path
    root : path, default="."
        What the paths in an scp are relative to. As in Kaldi, that is the working directory.

    Returns
    -------
    dict of str to ndarray of shape (n_features,)
        As `score_trials` takes it.

    Examples
    --------
    >>> from pathlib import Path
    >>> from spkrec.datasets import read_vectors
    >>> _ = Path("xvector.ark").write_text("u1  [ 1 2.5 ]\\n")
    >>> read_vectors("xvector.ark")
    {'u1': array([1. , 2.5], dtype=float32)}
    """
    vectors: dict[str, np.ndarray] = {}
    try:
        for key, vector in _entries(Path(path), root):
            if not np.array_equal(vectors.setdefault(key, vector), vector, equal_nan=True):
                raise ValueError(f"{path} has two vectors for {key!r}. Keep one.")
    except RuntimeError as error:
        raise ValueError(
            f"{path} is damaged after {len(vectors)} vectors, or holds matrices. Write it again, "
            "with a vector for each utterance."
        ) from error
    if not vectors:
        raise ValueError(f"{path} holds no vectors.")
    return vectors
