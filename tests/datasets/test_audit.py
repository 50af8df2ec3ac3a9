import numpy as np

from spkrec.datasets import find_unusable
from tests.datasets.helpers import write


def test_find_unusable(clip):
    write({"text.wav": "hello"})
    X = [clip, "gone.wav", "text.wav", (np.zeros(9999), 8000), (clip.samples[:99], 8000), clip]
    found = find_unusable(X, n_jobs=2)
    assert [bad.index for bad in found] == [1, 2, 3, 4]
    for bad, words in zip(found, ("No such file", "not audio", "silent", "less than"), strict=True):
        assert words in bad.reason


def test_min_duration(clip):
    assert not find_unusable([clip], min_duration=1.5)
    assert "1.5 s, less than 1.6 s" in find_unusable([clip], min_duration=1.6)[0].reason
