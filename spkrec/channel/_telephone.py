"""Speech through a narrowband telephone line."""

import io

import numpy as np
import soundfile

from spkrec._base.items import Audio
from spkrec._base.parameters import check_option
from spkrec.channel._channel import Channel, Effect, through_pcm
from spkrec.channel._filtering import shape_spectrum

_RATE = 8000
_BAND = (300, 3400)
_SUBTYPES = {"ulaw": "ULAW", "alaw": "ALAW", "gsm": "GSM610"}


class TelephoneChannel(Channel):
    """A telephone line: 8 kHz, a band from 300 to 3400 Hz, and a speech codec.

    Each recording becomes an `Audio` at 8 kHz, of the same duration.

    Parameters
    ----------
    codec : {"ulaw", "alaw", "gsm"}, default="ulaw"
        G.711 with either companding law, or GSM 06.10 full rate.
    sample_rate : int, default=None
        The rate of bare arrays.
    n_jobs : int, default=None
    verbose : int, default=0

    References
    ----------
    ITU-T Recommendation G.711, "Pulse code modulation (PCM) of voice frequencies", 1988.

    Examples
    --------
    >>> from spkrec.channel import TelephoneChannel
    >>> from spkrec.datasets import make_speakers
    >>> TelephoneChannel("gsm").transform(make_speakers(1, 1).data)[0].samples.shape
    (24000,)
    """

    _fixed_rate = _RATE

    def __init__(
        self,
        codec: str = "ulaw",
        *,
        sample_rate: int | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.codec = codec
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _effect(self) -> Effect:
        check_option("codec", self.codec, list(_SUBTYPES))
        frequencies = np.linspace(0, _RATE / 2, 257)
        gains = 1.0 * ((frequencies >= _BAND[0]) & (frequencies <= _BAND[1]))

        def transmit(audio: Audio, rng: np.random.Generator) -> np.ndarray:
            return through_pcm(shape_spectrum(audio.samples, gains), self._round_trip)

        return transmit

    def _round_trip(self, pcm: np.ndarray) -> np.ndarray:
        line = io.BytesIO()
        soundfile.write(line, pcm, _RATE, _SUBTYPES[self.codec], format="WAV")
        line.seek(0)
        return soundfile.read(line, len(pcm), dtype="int16")[0]
