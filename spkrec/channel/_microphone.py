"""Random microphones."""

import numpy as np
from scipy import fft

from spkrec._base.items import Audio
from spkrec._base.parameters import check_between
from spkrec._base.types import Seed
from spkrec.channel._channel import Channel, Effect, check_range
from spkrec.channel._filtering import shape_spectrum

_N_GAINS = 30


class RandomEqualizer(Channel):
    """Give each recording another microphone: a random frequency response and band limits.

    Each recording becomes an `Audio` of the same rate and length.

    Parameters
    ----------
    spread : float, default=5
        The standard deviation, in dB, of 30 independent gains that are evenly spaced in mel.
    bandwidth : float or (low, high), default=1.0
        The share of the band that a low-pass filter lets through. From a pair, each recording
        draws its own.
    low_cut : float or (low, high), default=0
        The corner of a second-order high-pass filter, in Hz.
    sample_rate : int, default=None
        The rate to resample to, and that bare arrays have.
    random_state : int or RandomState, default=0
    n_jobs : int, default=None
    verbose : int, default=0

    Examples
    --------
    >>> from spkrec.channel import RandomEqualizer
    >>> from spkrec.datasets import make_speakers
    >>> RandomEqualizer(bandwidth=(0.6, 1)).transform(make_speakers(1, 1).data)[0].duration
    3.0
    """

    def __init__(
        self,
        spread: float = 5,
        *,
        bandwidth: float | tuple[float, float] = 1.0,
        low_cut: float | tuple[float, float] = 0,
        sample_rate: int | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.spread = spread
        self.bandwidth = bandwidth
        self.low_cut = low_cut
        self.sample_rate = sample_rate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _effect(self) -> Effect:
        check_between("spread", self.spread, inclusive=True)
        bandwidth_range = check_range("bandwidth", self.bandwidth, low=0)
        check_between("bandwidth", bandwidth_range[1], 0, 1, inclusive=True)
        low_cut_range = check_range("low_cut", self.low_cut)

        def equalise(audio: Audio, rng: np.random.Generator) -> np.ndarray:
            share = np.linspace(0, 1, 1 + fft.next_fast_len(audio.sample_rate // 32))
            frequencies = share * audio.sample_rate / 2
            mel = np.log1p(frequencies / 700)
            knots = np.linspace(0, mel[-1], _N_GAINS)
            gains = 10 ** (np.interp(mel, knots, rng.normal(0, self.spread, _N_GAINS)) / 20)
            if (edge := rng.uniform(*bandwidth_range)) < 1:
                gains /= np.sqrt(1 + (share / edge) ** 40)
            gains /= np.sqrt(1 + (rng.uniform(*low_cut_range) / (frequencies + 1)) ** 4)
            return shape_spectrum(audio.samples, gains)

        return equalise
