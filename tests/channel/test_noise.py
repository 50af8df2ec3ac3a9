import numpy as np
import pytest
import soundfile

from spkrec.channel import AddNoise
from tests.channel.helpers import snr, spectrum


@pytest.mark.parametrize(("noise", "fall"), [("white", 0), ("pink", 10), ("brown", 20)])
def test_noise_level_and_colour(clip, noise, fall):
    (noisy,) = AddNoise(7, noise).transform([clip])
    assert snr(clip.samples, noisy.samples) == pytest.approx(7, abs=0.3)
    levels = spectrum(noisy._replace(samples=noisy.samples - clip.samples))
    assert levels[10:15].mean() - levels[100:150].mean() == pytest.approx(fall, abs=1)


def test_own_noise_and_seeds(clip, voices):
    soundfile.write("hum.wav", np.sin(2 * np.pi * 1000 * np.arange(800) / 8000) / 2, 8000)
    (noisy,) = AddNoise(0, ["hum.wav"]).transform([clip])
    assert spectrum(noisy._replace(samples=noisy.samples - clip.samples)).argmax() == 20
    draws = [
        AddNoise(random_state=seed).transform([x])[0].samples - x.samples
        for seed in (0, 1)
        for x in voices.data[:2]
    ]
    assert abs(np.corrcoef(draws) - np.eye(4)).max() < 0.05
    with pytest.raises(ValueError, match=r"noise.*silent"):
        AddNoise(noise=[(np.zeros(99), 8000)]).transform([clip])
