"""Noise, rooms and microphones."""

from typing import Any

import numpy as np
from scipy import fft

from spkrec._base.items import Audio, source_of
from spkrec._base.validation import as_items, check_between, check_count, check_option, is_recording
from spkrec.audio._batch import read_recording
from spkrec.channel._channel import Channel, Effect, check_range
from spkrec.channel._filtering import convolve, shape_spectrum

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


def _read_setting(name: str, recording: Any, rate: int, bare_rate: int | None) -> np.ndarray:
    try:
        samples = read_recording(recording, rate, bare_rate).samples
        if len(samples) == 0:
            raise ValueError("it has no samples.")
    except ValueError as error:
        raise ValueError(f"cannot use the {name} {source_of(recording) or ''}: {error}") from error
    return samples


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
        noise: Any = "white",
        *,
        sample_rate: int | None = None,
        random_state: Any = 0,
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
        if isinstance(self.noise, str):
            check_option("noise, unless it is a list of recordings,", self.noise, list(_COLOURS))
            recordings = []
        else:
            recordings = [self.noise] if is_recording(self.noise) else as_items(self.noise)
        read: dict[tuple[int, int], np.ndarray] = {}

        def draw_noise(length: int, rate: int, rng: np.random.Generator) -> np.ndarray:
            if not recordings:
                return _coloured_noise(length, rate, _COLOURS[self.noise], rng)
            index = int(rng.integers(len(recordings)))
            if (index, rate) not in read:
                read[index, rate] = _read_setting(
                    "noise", recordings[index], rate, self.sample_rate
                )
            source = read[index, rate]
            start = rng.choice(np.flatnonzero(source))  # so that the excerpt is never all silence
            return source.take(np.arange(start, start + length), mode="wrap")

        def add(audio: Audio, rng: np.random.Generator) -> np.ndarray:
            noise = draw_noise(len(audio.samples), audio.sample_rate, rng)
            wanted_power = audio.samples.var() * 10 ** (-rng.uniform(*snr_range) / 10)
            return audio.samples + noise * np.float32(np.sqrt(wanted_power / np.mean(noise**2)))

        return add


class Reverberate(Channel):
    """Play each recording in a room, with a synthetic impulse response or a given one.

    Each recording becomes an `Audio` of the same rate, length and power. The direct sound is
    not delayed.

    Parameters
    ----------
    rt60 : float or (low, high), default=0.4
        The time in seconds in which the synthetic room's echo falls by 60 dB. From a pair, each
        recording draws its own.
    impulse_response : recording, default=None
        Use this one, whose highest peak is taken for the direct sound.
    direct_ratio : float or (low, high), default=5
        The synthetic room's ratio of direct to reverberant energy, in dB.
    sample_rate : int, default=None
        The rate to resample to, and that bare arrays have.
    random_state : int or RandomState, default=0
    n_jobs : int, default=None
    verbose : int, default=0

    References
    ----------
    J. A. Moorer, "About this reverberation business", Computer Music Journal, 1979.

    Examples
    --------
    >>> from spkrec.channel import Reverberate
    >>> from spkrec.datasets import make_speakers
    >>> Reverberate(rt60=(0.2, 0.8)).transform(make_speakers(1, 1).data)[0].duration
    3.0
    """

    def __init__(
        self,
        rt60: float | tuple[float, float] = 0.4,
        impulse_response: Any = None,
        *,
        direct_ratio: float | tuple[float, float] = 5,
        sample_rate: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.rt60 = rt60
        self.impulse_response = impulse_response
        self.direct_ratio = direct_ratio
        self.sample_rate = sample_rate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _effect(self) -> Effect:
        rt60_range = check_range("rt60", self.rt60, low=0)
        ratio_range = check_range("direct_ratio", self.direct_ratio)
        given: dict[int, np.ndarray] = {}

        def draw_response(rate: int, rng: np.random.Generator) -> tuple[np.ndarray, int]:
            if self.impulse_response is not None:
                if rate not in given:
                    given[rate] = _read_setting(
                        "impulse_response", self.impulse_response, rate, self.sample_rate or rate
                    )
                return given[rate], int(np.abs(given[rate]).argmax())
            length = max(round(rng.uniform(*rt60_range) * rate), 1)
            echo = rng.standard_normal(length) * 10 ** np.linspace(0, -3, length)
            echo *= 10 ** (-rng.uniform(*ratio_range) / 20) / np.linalg.norm(echo)
            return np.append(1, echo), 0

        def reverberate(audio: Audio, rng: np.random.Generator) -> np.ndarray:
            wet = convolve(audio.samples, *draw_response(audio.sample_rate, rng))
            return wet * (audio.samples.std() / wet.std())

        return reverberate


class RandomEqualizer(Channel):
    """Give each recording another microphone: a random frequency response and band limits.

    Each recording becomes an `Audio` of the same rate and length.

    Parameters
    ----------
    spread : float, default=5
        The standard deviation of the gains, in dB.
    n_bands : int, default=30
        Independent gains, evenly spaced in mel.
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
        n_bands: int = 30,
        bandwidth: float | tuple[float, float] = 1.0,
        low_cut: float | tuple[float, float] = 0,
        sample_rate: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.spread = spread
        self.n_bands = n_bands
        self.bandwidth = bandwidth
        self.low_cut = low_cut
        self.sample_rate = sample_rate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _effect(self) -> Effect:
        check_between("spread", self.spread, inclusive=True)
        check_count("n_bands", self.n_bands)
        bandwidth_range = check_range("bandwidth", self.bandwidth, low=0)
        check_between("bandwidth", bandwidth_range[1], 0, 1, inclusive=True)
        low_cut_range = check_range("low_cut", self.low_cut)

        def equalise(audio: Audio, rng: np.random.Generator) -> np.ndarray:
            share = np.linspace(0, 1, 1 + fft.next_fast_len(audio.sample_rate // 32))
            frequencies = share * audio.sample_rate / 2
            mel = np.log1p(frequencies / 700)
            knots = np.linspace(0, mel[-1], self.n_bands)
            gains = 10 ** (np.interp(mel, knots, rng.normal(0, self.spread, self.n_bands)) / 20)
            if (edge := rng.uniform(*bandwidth_range)) < 1:
                gains /= np.sqrt(1 + (share / edge) ** 40)
            gains /= np.sqrt(1 + (rng.uniform(*low_cut_range) / (frequencies + 1)) ** 4)
            return shape_spectrum(audio.samples, gains)

        return equalise
