"""From impostor scores to an accept threshold, and which impostor trials to run."""

import warnings
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from scipy.special import ndtri

T = TypeVar("T")

N_FOLDS = 3
FEWEST_VOICES = 5
_LEAST_TAIL, _MOST_TAIL = 10, 100
_EXCERPT_SECONDS = 4


def upper_quantile(scores: np.ndarray, rate: float, n_pairs: int) -> float:
    """The score that a new impostor trial exceeds with probability `rate`.

    A new score beats the i-th highest of n with probability i / (n + 1), whatever their
    distribution. But the trials of one pair of voices are much alike. Where the pairs are too few
    to resolve the rate, an exponential tail is fitted to the highest tenth of the scores; its
    predictive quantile errs on the strict side.
    """
    ordered = np.sort(scores, axis=None)[::-1].astype(np.float64)
    rank = rate * (len(ordered) + 1)
    threshold = np.interp(rank, np.arange(1, len(ordered) + 1), ordered)
    k = min(max(len(ordered) // 10, _LEAST_TAIL), len(ordered) // 2, _MOST_TAIL)
    if rate * n_pairs < 1 and rank < k:
        total_excess = np.sum(ordered[:k] - ordered[k])
        threshold = max(threshold, ordered[k] + total_excess * (((k + 1) / rank) ** (1 / k) - 1))
    return float(np.nextafter(threshold, np.inf))


def strictest_threshold(trials: dict[str, dict[str, Any]], rate: float) -> float:
    """Each kind of trial proposes a threshold for the false accept rate; keep the highest."""
    impostors = [kind for name, kind in trials.items() if name != "own"]
    proposals = [upper_quantile(kind["scores"], rate, kind["n_pairs"]) for kind in impostors]
    if "own" in trials:
        # Too few are enrolled to show how strangers on the users' own microphones score. Take
        # them to scatter by a fifth of the way from the background up to the true speakers.
        centre = trials["held_out"]["scores"].mean()
        proposals.append(
            float(centre - ndtri(rate) * (trials["own"]["scores"].mean() - centre) / 5)
        )
    return max(proposals)


def warn_of_shared_voice(scores: np.ndarray, is_own: np.ndarray, speakers: np.ndarray) -> None:
    """Point out a lone pair of labels that seem to be one voice. They raise the threshold."""
    own = scores[is_own]
    rows, columns = np.nonzero(
        ~is_own & (scores >= np.maximum(own, np.median(own))[:, None] - 1e-6)
    )
    owners = is_own.argmax(axis=1)[rows]
    if len({frozenset(pair) for pair in zip(owners, columns, strict=True)}) == 1:
        warnings.warn(
            f"A recording of {speakers[owners[0]].item()!r} sounds at least as much like "
            f"{speakers[columns[0]].item()!r}, which makes the threshold stricter for everyone. "
            "If it is mislabelled, or the two are one person, remove one and enrol them again.",
            stacklevel=2,
        )


def is_enough(n_voices: int, n_recordings: float, n_models: float, rate: float) -> bool:
    """Whether trials resolve `rate`. Those of one pair of voices count for little more than one."""
    return (
        n_voices >= FEWEST_VOICES
        and n_recordings * n_models >= 1 / rate
        and n_voices * n_models >= 0.2 / rate
    )


def evenly(items: Sequence[T], most: float) -> list[T]:
    """At most `most` items, spread over the sequence."""
    if len(items) <= most:
        return list(items)
    return [items[i] for i in np.linspace(0, len(items) - 1, int(most)).round().astype(int)]


def excerpt(item: np.ndarray) -> np.ndarray:
    """A copy of a few seconds of a long utterance: short tests scatter more, so set the bar."""
    step = getattr(item, "frame_step", None)
    spare = 0 if step is None else max(len(item) - round(_EXCERPT_SECONDS / step), 0)
    return np.array(item[spare // 2 : len(item) - (spare + 1) // 2])
