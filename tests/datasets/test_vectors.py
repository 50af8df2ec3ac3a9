import struct
from pathlib import Path

import numpy as np
import pytest

from spkrec.datasets import read_vectors


def entry(key, *values):
    return key + b" \0BFV \4" + struct.pack(f"<i{len(values)}f", len(values), *values)


ARK = entry(b"a", 1, 2) + entry(b"b", 3, 4.5)


def test_binary_text_and_scp():
    Path("my data").mkdir()
    Path("my data/x.ark").write_bytes(ARK)
    Path("text").write_text("a  [ 1 2 ]\nb [ 3 4.5 ]\n")
    Path("x.scp").write_text("a x.ark:2\r\nb x.ark:22\r\n")
    for path in ("my data/x.ark", "text", "x.scp"):
        found = read_vectors(path, root="my data")
        assert {key: x.tolist() for key, x in found.items()} == {"a": [1, 2], "b": [3, 4.5]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a touch ran |", "never runs a pipe"),
        (b"a gone.ark:2", "line 1.*is no file"),
        (ARK[:-3], "damaged after 1 vectors"),
        (ARK + entry(b"a", 0, 0), "two vectors for 'a'"),
        (b"", "no vectors"),
    ],
)
def test_bad_files(content, message):
    Path("x").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_vectors("x")
    assert not Path("ran").exists()


@pytest.mark.parametrize(("write", "name"), [(np.save, "x.npy"), (np.savez, "x.npz")])
def test_numpy_files_are_told_apart(write, name):
    write(name, np.eye(2))
    with pytest.raises(ValueError, match=r"numpy\.load"):
        read_vectors(name)
