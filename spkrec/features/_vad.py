"""Voice activity detection by frame energy."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import maximum_filter1d

from spkrec._base.items import Audio, Frames, audio_like, frames_like, log_energy_of
from spkrec._base.parameters import check_between
from spkrec._base.transformers import RaggedTransformer
from spkrec._base.types import Recording, Utterances
from spkrec._base.validation import as_items, blame, check_frames, is_recording
from spkrec.audio._batch import map_recordings, read_recording
from spkrec.features._framing import Framing, frame_log_energy

DECIBEL = np.log(10) / 10  # in units of log energy
_CLICK_SECONDS = 0.1


def active_frames(
    log_energy: np.ndarray, frame_step: float, dynamic_range: float, hangover: float = 0
) -> np.ndarray:
    """A mask of the frames near the speech level and above the noise floor; never empty."""
    ordered = np.sort(log_energy)
    level = ordered[-1 - min(round(_CLICK_SECONDS / frame_step), len(ordered) // 10)]
    noise = ordered[len(ordered) // 20]
    above_noise = min(noise + 3 * DECIBEL, level - 10 * DECIBEL)
    active = log_energy >= max(level - dynamic_range * DECIBEL, above_noise)
    if reach := round(hangover / frame_step):
        active = maximum_filter1d(active, 2 * reach + 1)
        active &= log_energy >= level - 2 * dynamic_range * DECIBEL
    return active


def _rows(values: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """A view where only the ends are cut, which is usual with a hangover and saves a copy."""
    span = slice(keep.argmax(), len(keep) - keep[::-1].argmax())
    return values[span] if keep[span].all() else values.compress(keep, axis=0)


class EnergyVAD(RaggedTransformer):
    """Keep the frames with speech in them, judged by their energy.

    A frame stays if it is within `dynamic_range` of the utterance's speech level, and clear of
    its noise floor. The speech level is that of the loudest frame once the loudest 0.1 s is set
    aside, so a click does not count. The gain has no effect, and some frames always stay.

    Before an extractor, it cuts the pauses out of the audio. Anywhere after one, it selects the
    same rows of each (n_frames, n_features) matrix, because frames remember their energy.

    Parameters
    ----------
    dynamic_range : float, default=30
        In dB.
    hangover : float, default=0.0
        Also keep the frames within this many seconds of speech, unless they lie twice
        `dynamic_range` below it. Short pauses and weak sounds then stay, and long pauses go.
    energy_column : int, default=None
        For your own matrices: the column with the natural log of the frame energy.
    sample_rate : int, default=None
        For recordings: the rate to resample to, and that bare arrays have.
    frame_length : float, default=0.025
        For recordings, in seconds.
    frame_step : float, default=0.01
        For recordings and your own matrices, in seconds.

    References
    ----------
    T. Kinnunen and H. Li, "An overview of text-independent speaker recognition: from features
    to supervectors", Speech Communication, 2010.

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec import EnergyVAD
    >>> frames = np.array([[0.0, 1], [-20, 2], [-1, 3]])
    >>> EnergyVAD(energy_column=0).transform([frames])[0][:, 1]
    array([1., 3.], dtype=float32)
    """

    def __init__(
        self,
        dynamic_range: float = 30,
        *,
        hangover: float = 0.0,
        energy_column: int | None = None,
        sample_rate: int | None = None,
        frame_length: float = 0.025,
        frame_step: float = 0.01,
    ) -> None:
        self.dynamic_range = dynamic_range
        self.hangover = hangover
        self.energy_column = energy_column
        self.sample_rate = sample_rate
        self.frame_length = frame_length
        self.frame_step = frame_step

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Check X, a sequence of recordings or of frame matrices. There is nothing to learn."""
        self.__dict__.pop("n_features_in_", None)
        if not self._holds_recordings(X):
            check_frames(self, X, reset=True)
        return self

    def _holds_recordings(self, X: Utterances) -> bool:
        check_between("dynamic_range", self.dynamic_range)
        check_between("frame_step", self.frame_step)
        check_between("hangover", self.hangover, 0, 60, inclusive=True)
        first = as_items(X)[0]
        if is_recording(first):
            return True
        if isinstance(first, Frames) or self.energy_column is not None:
            return False
        return self.sample_rate is not None or (np.ndim(first) == 1 and getattr(X, "ndim", 1) == 1)

    def _transform(self, X: Utterances) -> list:
        if self._holds_recordings(X):
            return map_recordings(self._cut_audio, X)
        selected = []
        for index, item in enumerate(check_frames(self, X, reset=False)):
            with blame(item, index):
                step = getattr(item, "frame_step", None) or self.frame_step
                keep = self._keep(self._log_energy(item), step)
            selected.append(frames_like(item, _rows(np.asarray(item), keep), keep))
        return selected

    def _keep(self, log_energy: np.ndarray, frame_step: float) -> np.ndarray:
        return active_frames(log_energy, frame_step, self.dynamic_range, self.hangover)

    def _log_energy(self, frames: np.ndarray) -> np.ndarray:
        if self.energy_column is not None:
            if self.energy_column not in range(-frames.shape[1], frames.shape[1]):
                raise ValueError(f"energy_column must be one of its {frames.shape[1]} columns.")
            return frames[:, self.energy_column]
        log_energy = log_energy_of(frames)
        if log_energy is None:
            raise ValueError(
                "this matrix does not come from a spkrec extractor, so its frames' energy is "
                "unknown. Name the column that holds the log energy with energy_column=. "
                "If it is a bare array of samples, set sample_rate=."
            )
        return log_energy

    def _cut_audio(self, item: Recording) -> Audio:
        samples, rate = read_recording(item, self.sample_rate, self.sample_rate)
        framing = Framing.from_seconds(self.frame_length, self.frame_step, rate)
        log_energy = frame_log_energy(samples, framing)
        covered = np.zeros(len(samples), dtype=bool)
        framing.view(covered)[self._keep(log_energy, self.frame_step)] = True
        return audio_like(item, samples[covered], rate)
