import pytest
from scipy.signal import correlate

from spkrec import load_audio
from spkrec.audio import _amrwb
from spkrec.channel import AddNoise, AMRWBCodec, RandomEqualizer, Reverberate, TelephoneChannel
from tests.channel.helpers import snr


@pytest.mark.parametrize(
    "channel",
    [
        *(AMRWBCodec(rate) for rate in _amrwb.BITRATES),
        AMRWBCodec(dtx=True, frame_loss=0.1, burst_length=3),
        *(TelephoneChannel(codec) for codec in ("ulaw", "alaw", "gsm")),
        AddNoise((5, 15), "brown"),
        Reverberate(direct_ratio=10),
        RandomEqualizer(bandwidth=0.7),
    ],
    ids=repr,
)
def test_output_is_aligned_with_the_input(channel, clip):
    loud = (clip.samples[:20002] * 30, 16000)
    (degraded,) = channel.fit_transform([loud])
    clean = load_audio(loud, sample_rate=degraded.sample_rate).samples
    assert len(degraded.samples) == len(clean)
    assert abs(correlate(degraded.samples, clean).argmax() - (len(clean) - 1)) <= 1
    assert 0.3 < degraded.samples.std() / clean.std() < 3
    assert snr(clean, degraded.samples) < 45
