import numpy as np

from spkrec.channel import RandomEqualizer
from tests.channel.helpers import spectrum


def test_equalizer(rng):
    white = [(rng.normal(size=160000), 16000)]
    assert 2 < spectrum(RandomEqualizer().transform(white)[0]).std() < 7
    levels = spectrum(RandomEqualizer(0, bandwidth=0.5).transform(white)[0])
    assert np.ptp(levels[2:70]) < 2
    assert levels[120] < levels[40] - 40
