import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from spkrec import CMVN, EnergyVAD, MFCCExtractor, PCAReducer, train_ubm
from spkrec.channel import AddNoise
from spkrec.datasets import load_frames, store_frames


def test_stored_frames_equal_extracted_ones(voices):
    front_end = make_pipeline(MFCCExtractor(), CMVN()).fit(voices.data)
    store_frames(front_end, voices.data, "store")
    expected = EnergyVAD().transform(front_end.transform(voices.data))
    for stored, extracted in zip(
        EnergyVAD().transform(load_frames("store")), expected, strict=True
    ):
        np.testing.assert_array_equal(stored, extracted)
    with pytest.raises(FileExistsError, match="not empty"):
        store_frames(front_end, voices.data, "store")


def test_training_reads_block_by_block(voices):
    frames = store_frames(MFCCExtractor(sample_rate=16000), np.tile(voices.data, 50), "store")
    tracemalloc.start()
    PCAReducer().fit(frames)
    train_ubm(frames, 8, max_iter=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < Path("store/frames.f32").stat().st_size / 10


def test_a_failure_leaves_the_folder_usable(clip):
    with pytest.raises(ValueError, match="sample_rate="):
        store_frames(MFCCExtractor(), [clip], "store")
    with pytest.raises(ValueError, match="must give frames"):
        store_frames(AddNoise(), [clip], "store")
    with pytest.raises(ValueError, match=r"recording 128, X\[2\].*silent"):
        store_frames(MFCCExtractor(sample_rate=16000), [clip] * 130 + [np.zeros(999)], "store")
    assert not list(Path("store").iterdir())
