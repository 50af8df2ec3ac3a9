import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spkrec._numerics.pooling import frame_blocks, pooled_moments, sample_frames, utterance_averages
from tests.numerics.helpers import LENGTHS, utterances


@given(LENGTHS, st.sampled_from([0, 1e4]))
def test_pooled_statistics(lengths, mean):
    items = utterances(lengths, mean)
    stacked = np.concatenate(items).astype(float)
    np.testing.assert_allclose(pooled_moments(items), [stacked.mean(0), stacked.var(0)], atol=1e-4)
    np.testing.assert_allclose(
        pooled_moments(items, full=True)[1], np.cov(stacked.T, bias=True), atol=1e-5
    )
    averages = utterance_averages(frame_blocks(items, 100), items)
    np.testing.assert_allclose(averages, [item.mean(0, dtype=float) for item in items], atol=1e-9)


@given(LENGTHS, st.integers(1, 2000))
def test_a_sample_knows_where_its_frames_are_from(lengths, most):
    items = [np.column_stack([np.full(n, i), np.arange(n)]) for i, n in enumerate(lengths)]
    sample, source = sample_frames(items, most, 0)
    assert len(np.unique(sample, axis=0)) == min(most, sum(lengths))
    np.testing.assert_array_equal(sample[:, 0], source)
