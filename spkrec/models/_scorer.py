"""What a scorer is, and score normalisation, which works on any."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np

from spkrec._base.parallel import Workers
from spkrec.gallery._gallery import Table, rows_of
from spkrec.gallery._speech import Speech, Voices

NORMALIZATIONS = (None, "z", "t", "s", "as")


def _length(table: Table) -> int:
    return len(next(iter(table.values())))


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
        """The cohort is every recording of `speech`, the same on both sides (Matějka, 2017).

        T-norm alone has a model for each speaker, as `names` tells them apart.
        """
        rows = speech.originals(np.inf)
        each = Voices(speech.take(rows).grouped().items, np.arange(len(rows)), names[rows])
        tests = None if kind == "t" else scorer.make_tests(each.items, workers)
        voices = speech.grouped(names) if kind == "t" else each
        models = None if kind == "z" else scorer.make_models(voices, workers)
        return cls(scorer, tests, models, size if kind == "as" else None)

    def _moments(self, own: Table, cohort_scores: Callable[[Table], np.ndarray]) -> Table:
        """`own` with each row's mean and deviation. A large cohort takes few rows at a time."""
        size, n_rows = _length(self.cohort_tests or self.cohort_models or {}), _length(own)
        moments = np.empty((2, n_rows))
        for rows in np.array_split(np.arange(n_rows), min(1 + n_rows * size // 2**24, n_rows)):
            scores = cohort_scores(own if len(rows) == n_rows else rows_of(own, rows))
            if self.n_highest and self.n_highest < size:
                scores = np.partition(scores, -self.n_highest, axis=1)[:, -self.n_highest :]
            moments[:, rows] = scores.mean(axis=1, dtype=float), scores.std(axis=1, dtype=float)
        means, deviations = moments
        return own | {"cohort_mean": means, "cohort_deviation": np.where(deviations, deviations, 1)}

    def make_models(self, voices: Voices, workers: Workers) -> Table:
        models = self.scorer.make_models(voices, workers)
        if (cohort := self.cohort_tests) is None:
            return models
        return self._moments(models, lambda part: self.scorer.score(cohort, part, workers).T)

    def make_tests(self, items: np.ndarray, workers: Workers) -> Table:
        tests = self.scorer.make_tests(items, workers)
        if (cohort := self.cohort_models) is None:
            return tests
        return self._moments(tests, lambda part: self.scorer.score(part, cohort, workers))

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
