"""Reverberation."""

import numpy as np

from spkrec._base.items import Audio
from spkrec._base.types import Recording, Seed
from spkrec.channel._channel import Channel, Effect, check_range, read_setting
from spkrec.channel._filtering import convolve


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
        impulse_response: Recording | None = None,
        *,
        direct_ratio: float | tuple[float, float] = 5,
        sample_rate: int | None = None,
        random_state: Seed = 0,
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
                    given[rate] = read_setting(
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
