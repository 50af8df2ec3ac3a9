import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spkrec import CMVN, MFCCExtractor


@given(st.integers(2, 300), st.integers(2, 400), st.booleans())
def test_sliding_equals_a_naive_loop(n_frames, width, variance):
    x = np.random.default_rng(n_frames).normal(1000, 3, (n_frames, 3)).astype(np.float32)
    expected = []
    for t in range(n_frames):
        start = max(min(t - width // 2, n_frames - width), 0)
        window = x[start : start + width].astype(float)
        expected.append((x[t] - window.mean(axis=0)) / (window.std(axis=0) if variance else 1))
    (result,) = CMVN(window=width / 100, variance=variance).transform([x])
    np.testing.assert_allclose(result, expected, atol=1e-3)


@pytest.mark.parametrize("window", [None, 0.5])
def test_constant_columns_become_zero_and_long_input_is_right(window, rng):
    x = np.column_stack([np.full(10000, 0.1), rng.normal(1e4, 1, 10000)])
    (result,) = CMVN(window=window).transform([x])
    assert not result[:, 0].any()
    assert np.corrcoef(result[:, 1], x[:, 1])[0, 1] > 0.98
    assert result[:, 1].std() == pytest.approx(1, abs=0.01)


def test_the_window_is_in_seconds(clip):
    frames = MFCCExtractor(frame_step=0.02).transform([clip])
    own = CMVN(window=0.5, frame_step=0.02).transform([np.array(frames[0])])
    np.testing.assert_array_equal(CMVN(window=0.5).transform(frames), own)


def test_column_zero_is_the_gain(clip):
    frames = MFCCExtractor(log_energy=False).transform([clip, (clip.samples / 8, 16000)])
    loud, quiet = CMVN(variance=False, columns=[0]).transform(frames)
    np.testing.assert_allclose(loud, quiet, atol=1e-3)
    np.testing.assert_array_equal(loud[:, 1:], frames[0][:, 1:])
    with pytest.raises(ValueError, match="indices below 60"):
        CMVN(columns=[60]).transform(frames)


@pytest.mark.parametrize("columns", [None, [1]])
def test_without_a_copy_the_result_is_the_same(columns, rng):
    x = rng.normal(3, 2, (50, 3)).astype(np.float32)
    (expected,), locked = CMVN(columns=columns).transform([x]), x.copy()
    locked.flags.writeable = False
    result, from_locked = CMVN(columns=columns, copy=False).transform([x, locked])
    assert np.shares_memory(result, x)
    np.testing.assert_array_equal([result, from_locked], [expected, expected])
