"""Speech through the AMR-WB codec and a lossy network."""

import numpy as np

from spkrec._base.items import Audio
from spkrec._base.parameters import check_between, check_option
from spkrec._base.types import Seed
from spkrec.audio import _amrwb
from spkrec.channel._channel import Channel, Effect, through_pcm

_DELAY_SAMPLES = 95


def lost_frames(
    count: int, rate: float, burst: float | None, rng: np.random.Generator
) -> np.ndarray:
    """A mask with the share `rate` set: independently, or in runs of mean length `burst`."""
    draws = rng.random(count)
    lost = draws < rate
    if burst is not None and rate < 1:  # Gilbert's two-state chain
        chance_after = {True: 1 - 1 / burst, False: rate / (1 - rate) / burst}
        for i in range(1, count):
            lost[i] = draws[i] < chance_after[bool(lost[i - 1])]
    return lost


class AMRWBCodec(Channel):
    """Encode and decode with AMR-WB (ITU-T G.722.2), the codec of wideband mobile calls.

    Each recording becomes an `Audio` at 16 kHz, of the same duration and with the codec's delay
    removed. The codec is that of the system libraries vo-amrwbenc and opencore-amrwb:
    ``apt-get install libvo-amrwbenc0 libopencore-amrwb0``.

    Parameters
    ----------
    bitrate : float, default=12.65
        In kbit/s: 6.60, 8.85, 12.65, 14.25, 15.85, 18.25, 19.85, 23.05 or 23.85.
    frame_loss : float, default=0.0
        The share of 20 ms frames that are lost, and which the decoder conceals.
    dtx : bool, default=False
        Discontinuous transmission: pauses are sent as comfort noise.
    burst_length : float, default=None
        The mean number of frames lost in a row. By default losses are independent.
    sample_rate : int, default=None
        The rate of bare arrays.
    random_state : int or RandomState, default=0
    n_jobs : int, default=None
    verbose : int, default=0

    References
    ----------
    ITU-T Recommendation G.722.2, "Wideband coding of speech at around 16 kbit/s using Adaptive
    Multi-Rate Wideband (AMR-WB)", 2003.

    Examples
    --------
    >>> from spkrec.channel import AMRWBCodec
    >>> from spkrec.datasets import make_speakers
    >>> AMRWBCodec(6.60, frame_loss=0.05).transform(make_speakers(1, 1).data)[0].duration
    3.0
    """

    _fixed_rate = _amrwb.SAMPLE_RATE

    def __init__(
        self,
        bitrate: float = 12.65,
        frame_loss: float = 0.0,
        dtx: bool = False,
        *,
        burst_length: float | None = None,
        sample_rate: int | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.bitrate = bitrate
        self.frame_loss = frame_loss
        self.dtx = dtx
        self.burst_length = burst_length
        self.sample_rate = sample_rate
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _effect(self) -> Effect:
        check_option("bitrate, in kbit/s,", self.bitrate, _amrwb.BITRATES)
        check_between("frame_loss", self.frame_loss, 0, 1, inclusive=True)
        if self.burst_length is not None and self.frame_loss < 1:
            shortest = max(1, self.frame_loss / (1 - self.frame_loss))
            check_between("burst_length", self.burst_length, shortest, inclusive=True)
        _amrwb.encoder()
        _amrwb.decoder()
        return self._call

    def _call(self, audio: Audio, rng: np.random.Generator) -> np.ndarray:
        def round_trip(pcm: np.ndarray) -> np.ndarray:
            padding = _DELAY_SAMPLES + -(len(pcm) + _DELAY_SAMPLES) % _amrwb.FRAME_SAMPLES
            mode = _amrwb.BITRATES.index(self.bitrate)
            packets = _amrwb.encode(np.pad(pcm, (0, padding)), mode, self.dtx)
            lost = lost_frames(len(packets), self.frame_loss, self.burst_length, rng)
            for i in np.flatnonzero(lost):
                packets[i] = _amrwb.LOST_PACKET
            return _amrwb.decode(packets)[_DELAY_SAMPLES : _DELAY_SAMPLES + len(pcm)]

        return through_pcm(audio.samples, round_trip)
