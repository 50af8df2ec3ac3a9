"""Mel-frequency cepstral coefficients."""

from functools import lru_cache

import numpy as np
import python_speech_features
from scipy.fft import dct

from spkrec._base.parameters import check_between, check_count
from spkrec.features._extractor import Analysis, Extractor, check_band, check_filters
from spkrec.features._framing import Bands, Framing, band_energies

# What python_speech_features puts in place of zero energy.
_ZERO_ENERGY = np.finfo(np.float64).eps


@lru_cache(maxsize=32)
def _mel_bands(n_filters: int, n_fft: int, rate: int, fmin: float, fmax: float) -> Bands:
    """The mel filters, and a last band that sums the spectrum."""
    filters = python_speech_features.get_filterbanks(n_filters, n_fft, rate, fmin, fmax)
    check_filters(filters)
    return Bands(np.vstack([filters, np.ones(filters.shape[1])]) / n_fft, n_fft)


@lru_cache(maxsize=32)
def _cepstral_basis(n_filters: int, n_cepstra: int, lifter: float, log_energy: bool) -> np.ndarray:
    """The DCT and the lifter as one matrix, which also hands the log energy through."""
    basis = np.zeros((n_filters + 1, n_cepstra + log_energy), dtype=np.float32)
    cosines = dct(np.eye(n_filters), norm="ortho")[:, :n_cepstra]
    basis[:n_filters, :n_cepstra] = python_speech_features.lifter(cosines, lifter)
    basis[n_filters:, n_cepstra:] = 1
    return basis


class MFCCExtractor(Extractor):
    """Mel-frequency cepstral coefficients of Hamming frames.

    The defaults give the 63 columns of Fedila and Amrouche: c0 to c19 and log energy, with
    deltas and accelerations. Each recording becomes a float32 array of shape
    (n_frames, (n_cepstra + log_energy) * (deltas + 1)). For the same settings, the values equal
    those of python_speech_features on every complete frame.

    Parameters
    ----------
    n_cepstra : int, default=20
        Counting c0.
    n_filters : int, default=26
        Mel bands; at least `n_cepstra`.
    fmin : float, default=0
        The lower band edge in Hz.
    fmax : float, default=None
        The upper band edge in Hz; by default the Nyquist frequency. As in Kaldi, a negative
        value counts down from there.
    log_energy : bool, default=True
        Add a column with the log of the frame's summed power spectrum.
    lifter : float, default=22
        The sinusoidal lifter's length; 0 turns it off.
    n_fft : int, default=None
        By default the least power of two that covers a frame.
    preemphasis : float, default=0.97
    sample_rate : int, default=None
        The rate that recordings are resampled to, and that bare arrays have. By default `fit`
        takes the recordings' common rate, capped at 16 kHz.
    frame_length : float, default=0.025
        In seconds.
    frame_step : float, default=0.01
        In seconds.
    deltas : {0, 1, 2}, default=2
        1 adds deltas, and 2 adds accelerations too.
    n_jobs : int, default=None
    verbose : int, default=0

    Attributes
    ----------
    sample_rate_ : int

    References
    ----------
    M. Fedila and A. Amrouche, "SVM-RFE based feature selection for network speaker
    recognition task".

    Examples
    --------
    >>> from spkrec import MFCCExtractor
    >>> from spkrec.datasets import make_speakers
    >>> voices = make_speakers(2, 1, duration=1.0)
    >>> [frames.shape for frames in MFCCExtractor().fit_transform(voices.data)]
    [(98, 63), (98, 63)]
    """

    def __init__(
        self,
        n_cepstra: int = 20,
        *,
        n_filters: int = 26,
        fmin: float = 0,
        fmax: float | None = None,
        log_energy: bool = True,
        lifter: float = 22,
        n_fft: int | None = None,
        preemphasis: float = 0.97,
        sample_rate: int | None = None,
        frame_length: float = 0.025,
        frame_step: float = 0.01,
        deltas: int = 2,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_cepstra = n_cepstra
        self.n_filters = n_filters
        self.fmin = fmin
        self.fmax = fmax
        self.log_energy = log_energy
        self.lifter = lifter
        self.n_fft = n_fft
        self.preemphasis = preemphasis
        self.sample_rate = sample_rate
        self.frame_length = frame_length
        self.frame_step = frame_step
        self.deltas = deltas
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _analysis(self, framing: Framing) -> Analysis:
        n_fft = framing.n_fft if self.n_fft is None else self.n_fft
        check_count("n_fft, which must cover a frame,", n_fft, framing.length)
        check_count("n_cepstra", self.n_cepstra)
        check_count("n_filters, which bounds n_cepstra,", self.n_filters, self.n_cepstra)
        check_between("lifter", self.lifter, inclusive=True)
        fmax = check_band(self.fmin, self.fmax, framing.sample_rate)
        bands = _mel_bands(self.n_filters, n_fft, framing.sample_rate, self.fmin, fmax)
        basis = _cepstral_basis(self.n_filters, self.n_cepstra, self.lifter, bool(self.log_energy))

        def analyse(samples: np.ndarray) -> np.ndarray:
            energies = band_energies(samples, framing, bands, self.preemphasis)
            energies[energies == 0] = _ZERO_ENERGY
            return np.log(energies, out=energies) @ basis

        return analyse

    def _static_names(self) -> list[str]:
        return [f"c{i}" for i in range(self.n_cepstra)] + ["log_energy"] * bool(self.log_energy)
