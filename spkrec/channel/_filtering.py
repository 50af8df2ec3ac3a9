"""Filtering that keeps a recording's length and timing."""

import numpy as np


def convolve(samples: np.ndarray, response: np.ndarray, delay: int) -> np.ndarray:
    """Filter, and take out the `delay` of the response's main peak."""
    from scipy.signal import oaconvolve  # slow to import

    return oaconvolve(samples, response.astype(np.float32))[delay : delay + len(samples)]


def shape_spectrum(samples: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Apply amplitude gains, given evenly from 0 Hz to the Nyquist frequency, with zero phase."""
    response = np.fft.fftshift(np.fft.irfft(gains))
    return convolve(samples, response * np.hanning(len(response) + 1)[:-1], len(response) // 2)
