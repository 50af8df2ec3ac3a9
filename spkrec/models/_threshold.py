"""From the scores of trials to an accept threshold."""

from typing import Any

import numpy as np
from scipy.special import ndtri

# The "scores" of each kind of trial, and the "n_pairs" of a model and a voice behind them. The
# kinds are "held_out" impostors, the "enrolled" against each other and against their "own" model,
# and "newcomers", who were enrolled after the front end was fitted, against each other.
TrialScores = dict[str, dict[str, Any]]

FEWEST_VOICES = 5
_LEAST_TAIL, _MOST_TAIL = 10, 100
_MOST_SHRINKAGE = 4  # measured: up to 1.6 for sound refits, and over 14 for collapsed ones
# By the number enrolled; chosen on speakers whose recording conditions the background lacks.
_SHARE_TOWARDS_OWN = {1: 0.4, 2: 0.35, 3: 0.3, 4: 0.25}


def upper_quantile(scores: np.ndarray, rate: float, n_pairs: float) -> float:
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


def is_enough(n_trials: float, n_pairs: float, rate: float) -> bool:
    """Whether trials resolve `rate`. Those of one pair of voices count for little more than one."""
    return n_trials >= 1 / rate and n_pairs >= 0.2 / rate


def _impostor_kinds(trials: TrialScores) -> TrialScores:
    return {name: kind for name, kind in trials.items() if name not in ("own", "newcomers")}


def keeps_scale(refitted: TrialScores, trials: TrialScores) -> bool:
    """Whether a refitted model scores like the whole one, so that its threshold carries over.

    An LDA, for one, collapses once it is left with fewer vectors than dimensions.
    """
    theirs, own = (
        max(kind["scores"].std() for kind in _impostor_kinds(source).values())
        for source in (refitted, trials)
    )
    return bool(theirs * _MOST_SHRINKAGE >= own)


def strictest_threshold(
    trials: TrialScores, rate: float, n_speakers: int, *, extrapolate: bool = True
) -> float:
    """Each kind of impostor trial proposes a threshold for the rate; keep the highest."""
    proposals = {
        name: upper_quantile(kind["scores"], rate, kind["n_pairs"] if extrapolate else np.inf)
        for name, kind in _impostor_kinds(trials).items()
    }
    if "own" in trials and n_speakers < FEWEST_VOICES:
        background, own = trials["held_out"], trials["own"]["scores"]
        if "enrolled" in trials:
            # A tail that is fitted to a handful of scores can reach past every true speaker.
            reach = (proposals["held_out"] - background["scores"].mean()) / 2
            most = trials["enrolled"]["scores"].max() + max(reach, 0)
            proposals["enrolled"] = min(proposals["enrolled"], float(np.nextafter(most, np.inf)))
        proposals["held_out"] += _same_room_margin(background, own, rate, n_speakers)
    return max(proposals.values())


def _same_room_margin(
    background: dict[str, Any], own: np.ndarray, rate: float, n_speakers: int
) -> float:
    """How much higher than the background a stranger on the users' own microphone may score.

    Too few are enrolled to show it. So the background's 99th percentile is moved a part of the
    way up to the speakers' own scores, and other percentiles in proportion. The lowest own score
    counts, so that the margin locks nobody out.
    """
    top = upper_quantile(background["scores"], 0.01, background["n_pairs"])
    # A single recording has no own score; this is a usual distance to one.
    way = own.min() - top if len(own) else 2 * (top - background["scores"].mean())
    share = _SHARE_TOWARDS_OWN[n_speakers] * max(ndtri(rate) / ndtri(0.01), 0)
    return float(share * max(way, 0))
