import numpy as np
import pytest

from spkrec.channel import Reverberate


def test_rooms():
    impulse = [(np.eye(1, 16000)[0], 16000)]
    response = Reverberate(0.5, direct_ratio=3).transform(impulse)[0].samples
    assert 10 * np.log10(response[0] ** 2 / np.sum(response[1:] ** 2)) == pytest.approx(3, abs=0.01)
    assert 20 * np.log10(response[1:801].std() / response[4001:4801].std()) == pytest.approx(
        30, abs=1.5
    )
    given = (
        Reverberate(impulse_response=(np.array([0, 0, 1, 0, 0.5]), 16000))
        .transform(impulse)[0]
        .samples
    )
    np.testing.assert_allclose(given[:4] / given[0], [1, 0, 0.5, 0], atol=1e-5)
