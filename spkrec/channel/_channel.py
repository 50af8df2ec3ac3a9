"""What the channels share."""

import zlib
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.items import Audio, audio_like, is_degraded, source_of
from spkrec._base.labels import check_labels
from spkrec._base.parameters import check_between, draw_seed
from spkrec._base.transformers import RaggedTransformer
from spkrec._base.types import Recording, Utterances
from spkrec._base.validation import check_recordings
from spkrec.audio._batch import map_recordings, read_recording, reader_for
from spkrec.features._speech import listen, require_speech

type Effect = Callable[[Audio, np.random.Generator], np.ndarray]


def through_pcm(samples: np.ndarray, codec: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Run a 16-bit codec. Samples beyond full scale are scaled to fit, and back, not clipped."""
    scale = min(32768, 32767 / float(np.abs(samples).max()))
    return codec(np.rint(samples * scale).astype(np.int16)).astype(np.float32) / scale


def check_range(
    name: str, value: float | Sequence[float], low: float = -np.inf
) -> tuple[float, float]:
    """The ends of a setting that is a number, or a pair to draw from."""
    ends: Sequence = np.asarray(value).tolist() if np.shape(value) == (2,) else (value, value)
    for end in ends:
        check_between(f"{name}, or each end of its range,", end, low)
    return min(ends), max(ends)


class Channel(RaggedTransformer):
    """Degrades each recording by itself. A subclass supplies the effect."""

    sample_rate: int | None
    n_jobs: int | None
    verbose: int
    _fixed_rate: int | None = None

    def _effect(self) -> Effect:
        """Check the settings, and return the function from audio to its new samples."""
        raise NotImplementedError

    def fit(self, X: Utterances, y: ArrayLike | None = None) -> Self:
        """Check the settings and X, a sequence of recordings. There is nothing to learn."""
        self._effect()
        check_recordings(X)
        return self

    def transform_enrolment(
        self, X: Utterances, y: ArrayLike, *, in_fit: bool = False
    ) -> list | np.ndarray:
        """Transform recordings that are to be enrolled. Each speaker's must hold speech."""
        audio = map_recordings(reader_for(self), X, self.n_jobs)
        sounds = [None if is_degraded(item) else listen(item) for item in audio]
        require_speech(audio, sounds, check_labels(y, len(audio)), in_fit=in_fit)
        return self.transform(audio)

    def _transform(self, X: Utterances) -> list[Audio]:
        effect, seed = self._effect(), draw_seed(getattr(self, "random_state", 0))

        def degrade(item: Recording) -> Audio:
            audio = read_recording(item, self._fixed_rate or self.sample_rate, self.sample_rate)
            if len(audio.samples) == 0:
                raise ValueError("it has no samples. Remove it.")
            # Seeded by content: each recording gets its own draw, whatever batch it is in.
            rng = np.random.default_rng([seed, zlib.crc32(audio.samples.data)])
            samples = np.ascontiguousarray(effect(audio, rng), dtype=np.float32)
            return audio_like(item, samples, audio.sample_rate, degraded=True)

        return map_recordings(degrade, X, self.n_jobs, self.verbose, type(self).__name__)


def read_setting(name: str, recording: Recording, rate: int, bare_rate: int | None) -> np.ndarray:
    try:
        samples = read_recording(recording, rate, bare_rate).samples
        if len(samples) == 0:
            raise ValueError("it has no samples.")
    except ValueError as error:
        raise ValueError(f"cannot use the {name} {source_of(recording) or ''}: {error}") from error
    return samples
