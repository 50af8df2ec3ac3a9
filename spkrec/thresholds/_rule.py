"""The one rule from trial scores to thresholds. docs/thresholds.md explains and measures it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spkrec._base.types import Label
from spkrec.thresholds._priors import Prior
from spkrec.thresholds._trials import FEWEST_VOICES, NonTargets, NoThresholdError, Trials

_TAIL_SAMPLES = 6  # the least number of independent scores that a tail is fitted to
_BACKGROUND_PAIRS, _NETWORK_PAIRS = 40, 550  # each prior's weight, in pairs of enrolled speakers
_STRETCH = 1.4  # the tail of non-target scores rises this much faster than their mean
_OUTLYING = 2.75  # standard deviations above the usual best score
_USUAL_GAP = 5  # standard deviations from the non-targets' tail up to the targets
_MOST_SHRINKAGE = 4  # up to 1.6 for sound refits, and over 14 for collapsed ones
# The mismatch of the background's own corpus, of another clean one, and of a noisy room.
_LEAST_MISMATCH, _SOME_MISMATCH, _FULL_MISMATCH = (0.3, 1.2), 1.5, 5
type Pairs = dict[tuple[Label, Label], float]


class Thresholds(NamedTuple):
    """The least scores to accept. Two who are `alike` need more than they gave each other."""

    verify: float
    identify: float
    alike: Pairs
    is_mismatched: bool = False

    def of(self, speakers: np.ndarray, *, open_set: bool) -> np.ndarray:
        thresholds = np.full(len(speakers), self.identify if open_set else self.verify, float)
        for pair, score in self.alike.items():
            np.maximum(thresholds, score, out=thresholds, where=np.isin(speakers, pair))
        return thresholds


def upper_quantile(scores: np.ndarray, rate: float, n_independent: float = np.inf) -> float:
    """The score that a new non-target trial exceeds with probability `rate`.

    A new score beats the i-th highest of n with probability i / (n + 1), whatever their
    distribution. Where too few of them are independent to resolve the rate, an exponential tail
    is fitted to the highest; its predictive quantile errs on the strict side.
    """
    ordered = np.sort(scores[~np.isnan(scores)])[::-1].astype(np.float64)
    if (n := len(ordered)) == 0:
        return -np.inf
    rank = rate * (n + 1)
    threshold = np.interp(rank, np.arange(1, n + 1), ordered)
    k = int(min(max(_TAIL_SAMPLES * n / max(n_independent, 1), np.clip(n / 10, 10, 100)), n / 2))
    if rate * n_independent < 1 and rank < k:
        total_excess = np.sum(ordered[:k] - ordered[k])
        threshold = max(threshold, ordered[k] + total_excess * (((k + 1) / rank) ** (1 / k) - 1))
    return float(np.nextafter(threshold, np.inf))


def _quantile(trials: NonTargets, rate: float, *, open_set: bool, extrapolate: bool) -> float:
    if not open_set:
        return upper_quantile(trials.scores, rate, trials.n_pairs if extrapolate else np.inf)
    # A stranger meets every model, and a held-out recording has met only a share of them.
    rate *= len(trials.values) / max(trials.scores.size, 1)
    if not extrapolate or rate * trials.n_voices >= 1:
        return upper_quantile(trials.best, rate)
    # Half the rate makes up for the highest scores, which `_typical` has capped.
    return upper_quantile(trials.best, rate / 2, trials.n_voices)


def _resolves(trials: NonTargets, rate: float) -> bool:
    has_voices = trials.n_voices >= FEWEST_VOICES
    return has_voices and len(trials.values) >= 1 / rate and trials.n_pairs >= 0.2 / rate


class Neighbour(NamedTuple):
    """The other speaker's model on which one voice scores highest."""

    median: float  # of its recordings' best scores
    pair: tuple[Label, Label]
    top: float


def _closest(trials: NonTargets) -> list[Neighbour]:
    found = []
    for voice in np.unique(trials.voices[~np.isnan(trials.best)]):
        own = trials.take(trials.voices == voice)
        first, second = sorted([voice.item(), own.rivals[own.best.argmax()].item()])
        found.append(Neighbour(np.median(own.best), (first, second), own.best.max()))
    return sorted(found, reverse=True)


def _spread(trials: NonTargets) -> float:
    """The standard deviation, as the median absolute deviation tells it."""
    values = trials.values
    return 1.48 * float(np.median(np.abs(values - np.median(values)))) if len(values) else 0


def _alike(trials: Trials, least_spread: float) -> Pairs:
    """Speakers whose scores against each other are no part of the strangers' distribution."""
    spread = max(least_spread, _spread(trials.held_out), _spread(trials.background))
    pairs: Pairs = {}
    for voices in map(_closest, (trials.enrolled, trials.held_out)):
        for median, pair, top in voices if len(voices) > 2 else ():
            if median > voices[2 * len(voices) // 3].median + _OUTLYING * spread:
                pairs[pair] = max(np.nextafter(top, np.inf), pairs.get(pair, top))
    return pairs


def _typical(trials: NonTargets, alike: Pairs) -> NonTargets:
    """Without the pairs that are alike, and with the next closest capped at the others' highest."""
    trials = trials.take(~np.isin(trials.voices, list(alike)) & ~np.isnan(trials.best))
    if len(voices := _closest(trials)) < 3:
        return trials
    cap = trials.best[~np.isin(trials.voices, voices[0].pair)].max()
    return replace(trials, scores=np.minimum(trials.scores, cap), best=np.minimum(trials.best, cap))


def _margin(trials: Trials, own: NonTargets, mismatch: float) -> float:
    """How much higher than the background a stranger scores who is recorded like the enrolled.

    Target and non-target trials each give an upper bound, and the lower one holds.
    """
    background, bounds = trials.background.values, []
    mean, spread = background.mean(), background.std() + 1e-12
    if own.n_pairs:  # the enrolled show it on each other, less surely the fewer they are
        shift = (np.median(own.values) - mean) / spread
        mismatch = np.clip(shift, mismatch, _FULL_MISMATCH)
        doubt = (1.5 + 0.75 * mismatch) / max(own.n_pairs / 2, 1) ** 0.25
        is_real = np.interp(mismatch, _LEAST_MISMATCH, [0, 1])
        bounds.append(_STRETCH * spread * max(shift + doubt, 0) * is_real)
    left_out, when_enrolled = trials.targets  # a new recording's score lies between the two
    tail = upper_quantile(background, 0.01, trials.background.n_pairs)
    gap = 0.8 * left_out + 0.2 * when_enrolled - tail
    if np.isnan(gap) and not bounds:
        if mismatch >= 0.8 * _FULL_MISMATCH:
            raise NoThresholdError(
                "its one speaker has one recording, which sounds unlike the background. Enrol a "
                "second recording or a second person"
            )
        gap = _USUAL_GAP * spread
    # A shared room inflates target scores, so at full mismatch their bound is the last resort.
    if not np.isnan(gap) and (mismatch < _FULL_MISMATCH or not bounds):
        share = 0.25 + 0.9 * (mismatch / _FULL_MISMATCH) ** 1.5 if mismatch else 0
        bounds.append(max(share * gap, 0.8 * mismatch * spread))
    return float(min(bounds))


def _thresholds(
    trials: Trials, alike: Pairs, rate: float, network: Prior | None, *, is_two_class: bool
) -> Thresholds:
    """The background or the network is a prior, which the enrolled replace as they accumulate."""
    background = trials.background
    seen, own = _typical(trials.enrolled, alike), _typical(trials.held_out, alike)
    # The impostors of a two-class problem are taken to be typical, unless they sound otherwise.
    assumed = 0 if is_two_class else _SOME_MISMATCH / max(own.n_pairs / 2, 1) ** 0.25
    mismatch = assumed if np.isnan(trials.mismatch) else min(trials.mismatch, _FULL_MISMATCH)

    def threshold(*, open_set: bool) -> float:
        per_try = rate / trials.n_speakers if open_set else rate
        prior, worth = 0.0, 0
        if network:
            prior, worth = network.threshold(trials, own, per_try), _NETWORK_PAIRS
        elif _resolves(background, rate):
            prior = upper_quantile(background.scores, per_try, background.n_pairs)
            prior, worth = prior + _margin(trials, own, mismatch), _BACKGROUND_PAIRS
        extrapolate = own.n_voices >= FEWEST_VOICES or not worth
        estimate = _quantile(own, rate, open_set=open_set, extrapolate=extrapolate)
        if worth:
            weight = worth / (worth + own.n_pairs / 2)
            estimate = weight * prior + (1 - weight) * estimate if own.n_pairs else prior
        observed = [_quantile(x, rate, open_set=open_set, extrapolate=False) for x in (seen, own)]
        return float(max(estimate, *observed, upper_quantile(background.scores, per_try)))

    if not np.isfinite(verify := threshold(open_set=False)):
        raise NoThresholdError("its non-target trials give no finite threshold")
    is_mismatched = not network and trials.n_speakers == 1 and mismatch >= _FULL_MISMATCH
    return Thresholds(verify, max(verify, threshold(open_set=True)), alike, is_mismatched)


def learn_thresholds(
    trials: Trials, rate: float, network: Prior | None = None, *, is_two_class: bool = False
) -> Thresholds:
    """The thresholds at which strangers are accepted, and named, with probability `rate`."""
    if not (network or _resolves(trials.background, rate) or _resolves(trials.held_out, rate)):
        raise NoThresholdError(f"it has too few impostors for a false accept rate of {rate}")
    refits = trials.held_out.values
    if len(refits) > 2 and refits.std() * _MOST_SHRINKAGE < trials.enrolled.values.std():
        raise NoThresholdError("its scores collapse when it is fitted with fewer speakers")
    if alike := _alike(trials, network.clean.deviation if network else 0):
        # They may share a room or a family with strangers, so their own trials count for them.
        strict = _thresholds(trials, {}, rate, network, is_two_class=is_two_class).identify
        alike = {pair: max(top, strict) for pair, top in alike.items()}
    return _thresholds(trials, alike, rate, network, is_two_class=is_two_class)
