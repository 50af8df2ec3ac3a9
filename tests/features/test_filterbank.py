import kaldi_native_fbank as knf
import numpy as np
import pytest

from spkrec import FilterbankExtractor, load_audio


@pytest.mark.parametrize(("rate", "n_filters"), [(16000, 80), (8000, 23), (11025, 40)])
@pytest.mark.parametrize("window", ["hamming", "povey"])
def test_filterbank_equals_kaldi(clip, rate, n_filters, window):
    samples = load_audio(clip, sample_rate=rate).samples + np.float32(0.01)
    options = knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, window
    options.frame_opts.samp_freq, options.mel_opts.num_bins = rate, n_filters
    kaldi = knf.OnlineFbank(options)
    kaldi.accept_waveform(rate, samples * 32768)
    expected = [kaldi.get_frame(i) for i in range(kaldi.num_frames_ready)]
    (ours,) = FilterbankExtractor(n_filters, fmax=0, window=window, sample_rate=rate).transform(
        [samples]
    )
    np.testing.assert_allclose(ours, expected, atol=2e-3)
