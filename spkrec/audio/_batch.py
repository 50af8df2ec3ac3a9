"""Reading the recordings of X, for the estimators that take them."""

import warnings
from collections.abc import Callable
from functools import cache

from spkrec._base.composition import bare_sample_rate
from spkrec._base.items import Audio, Degraded, audio_like, is_copy
from spkrec._base.parallel import parallel_map
from spkrec._base.types import Model, Recording, Utterances
from spkrec._base.validation import (
    as_items,
    blame,
    check_recordings,
    describe,
    holds_vectors,
    is_pair,
    is_recording,
)
from spkrec.audio._limits import check_sample_rate
from spkrec.audio._load import load, open_source

HIGHEST_DEFAULT_RATE = 16_000
_RECORDINGS_PER_TASK = 8


def read_recording(
    item: Recording, sample_rate: int | None, bare_rate: int | None, *, band: float = 0
) -> Audio:
    """A recording that has sound in it; warns if it does not reach up to `band` Hz."""
    audio, native_rate, silent = load(item, sample_rate, bare_rate)
    if silent:
        raise ValueError("the recording is silent: all its samples are equal. Remove it.")
    if native_rate < 2 * band:
        warnings.warn(
            f"Audio at {native_rate} Hz was resampled to {audio.sample_rate} Hz, so its upper "
            f"band is empty and scores suffer. For such audio, fit with sample_rate={native_rate}.",
            stacklevel=2,
        )
    return audio_like(item, *audio)


def common_rate(X: Utterances) -> int:
    """The rate that the recordings share, once each is capped at 16 kHz."""
    first_with_rate: dict[int, str] = {}
    for index, item in enumerate(check_recordings(X)):
        source = item.recording if isinstance(item, Degraded) else item
        with blame(item, index), open_source(source, None) as decoding:
            rate = min(check_sample_rate(decoding.sample_rate), HIGHEST_DEFAULT_RATE)
        first_with_rate.setdefault(rate, describe(item, index))
    if len(first_with_rate) > 1:
        found = "; ".join(f"{name} has {rate} Hz" for rate, name in first_with_rate.items())
        raise ValueError(
            f"The recordings' sample rates differ: {found}. Choose one with sample_rate=; "
            f"sample_rate={min(first_with_rate)} uses the band that they all have."
        )
    return rate


def map_recordings(
    function: Callable[[Recording], object],
    X: Utterances,
    n_jobs: int | None = None,
    verbose: int = 0,
    label: str = "",
    finish: Callable[[list], list] = list,
) -> list:
    """Apply `function` to each recording, and `finish` to each small batch of its results."""

    def run(task: list[tuple[int, Recording]]) -> list:
        results = []
        for index, item in task:
            with blame(item, index):
                results.append(function(item))
        return finish(results)

    numbered = list(enumerate(check_recordings(X)))
    size = _RECORDINGS_PER_TASK if len(numbered) > 4 * _RECORDINGS_PER_TASK else 1
    tasks = [numbered[start : start + size] for start in range(0, len(numbered), size)]
    return [item for done in parallel_map(run, tasks, n_jobs, verbose, label) for item in done]


def reader_for(model: Model) -> Callable[[Recording], Audio]:
    """Reads recordings at their own rate, and bare arrays at the rate that `model` states."""
    stated_rate = cache(lambda: bare_sample_rate(model))
    return lambda item: read_recording(item, None, None if is_recording(item) else stated_rate())


def _is_unread(item: object) -> bool:
    return is_recording(item) and not is_pair(item) and not isinstance(item, Degraded)


def decoded(model: Model, X: Utterances) -> Utterances:
    """X with its files read, for a caller that goes over it more than once."""
    if holds_vectors(X) or not any(map(_is_unread, as_items(X))):
        return X
    read = reader_for(model)
    return map_recordings(lambda item: item if is_copy(item) else read(item), X)
