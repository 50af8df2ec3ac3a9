import numpy as np
from scipy.signal import welch


def snr(clean, degraded):
    return 10 * np.log10(np.var(clean) / np.var(degraded - clean))


def spectrum(audio):
    return 10 * np.log10(welch(audio.samples, nperseg=audio.sample_rate // 50)[1])  # 50 Hz bins
