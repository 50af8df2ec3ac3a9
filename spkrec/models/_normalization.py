"""Score normalisation against a cohort of impostors, for every verifier."""

import numpy as np

NORMALIZATIONS = (None, "z", "t", "s", "as")
MOST_COHORT_MODELS = 1000
MOST_COHORT_RECORDINGS = 600


def cohort_moments(scores: np.ndarray, normalization: str | None, size: int) -> np.ndarray:
    """The mean and deviation of each row of cohort scores; adaptively, of its `size` highest."""
    if normalization == "as" and size < scores.shape[1]:
        scores = np.partition(scores, -size, axis=1)[:, -size:]
    deviations = scores.std(axis=1)
    return np.array([scores.mean(axis=1), np.where(deviations > 0, deviations, 1)])


def normalize(
    scores: np.ndarray, by_model: np.ndarray | None, by_test: np.ndarray | None
) -> np.ndarray:
    """Standardise by the models' moments (z-norm), the tests' (t-norm), or average both."""
    sides = []
    if by_model is not None:
        sides.append((scores - by_model[0]) / by_model[1])
    if by_test is not None:
        sides.append((scores - by_test[0][:, None]) / by_test[1][:, None])
    return sum(sides) / len(sides) if sides else scores  # type: ignore[return-value]
