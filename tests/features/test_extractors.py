import kaldi_native_fbank as knf
import numpy as np
import pytest
import python_speech_features as psf
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_toeplitz

from spkrec import FilterbankExtractor, LPCCExtractor, MFCCExtractor, load_audio
from spkrec.features._lpcc import levinson_durbin

EXTRACTORS = [MFCCExtractor, LPCCExtractor, FilterbankExtractor]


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


def test_names():
    names = MFCCExtractor().get_feature_names_out()
    assert names[[0, 19, 20, 21, 62]].tolist() == [
        "c0",
        "c19",
        "log_energy",
        "d_c0",
        "dd_log_energy",
    ]
    assert LPCCExtractor().get_feature_names_out()[[0, 35]].tolist() == ["c1", "d_c18"]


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


@pytest.mark.parametrize(("rate", "n_filters"), [(16000, 80), (8000, 23), (11025, 40)])
def test_filterbank_equals_kaldi(clip, rate, n_filters):
    samples = load_audio(clip, sample_rate=rate).samples + np.float32(0.01)
    options = knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, "hamming"
    options.frame_opts.samp_freq, options.mel_opts.num_bins = rate, n_filters
    kaldi = knf.OnlineFbank(options)
    kaldi.accept_waveform(rate, samples * 32768)
    expected = [kaldi.get_frame(i) for i in range(kaldi.num_frames_ready)]
    (ours,) = FilterbankExtractor(n_filters, sample_rate=rate).transform([samples])
    np.testing.assert_allclose(ours, expected, atol=1e-3)


@pytest.mark.parametrize("extractor", EXTRACTORS)
class TestEveryExtractor:
    def test_frame_counts(self, extractor, rng):
        extract = extractor(sample_rate=16000, deltas=2).transform
        long, short = extract([rng.normal(size=10160), rng.normal(size=400)])
        assert (len(long), len(short)) == (62, 1)
        assert np.isfinite(short).all()
        for length in (0, 399):
            with pytest.raises(ValueError, match=r"X\[1\].*at least 400"):
                extract([rng.normal(size=400), rng.normal(size=length)])

    def test_hard_signals_stay_finite(self, extractor, clip):
        sine = np.sin(np.arange(8000) * 0.2)
        gap = np.concatenate([clip.samples, np.zeros(4000), clip.samples])
        signals = [
            sine,
            np.sign(sine),
            gap,
            clip.samples + 0.9,
            clip.samples * 2.0**31,
            gap * 1e-20,
        ]
        assert all(np.isfinite(x).all() for x in extractor(sample_rate=16000).transform(signals))

    @given(st.integers(0, 140))
    def test_a_frame_depends_on_its_own_samples(self, extractor, clip, skipped):
        whole, part = extractor(sample_rate=16000, deltas=0).transform(
            [clip.samples, clip.samples[160 * skipped :]]
        )
        np.testing.assert_allclose(part[1:], whole[skipped + 1 :], atol=1e-3)


@pytest.mark.parametrize(
    ("extractor", "message"),
    [
        (MFCCExtractor(n_filters=200), "bands are empty"),
        (FilterbankExtractor(300), "bands are empty"),
        (MFCCExtractor(fmax=9000), "Nyquist"),
        (MFCCExtractor(n_fft=256), "cover a frame"),
        (MFCCExtractor(frame_length=25), "in seconds"),
        (LPCCExtractor(deltas=3), "deltas"),
        (LPCCExtractor(order=400), "exceed order"),
    ],
    ids=repr,
)
def test_bad_settings(extractor, message, clip):
    with pytest.raises(ValueError, match=message):
        extractor.fit([clip])
