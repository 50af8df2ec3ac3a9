import numpy as np

from spkrec import recipes
from spkrec.datasets import make_speakers


def test_synthetic_voices_are_seeded_and_sessions_matter():
    voices = make_speakers(12, 4, duration=2.0)
    np.testing.assert_array_equal(
        make_speakers(2, 4, duration=2.0).data[5].samples, voices.data[5].samples
    )
    assert not np.array_equal(
        make_speakers(1, 4, duration=2.0, random_state=1).data[0].samples, voices.data[0].samples
    )
    X, y = voices.data, voices.target
    within, across = (
        recipes.mfcc_gmm().fit(X[train], y[train]).score(X[~train], y[~train])
        for train in (np.arange(48) % 2 == 0, voices.session == "0")
    )
    assert within > across > 1 / 12
