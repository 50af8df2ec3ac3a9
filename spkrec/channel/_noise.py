"""Additive noise."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from spkrec._base.items import Audio
from spkrec._base.parameters import check_option
from spkrec._base.types import Recording, Seed
from spkrec._base.validation import as_items, is_recording
from spkrec.channel._channel import Channel, Effect, check_range, read_setting

# Power falls as frequency to this exponent, from the lowest audible frequency up.
_COLOURS = {"white": 0, "pink": 1, "brown": 2}
_LOWEST_FREQUENCY = 20


def _coloured_noise(length: int, rate: int, exponent: int, rng: np.random.Generator) -> np.ndarray:
    if exponent == 0:
        return rng.standard_normal(length, dtype=np.float32)
    frequencies = fft.rfftfreq(2 * fft.next_fast_len(length // 2 + 1, real=True), 1 / rate)
    spectrum = rng.standard_normal(2 * len(frequencies), dtype=np.float32).view(np.complex64)
    spectrum *= np.maximum(frequencies, _LOWEST_FREQUENCY, dtype=np.float32) ** (-exponent / 2)
    return fft.irfft(spectrum)[:length]


class AddNoise(Channel):
    """Add noise at a stated signal-to-noise ratio, taken over the whole recording.

    Each recording becomes an `Audio` of the same rate and length.

    Parameters
    ----------
    snr : float or (low, high), default=10
        In dB. From a pair, each recording draws its own.
    noise : {"white", "pink", "brown"} or sequence of recordings, default="white"
        Of your own recordings, one is drawn and looped from a random point.
    sample_rate : int, default=None
        The rate to resample to, and that bare arrays have.
    random_state : int or RandomState, default=0
    n_jobs : int, default=None
    verbose : int, default=0

    Examples
    --------
    >>> from spkrec.channel import AddNoise
    >>> from spkrec.datasets import make_speakers
    >>> (clean,) = make_speakers(1, 1).data
    >>> (noisy,) = AddNoise(snr=20, noise="pink").transform([clean])
    >>> round(float(clean.samples.std() / (noisy.samples - clean.samples).std()))
    10
    """

    def __init__(
        self,
        snr: float | tuple[float, float] = 10,
        noise: Recording | Sequence[Recording] = "white",
        *,
        sample_rate: int | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.snr = snr
        self.noise = noise
        self.sample_rate = sample_rate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _effect(self) -> Effect:
        snr_range = check_range("snr", self.snr)
        recordings: list = []
        if isinstance(self.noise, str):
            check_option("noise, unless it is a list of recordings,", self.noise, list(_COLOURS))
        else:
            recordings = [self.noise] if is_recording(self.noise) else as_items(self.noise)
        read: dict[tuple[int, int], np.ndarray] = {}

        def draw_noise(length: int, rate: int, rng: np.random.Generator) -> np.ndarray:
            if not recordings:
                return _coloured_noise(length, rate, _COLOURS[str(self.noise)], rng)
            index = int(rng.integers(len(recordings)))
            if (index, rate) not in read:
                read[index, rate] = read_setting("noise", recordings[index], rate, self.sample_rate)
            source = read[index, rate]
            start = rng.choice(np.flatnonzero(source))  # so that the excerpt is never all silence
            return source.take(np.arange(start, start + length), mode="wrap")

        def add(audio: Audio, rng: np.random.Generator) -> np.ndarray:
            noise = draw_noise(len(audio.samples), audio.sample_rate, rng)
            wanted_power = audio.samples.var() * 10 ** (-rng.uniform(*snr_range) / 10)
            return audio.samples + noise * np.float32(np.sqrt(wanted_power / np.mean(noise**2)))

        return add
