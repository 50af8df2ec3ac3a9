import numpy as np

from spkrec.channel import TelephoneChannel
from tests.channel.helpers import spectrum


def test_telephone_band(rng):
    levels = spectrum(TelephoneChannel().transform([(rng.normal(0, 0.1, 160000), 16000)])[0])
    assert np.ptp(levels[8:66]) < 2
    assert max(*levels[2:4], *levels[72:]) < levels[20] - 25
