import numpy as np
import pytest
import python_speech_features as psf

from spkrec import MFCCExtractor, load_audio


@pytest.mark.parametrize(
    ("rate", "n_fft", "n_cepstra", "n_filters", "band", "lifter"),
    [
        (16000, 512, 20, 26, (0, None), 22),
        (8000, 256, 13, 24, (300, 3400), 0),
        (22050, 1024, 13, 26, (100, 6400), 22),
        (48000, 2048, 40, 40, (0, 7000), 30),
    ],
)
def test_mfcc_equals_python_speech_features(clip, rate, n_fft, n_cepstra, n_filters, band, lifter):
    samples = np.tile(load_audio(clip, sample_rate=rate).samples, 3)
    samples[rate : rate + rate // 10] = 0
    (ours,) = MFCCExtractor(
        n_cepstra, n_filters=n_filters, fmin=band[0], fmax=band[1], lifter=lifter, sample_rate=rate
    ).transform([samples])
    arguments = (
        samples.astype(float),
        rate,
        0.025,
        0.01,
        n_cepstra,
        n_filters,
        n_fft,
        *band,
        0.97,
        lifter,
    )
    cepstra, with_energy = (psf.mfcc(*arguments, energy, np.hamming) for energy in (False, True))
    static = np.hstack([cepstra, with_energy[:, :1]])[: len(ours)]
    expected = np.hstack([static, psf.delta(static, 2), psf.delta(psf.delta(static, 2), 2)])
    np.testing.assert_allclose(ours, expected, atol=1e-2)
