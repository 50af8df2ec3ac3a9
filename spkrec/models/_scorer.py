"""What a scorer is, and score normalisation, which works on any."""

from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np

from spkrec._base.parallel import Workers
from spkrec.gallery._gallery import Table
from spkrec.gallery._speech import Speech, Voices, evenly

NORMALIZATIONS = (None, "z", "t", "s", "as")
_MOST_COHORT_MODELS, _MOST_COHORT_RECORDINGS = 1000, 600


@runtime_checkable
class Scorer(Protocol):
    """What all speakers share, once it is learned. It makes models and scores them."""

    def make_models(self, voices: Voices, workers: Workers) -> Table:
        """A row for each speaker."""

    def make_tests(self, items: np.ndarray, workers: Workers) -> Table:
        """A row for each utterance, with the work that is the same for every model."""

    def score(self, tests: Table, models: Table, workers: Workers) -> np.ndarray:
        """Scores of shape (n_tests, n_models)."""


@dataclass(frozen=True, eq=False, repr=False)
class Normalized:
    """Scores standardised by the model's cohort scores (z-norm), the test's (t-norm), or both."""

    scorer: Scorer
    cohort_tests: Table | None
    cohort_models: Table | None
    n_highest: int | None  # adaptive: only so many of the highest cohort scores count

    @classmethod
    def of(
        cls,
        scorer: Scorer,
        speech: Speech,
        names: np.ndarray,
        kind: str,
        size: int,
        workers: Workers,
    ) -> Self:
        """The cohort is `speech`, in which each of `names` is a speaker."""
        tests = models = None
        if kind != "t":
            recordings = speech.excerpts(speech.originals(_MOST_COHORT_RECORDINGS))
            tests = scorer.make_tests(recordings.grouped().items, workers)
        if kind != "z":
            speakers = np.unique(names)
            rows = np.flatnonzero(
                np.isin(names, speakers[evenly(len(speakers), _MOST_COHORT_MODELS)])
            )
            models = scorer.make_models(speech.take(rows).grouped(names[rows]), workers)
        return cls(scorer, tests, models, size if kind == "as" else None)

    def _moments(self, scores: np.ndarray) -> Table:
        if self.n_highest and self.n_highest < scores.shape[1]:
            scores = np.partition(scores, -self.n_highest, axis=1)[:, -self.n_highest :]
        deviations = scores.std(axis=1, dtype=np.float64)
        return {
            "cohort_mean": scores.mean(axis=1, dtype=np.float64),
            "cohort_deviation": np.where(deviations > 0, deviations, 1),
        }

    def make_models(self, voices: Voices, workers: Workers) -> Table:
        models = self.scorer.make_models(voices, workers)
        if self.cohort_tests is None:
            return models
        return models | self._moments(self.scorer.score(self.cohort_tests, models, workers).T)

    def make_tests(self, items: np.ndarray, workers: Workers) -> Table:
        tests = self.scorer.make_tests(items, workers)
        if self.cohort_models is None:
            return tests
        return tests | self._moments(self.scorer.score(tests, self.cohort_models, workers))

    def score(self, tests: Table, models: Table, workers: Workers) -> np.ndarray:
        scores, sides = self.scorer.score(tests, models, workers), []
        if self.cohort_tests is not None:
            sides.append((scores - models["cohort_mean"]) / models["cohort_deviation"])
        if self.cohort_models is not None:
            sides.append(((scores.T - tests["cohort_mean"]) / tests["cohort_deviation"]).T)
        return sides[0] if len(sides) == 1 else (sides[0] + sides[1]) / 2


def learned(name: str, description: str) -> property:
    """A verifier's attribute that its scorer holds."""
    return property(
        lambda verifier: getattr(getattr(verifier.scorer_, "scorer", verifier.scorer_), name),
        doc=description,
    )
