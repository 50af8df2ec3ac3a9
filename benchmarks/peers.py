"""What a competent user would write with other libraries."""

import kaldi_native_fbank as knf
import librosa
import numpy as np
import python_speech_features as psf
from sklearn.mixture import GaussianMixture
from sklearn.svm import SVC


def sizes(rate, step=0.01):
    length = round(0.025 * rate)
    return length, round(step * rate), 1 << (length - 1).bit_length()


def with_deltas(columns, order):
    """Savitzky-Golay deltas of (n_features, n_frames), as (n_frames, n_columns)."""
    deltas = [
        librosa.feature.delta(columns, width=5, order=n, mode="nearest")
        for n in range(1, order + 1)
    ]
    return np.vstack([columns, *deltas]).T


def librosa_mel(samples, rate, n_filters, step=0.01):
    length, hop, n_fft = sizes(rate, step)
    power = librosa.feature.melspectrogram(
        y=samples,
        sr=rate,
        n_fft=n_fft,
        win_length=length,
        hop_length=hop,
        n_mels=n_filters,
        window="hamming",
        center=False,
    )
    return librosa.power_to_db(power, top_db=None)


def librosa_mfcc(samples, rate, n_cepstra=21, n_filters=26, step=0.01):
    return with_deltas(
        librosa.feature.mfcc(S=librosa_mel(samples, rate, n_filters, step), n_mfcc=n_cepstra), 2
    )


def kaldi(samples, rate, n_filters, n_cepstra=None):
    options = knf.FbankOptions() if n_cepstra is None else knf.MfccOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, "hamming"
    options.frame_opts.samp_freq, options.mel_opts.num_bins = rate, n_filters
    if n_cepstra is not None:
        options.num_ceps = n_cepstra
    online = (knf.OnlineFbank if n_cepstra is None else knf.OnlineMfcc)(options)
    online.accept_waveform(rate, samples)
    return np.array([online.get_frame(i) for i in range(online.num_frames_ready)])


def mfcc_peers(recordings, n_cepstra=21, n_filters=26):
    def from_psf(x, rate):
        return psf.mfcc(
            x, rate, numcep=n_cepstra, nfilt=n_filters, nfft=sizes(rate)[2], winfunc=np.hamming
        )

    return {
        "librosa": lambda: [librosa_mfcc(*audio, n_cepstra, n_filters) for audio in recordings],
        "kaldi-native-fbank": lambda: [
            with_deltas(kaldi(*audio, n_filters, n_cepstra).T, 2) for audio in recordings
        ],
        "python_speech_features": lambda: [
            with_deltas(from_psf(*audio).T, 2) for audio in recordings
        ],
    }


def filterbank_peers(recordings, n_filters=80):
    return {
        "librosa": lambda: [librosa_mel(*audio, n_filters).T for audio in recordings],
        "kaldi-native-fbank": lambda: [kaldi(*audio, n_filters) for audio in recordings],
        "python_speech_features": lambda: [
            psf.logfbank(x, rate, nfilt=n_filters, nfft=sizes(rate)[2]) for x, rate in recordings
        ],
    }


def librosa_lpc(samples, rate):
    """The predictors alone: the peer is spared the cepstra and deltas."""
    length, hop, _ = sizes(rate)
    frames = librosa.util.frame(samples, frame_length=length, hop_length=hop, axis=0)
    return librosa.lpc(frames * np.hamming(length).astype(np.float32), order=12)


def stacked(frames, rows=None):
    return np.concatenate([item for i, item in enumerate(frames) if rows is None or rows[i]])


def utterance_means(values, frames):
    lengths = np.array([len(item) for item in frames])
    return np.add.reduceat(values, lengths.cumsum() - lengths, axis=-1) / lengths


def fit_gmms(frames, y, n_components=16, covariance_type="diag"):
    def fit(own):
        gmm = GaussianMixture(
            n_components, covariance_type=covariance_type, random_state=0, reg_covar=1e-3
        )
        try:
            return gmm.fit(own)
        except ValueError:  # in float32 its variances can turn negative
            return gmm.fit(own.astype(float))

    return [fit(stacked([frames[i] for i in np.flatnonzero(y == s)])) for s in np.unique(y)]


def score_gmms(gmms, frames):
    everything = stacked(frames)
    return np.array([utterance_means(gmm.score_samples(everything), frames) for gmm in gmms]).T


def fit_svcs(frames, y, speakers, impostor_frames, gamma, C=1):
    def fit(own):
        is_own = np.arange(len(own) + len(impostor_frames)) < len(own)
        svc = SVC(C=C, gamma=gamma, class_weight="balanced", cache_size=1000)
        return svc.fit(np.vstack([own, impostor_frames]), is_own)

    return [fit(stacked(frames, y == speaker)) for speaker in speakers]


def score_svcs(svcs, frames):
    everything = stacked(frames)
    return np.array([utterance_means(svc.decision_function(everything), frames) for svc in svcs]).T
