"""Verification by the cosine between embeddings."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from spkrec._numerics.pooling import require_distinct_means, unit_length, utterance_means
from spkrec.models._verifier import Model, ModelVerifier
from spkrec.models._voices import Items


class CosineVerifier(ModelVerifier):
    """Score the cosine between a vector and the mean of a speaker's unit-length vectors.

    X is a 2-D array of shape (n_utterances, n_features), from any embedder. Frames are averaged
    into one vector per utterance.

    Parameters
    ----------
    background, normalization, cohort_size, false_accept_rate, threshold
        As for `SVMVerifier`.

    Attributes
    ----------
    classes_, speakers_, threshold_, identify_threshold_
        As for `SVMVerifier`.

    References
    ----------
    N. Dehak et al., "Front-end factor analysis for speaker verification", IEEE Transactions on
    Audio, Speech, and Language Processing, 2011.

    Examples
    --------
    >>> from spkrec import CosineVerifier
    >>> CosineVerifier().fit([[2, 0], [0, 1]], ["ann", "bob"]).score_samples([[3, 4]])
    array([[0.6, 0.8]])
    """

    _pools_frames = True

    def __init__(
        self,
        *,
        background: Any = None,
        normalization: str | None = None,
        cohort_size: int = 100,
        false_accept_rate: float = 0.01,
        threshold: float | None = None,
    ) -> None:
        self.background = background
        self.normalization = normalization
        self.cohort_size = cohort_size
        self.false_accept_rate = false_accept_rate
        self.threshold = threshold

    def _check_training(self, items: Items) -> None:
        require_distinct_means(items, "CosineVerifier, given frames,")

    def _make_models(self, voices: dict[Any, Items]) -> list[Model]:
        sums = (unit_length(utterance_means(own)).sum(axis=0) for own in voices.values())
        return [{"direction": unit_length(total)} for total in sums]

    def _scorer(self, models: Sequence[Model]) -> Callable[[Items], np.ndarray]:
        directions = np.array([model["direction"] for model in models])
        return lambda items: unit_length(utterance_means(items)) @ directions.T
