import copy
import pickle

import joblib
import numpy as np
import pytest

from spkrec import EnergyVAD, MFCCExtractor


def through_joblib_file(item):
    joblib.dump(item, "frames.joblib")
    return joblib.load("frames.joblib")


def through_worker(item):
    return joblib.Parallel(2, max_nbytes=1)(joblib.delayed(copy.copy)(x) for x in [item] * 2)[0]


@pytest.mark.parametrize(
    "carry",
    [
        copy.copy,
        copy.deepcopy,
        lambda item: item.copy(),
        lambda item: pickle.loads(pickle.dumps(item, protocol=5)),
        through_joblib_file,
        through_worker,
    ],
)
def test_energy_survives(frames, carry):
    expected = EnergyVAD().transform(frames[:1])[0]
    assert len(expected) < len(frames[0])
    np.testing.assert_array_equal(EnergyVAD().transform([carry(frames[0])])[0], expected)


def test_derived_arrays_are_plain(clip):
    (item,) = MFCCExtractor().transform([clip])
    for derived in (
        item * 2,
        item[::-1],
        item.mean(axis=0),
        np.vstack([item, item]),
        item @ item.T,
    ):
        assert type(derived) is np.ndarray
    assert type(item.sum()) is np.float32
    with pytest.raises(ValueError, match="energy_column"):
        EnergyVAD().transform([item[::-1]])
