"""Kaldi's log mel filterbank."""

from functools import lru_cache

import numpy as np

from spkrec._base.parameters import check_count, check_option
from spkrec.features._extractor import Analysis, Extractor, check_band, check_filters
from spkrec.features._framing import WINDOWS, Bands, Framing, band_energies

_INT16_SCALE = 32768
_ENERGY_FLOOR = np.finfo(np.float32).eps


@lru_cache(maxsize=32)
def _kaldi_bands(n_filters: int, n_fft: int, rate: int, fmin: float, fmax: float) -> Bands:
    """Triangles on the mel axis, where python_speech_features snaps theirs to FFT bins."""
    edges = np.linspace(np.log1p(fmin / 700), np.log1p(fmax / 700), n_filters + 2)
    bins = np.log1p(np.fft.rfftfreq(n_fft, 1 / rate) / 700)
    filters = np.array([np.interp(bins, edges[i : i + 3], [0, 1, 0]) for i in range(n_filters)])
    check_filters(filters * (fmax > fmin))
    return Bands(filters * _INT16_SCALE**2, n_fft)


class FilterbankExtractor(Extractor):
    """Kaldi's log mel filterbank, the input of most pretrained speaker networks.

    Each recording becomes a float32 array of shape (n_frames, n_filters * (deltas + 1)), with
    columns ``mel0``, ``mel1`` and so on. The values are those of Kaldi with no dither, and samples
    on its 16-bit scale: times 32768.

    Parameters
    ----------
    n_filters : int, default=80
    fmin : float, default=20
        The lower band edge in Hz.
    fmax : float, default=None
        The upper band edge in Hz; by default the Nyquist frequency. As in Kaldi, 0 or a
        negative value counts down from there.
    window : {"hamming", "povey"}, default="hamming"
        WeSpeaker uses the first. The second is Kaldi's default, and 3D-Speaker uses it.
    preemphasis : float, default=0.97
    sample_rate : int, default=None
        The rate to resample to, and that bare arrays have. By default the recordings' common
        rate, capped at 16 kHz.
    frame_length : float, default=0.025
        In seconds.
    frame_step : float, default=0.01
        In seconds.
    deltas : {0, 1, 2}, default=0
    n_jobs : int, default=None
    verbose : int, default=0

    Attributes
    ----------
    sample_rate_ : int

    References
    ----------
    D. Povey et al., "The Kaldi speech recognition toolkit", ASRU 2011.

    Examples
    --------
    >>> from spkrec import FilterbankExtractor
    >>> from spkrec.datasets import make_speakers
    >>> FilterbankExtractor().transform(make_speakers(1, 1, duration=1.0).data)[0].shape
    (98, 80)
    """

    def __init__(
        self,
        n_filters: int = 80,
        *,
        fmin: float = 20,
        fmax: float | None = None,
        window: str = "hamming",
        preemphasis: float = 0.97,
        sample_rate: int | None = None,
        frame_length: float = 0.025,
        frame_step: float = 0.01,
        deltas: int = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_filters = n_filters
        self.fmin = fmin
        self.fmax = fmax
        self.window = window
        self.preemphasis = preemphasis
        self.sample_rate = sample_rate
        self.frame_length = frame_length
        self.frame_step = frame_step
        self.deltas = deltas
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _framing(self, rate: int) -> Framing:
        # Kaldi rounds frame sizes down, which matters at rates such as 22,050 Hz.
        length, step = (int(s * rate + 1e-6) or 1 for s in (self.frame_length, self.frame_step))
        return super()._framing(rate)._replace(length=length, step=step)

    def _analysis(self, framing: Framing) -> Analysis:
        check_count("n_filters", self.n_filters)
        check_option("window", self.window, list(WINDOWS))
        fmax = check_band(self.fmin, self.fmax, framing.sample_rate)
        bands = _kaldi_bands(self.n_filters, framing.n_fft, framing.sample_rate, self.fmin, fmax)

        def analyse(samples: np.ndarray) -> np.ndarray:
            energies = band_energies(
                samples, framing, bands, self.preemphasis, per_frame=True, window=self.window
            )
            return np.log(energies.clip(_ENERGY_FLOOR, np.inf, out=energies), out=energies)

        return analyse

    def _static_names(self) -> list[str]:
        return [f"mel{i}" for i in range(self.n_filters)]
