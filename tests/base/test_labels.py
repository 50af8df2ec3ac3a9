from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from spkrec import GMMSpeakerID, SVMVerifier


@pytest.mark.parametrize(
    "y", [["a", np.nan], ["a", None], pd.Series(["a", None]), [Path("a"), Path("b")]]
)
def test_missing_and_odd_labels(frames, y):
    model = GMMSpeakerID(1)
    with pytest.raises(ValueError, match=r"y\[\d\] is.*strings"):
        model.fit(frames[:2], y)
    with pytest.raises(NotFittedError):
        model.predict(frames)


def test_a_background_is_labels(frames, clip):
    y = np.arange(4)
    for background in (y > 1, [clip], [[2, 3]], frames[:2]):
        with pytest.raises(ValueError, match="not recordings or a mask"):
            SVMVerifier(background=background).fit(frames[:4], y)
