import numpy as np
import pytest

from spkrec.audio import _amrwb
from spkrec.channel import AMRWBCodec
from spkrec.channel._amrwb import lost_frames
from tests.channel.helpers import snr


def test_amrwb_is_the_real_codec(clip):
    pcm = (clip.samples * 32768).astype(np.int16)
    sizes = [{len(packet) for packet in _amrwb.encode(pcm, mode, False)} for mode in range(9)]
    assert sizes == [{size} for size in (18, 24, 33, 37, 41, 47, 51, 59, 61)]
    low, high, lossy = (
        snr(clip.samples, codec.transform([clip])[0].samples)
        for codec in (AMRWBCodec(6.6), AMRWBCodec(23.85), AMRWBCodec(23.85, 0.3))
    )
    assert high > max(low, lossy)
    pause = [(np.append(clip.samples, np.zeros(16000)), 16000)]
    assert not np.array_equal(
        *(AMRWBCodec(dtx=dtx).transform(pause)[0].samples for dtx in (True, False))
    )


@pytest.mark.parametrize(("burst", "run"), [(None, 1 / 0.8), (4, 4)])
def test_frame_loss(burst, run, rng):
    lost = lost_frames(100_000, 0.2, burst, rng)
    assert lost.mean() == pytest.approx(0.2, abs=0.01)
    assert lost.sum() / np.count_nonzero(np.diff(lost.astype(int)) == 1) == pytest.approx(
        run, rel=0.05
    )


def test_amrwb_errors(clip, monkeypatch):
    with pytest.raises(ValueError, match=r"6\.6, 8\.85.*23\.85"):
        AMRWBCodec(12650).fit([clip])
    monkeypatch.setattr(_amrwb, "encoder", lambda: _amrwb._open("absent", "E_IF"))
    with pytest.raises(ImportError, match="apt-get install libvo-amrwbenc0 libopencore-amrwb0"):
        AMRWBCodec().transform([clip])
