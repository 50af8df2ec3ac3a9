import numpy as np
import python_speech_features as psf
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_toeplitz

from spkrec import LPCCExtractor, load_audio
from spkrec.features._lpcc import levinson_durbin


def test_lpcc_equals_the_cepstrum_of_the_all_pole_filter(clip):
    samples = load_audio(clip, sample_rate=8000).samples
    (ours,) = LPCCExtractor(sample_rate=8000, deltas=0).transform([samples])
    emphasised = psf.sigproc.preemphasis(samples.astype(float), 0.97)
    for index in range(0, len(ours), 7):
        frame = emphasised[80 * index : 80 * index + 200] * np.hamming(200)
        r = np.correlate(frame, frame, "full")[199:212]
        spectrum = np.fft.rfft(np.append(1, -solve_toeplitz(r[:-1], r[1:])), 16384)
        np.testing.assert_allclose(
            ours[index], np.fft.irfft(-2 * np.log(abs(spectrum)))[1:19], atol=5e-3
        )


@given(st.floats(0.001, 3.1), st.integers(2, 30))
def test_the_predictor_of_a_sine_is_stable(frequency, order):
    frame = np.float32(np.sin(frequency * np.arange(400)) * np.hamming(400))
    r = np.correlate(frame, frame, "full")[399 : 400 + order].astype(float)
    assert abs(np.roots(np.append(1, -levinson_durbin(r[:, None])))).max() < 1
