import numpy as np
from scipy.signal import butter, lfilter

from spkrec import Audio
from spkrec.channel import RandomEqualizer
from tests.channel.helpers import spectrum


def test_equalizer(rng):
    white = [(rng.normal(size=160000), 16000)]
    assert 2 < spectrum(RandomEqualizer().transform(white)[0]).std() < 7
    levels = spectrum(RandomEqualizer(0, bandwidth=0.5).transform(white)[0])
    assert np.ptp(levels[2:70]) < 2
    assert levels[120] < levels[40] - 40


def test_low_cut_is_a_second_order_butterworth_high_pass(rng):
    white = rng.normal(size=160000)
    (cut,) = RandomEqualizer(0, low_cut=1000).transform([(white, 16000)])
    expected = lfilter(*butter(2, 1000, "highpass", fs=16000), white)
    assert np.ptp((spectrum(cut) - spectrum(Audio(expected, 16000)))[4:-1]) < 1
