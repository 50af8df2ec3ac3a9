"""Linear-prediction cepstral coefficients."""

import numpy as np

from spkrec._base.parameters import check_count
from spkrec.features._extractor import Analysis, Extractor
from spkrec.features._framing import Framing, windowed_blocks

# White noise 60 dB down keeps the filter stable where float32 rounding would not, as on a sine.
_NOISE_FLOOR = 1e-6
_BLOCK_FRAMES = 4096


def levinson_durbin(autocorrelation: np.ndarray) -> np.ndarray:
    """Predictors a[k], with x[t] ~ sum(a[k] * x[t - 1 - k]), for all frames at once.

    Frames are columns: (order + 1, n_frames) in, (order, n_frames) out.
    """
    r = autocorrelation
    predictor = np.zeros_like(r[1:])
    error = r[0] * (1 + _NOISE_FLOOR) + np.finfo(r.dtype).tiny
    for i in range(len(predictor)):
        reflection = (r[i + 1] - np.einsum("kn,kn->n", predictor[:i], r[i:0:-1])) / error
        reflection.clip(-1 + _NOISE_FLOOR, 1 - _NOISE_FLOOR, out=reflection)
        predictor[:i] -= reflection * predictor[:i][::-1]
        predictor[i] = reflection
        error *= 1 - reflection**2
    return predictor


def lpc_to_cepstrum(predictor: np.ndarray, n_cepstra: int) -> np.ndarray:
    """c1 onwards of the all-pole filter, also past its order. Frames are columns."""
    order = len(predictor)
    scaled = np.empty((n_cepstra, predictor.shape[1]), dtype=predictor.dtype)  # n * c[n]
    for n in range(n_cepstra):
        terms = min(n, order)
        np.einsum("kn,kn->n", predictor[:terms], scaled[n - terms : n][::-1], out=scaled[n])
        if n < order:
            scaled[n] += (n + 1) * predictor[n]
    return scaled / np.arange(1, n_cepstra + 1, dtype=predictor.dtype)[:, None]


class LPCCExtractor(Extractor):
    """Cepstra of a linear predictor, by the autocorrelation method on Hamming frames.

    The defaults give the 36 columns of Mazibuko and Mashao: c1 to c18 of an order-12 predictor,
    and their deltas. Each recording becomes a float32 array of shape
    (n_frames, n_cepstra * (deltas + 1)). There is no c0, so the gain has no effect.

    Parameters
    ----------
    n_cepstra : int, default=18
        May exceed `order`.
    order : int, default=12
        The predictor's order. 12 suits 8 kHz; about 20 suits 16 kHz.
    preemphasis : float, default=0.97
    sample_rate : int, default=None
        The rate to resample to, and that bare arrays have. By default the recordings' common
        rate, capped at 16 kHz.
    frame_length : float, default=0.025
        In seconds.
    frame_step : float, default=0.01
        In seconds.
    deltas : {0, 1, 2}, default=1
    n_jobs : int, default=None
    verbose : int, default=0

    Attributes
    ----------
    sample_rate_ : int

    References
    ----------
    T. Mazibuko and D. J. Mashao, "Feature extraction and dimensionality reduction in SVM
    speaker recognition".

    Examples
    --------
    >>> from spkrec import LPCCExtractor
    >>> from spkrec.datasets import make_speakers
    >>> LPCCExtractor(sample_rate=8000).transform(make_speakers(1, 1, duration=1.0).data)[0].shape
    (98, 36)
    """

    def __init__(
        self,
        n_cepstra: int = 18,
        *,
        order: int = 12,
        preemphasis: float = 0.97,
        sample_rate: int | None = None,
        frame_length: float = 0.025,
        frame_step: float = 0.01,
        deltas: int = 1,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_cepstra = n_cepstra
        self.order = order
        self.preemphasis = preemphasis
        self.sample_rate = sample_rate
        self.frame_length = frame_length
        self.frame_step = frame_step
        self.deltas = deltas
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _analysis(self, framing: Framing) -> Analysis:
        check_count("n_cepstra", self.n_cepstra)
        check_count("order", self.order)
        check_count("frame_length in samples, to exceed order,", framing.length, self.order + 1)
        length, lags = framing.length, self.order + 1

        def autocorrelate(samples: np.ndarray) -> np.ndarray:
            result = np.empty((framing.count(samples), lags), dtype=np.float32)
            for rows, block in windowed_blocks(samples, framing, length + lags, self.preemphasis):
                strides = (*block.strides, block.itemsize)
                shifted = np.ndarray((len(block), lags, length), block.dtype, block, 0, strides)
                np.vecdot(shifted, block[:, None, :length], out=result[rows])
            return result

        return autocorrelate

    def _finish(self, analysed: list[np.ndarray]) -> list[np.ndarray]:
        autocorrelation = np.concatenate(analysed)
        cepstra = np.empty((len(autocorrelation), self.n_cepstra), dtype=np.float32)
        for start in range(0, len(cepstra), _BLOCK_FRAMES):
            rows = slice(start, start + _BLOCK_FRAMES)
            predictor = levinson_durbin(autocorrelation[rows].T.astype(np.float64, order="C"))
            cepstra[rows] = lpc_to_cepstrum(predictor, self.n_cepstra).T
        return np.split(cepstra, np.cumsum([len(item) for item in analysed[:-1]], dtype=int))

    def _static_names(self) -> list[str]:
        return [f"c{i + 1}" for i in range(self.n_cepstra)]
