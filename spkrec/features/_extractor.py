"""What the extractors share: the sample rate, framing, deltas and column names."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.items import Audio, Sound, is_copy, is_degraded, make_frames
from spkrec._base.labels import check_labels
from spkrec._base.parameters import check_between, check_option
from spkrec._base.transformers import RaggedTransformer, ragged_if_so
from spkrec._base.types import Recording, Utterances
from spkrec._base.validation import check_recordings
from spkrec.audio._batch import common_rate, map_recordings, read_recording
from spkrec.audio._limits import check_sample_rate
from spkrec.features._framing import Framing, frame_log_energy
from spkrec.features._speech import is_accept_or_reject, listen, require_speech, warn_if_narrow

type Analysis = Callable[[np.ndarray], np.ndarray]
type _Parts = tuple[np.ndarray, np.ndarray, Sound | None]


def delta(columns: np.ndarray) -> np.ndarray:
    """The regression slope over two frames either side, with the edge frames repeated."""
    first, last = columns[:1], columns[-1:]
    padded = np.concatenate([first, first, columns, last, last])
    slope = padded[4:] - padded[:-4]
    slope += slope
    slope += padded[3:-1]
    slope -= padded[1:-3]
    slope *= np.float32(0.1)
    return slope


def with_deltas(columns: np.ndarray, order: int) -> np.ndarray:
    parts = [columns]
    for _ in range(order):
        parts.append(delta(parts[-1]))
    return np.concatenate(parts, axis=1)


def _without_offset(samples: np.ndarray, log_energy: np.ndarray) -> np.ndarray:
    """A DC offset fills the pauses and the lowest band. A slight one is left, as others do."""
    offset = samples[::7].mean()
    return samples - samples.mean() if offset**2 > 0.01 * np.exp(log_energy).mean() else samples


def check_band(fmin: float, fmax: float | None, sample_rate: int) -> float:
    """The upper band edge in Hz."""
    nyquist = sample_rate / 2
    fmax = nyquist + (fmax or 0) if fmax is None or fmax <= 0 else fmax
    check_between(
        f"fmax, at most the Nyquist frequency of {nyquist:g} Hz,", fmax, 0, nyquist, inclusive=True
    )
    check_between("fmin, below fmax,", fmin, 0, fmax, inclusive=True)
    return fmax


def check_filters(filters: np.ndarray) -> None:
    empty = np.count_nonzero(~(filters.sum(axis=1) > 0))
    if empty:
        raise ValueError(
            f"{empty} of {len(filters)} mel bands are empty, being narrower than the FFT "
            "resolves. Lower n_filters, widen the band from fmin to fmax, or raise frame_length."
        )


class Extractor(RaggedTransformer):
    """Recordings to frames. A subclass supplies the analysis and names its columns."""

    sample_rate: int | None
    frame_length: float
    frame_step: float
    deltas: int
    preemphasis: float
    n_jobs: int | None
    verbose: int
    sample_rate_: int
    two_class_: bool

    def _analysis(self, framing: Framing) -> Analysis:
        """Check the settings, and return the function from samples to a row per frame."""
        raise NotImplementedError

    def _finish(self, analysed: list[np.ndarray]) -> list[np.ndarray]:
        """Work that is cheaper on several utterances at once."""
        return analysed

    def _static_names(self) -> list[str]:
        raise NotImplementedError

    def _top_frequency(self, sample_rate: int) -> float:
        return check_band(0, getattr(self, "fmax", None), sample_rate)

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Fix the sample rate, from the recordings' headers unless `sample_rate` is set.

        Parameters
        ----------
        X : sequence of n_utterances recordings
        y : array of shape (n_utterances,), default=None
            With labels, `fit_transform` refuses a speaker whose recordings hold no speech.
        """
        check_recordings(X)
        rate = common_rate(X) if self.sample_rate is None else self.sample_rate
        framing = self._framing(rate)
        self._analysis(framing)
        self.sample_rate_ = framing.sample_rate
        self.two_class_ = is_accept_or_reject(y)
        return self

    def _framing(self, rate: int) -> Framing:
        check_option("deltas", self.deltas, (0, 1, 2))
        check_between("preemphasis", self.preemphasis, 0, 1, inclusive=True)
        return Framing.from_seconds(self.frame_length, self.frame_step, check_sample_rate(rate))

    def _transform(self, X: Utterances) -> list[np.ndarray]:
        return self._extract(X, listens=getattr(self, "two_class_", False))

    def transform_enrolment(
        self, X: Utterances, y: ArrayLike, *, in_fit: bool = False
    ) -> list | np.ndarray:
        """Transform recordings that are to be enrolled. Each speaker's must hold speech."""
        frames, items = self._extract(X, listens=True), check_recordings(X)
        # A channel has checked its input, and may be meant to drown it.
        sounds = [None if is_degraded(x) else f.sound for x, f in zip(items, frames, strict=True)]
        require_speech(items, sounds, check_labels(y, len(items)), in_fit=in_fit)
        return ragged_if_so(frames)

    def _extract(self, X: Utterances, *, listens: bool) -> list:
        rate = getattr(self, "sample_rate_", None) or self.sample_rate or common_rate(X)
        framing = self._framing(rate)
        analyse, band = self._analysis(framing), self._top_frequency(rate)

        def start(item: Recording) -> _Parts:
            samples = read_recording(item, rate, self.sample_rate, band=band).samples
            energy, sound = frame_log_energy(samples, framing), getattr(item, "sound", None)
            if listens and sound is None and not is_copy(item):
                sound = listen(Audio(samples, rate))
            return analyse(_without_offset(samples, energy)), energy, sound

        def finish(started: list[_Parts]) -> list[_Parts]:
            statics = self._finish([analysed for analysed, _, _ in started])
            pairs = zip(statics, started, strict=True)
            return [(with_deltas(static, self.deltas), *parts[1:]) for static, parts in pairs]

        # Put together here, because a Dask worker would send back a plain array.
        done = map_recordings(start, X, self.n_jobs, self.verbose, type(self).__name__, finish)
        if band > 5000:  # a lower rate would cost the rest their upper band, so it takes most
            sounds = [sound for _, _, sound in done]
            warn_if_narrow(check_recordings(X), sounds, "fit with sample_rate=8000", 0.5)
        return [make_frames(x, energy, framing.step_seconds, sound) for x, energy, sound in done]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """The static columns' names, then the same after ``d_`` and ``dd_``."""
        prefixes = ("", "d_", "dd_")[: self.deltas + 1]
        return np.array([p + name for p in prefixes for name in self._static_names()], dtype=object)
