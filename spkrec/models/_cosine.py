"""Verification by the cosine between embeddings."""

from dataclasses import dataclass

import numpy as np

from spkrec._base.parallel import Workers
from spkrec._base.types import Background
from spkrec._numerics.pooling import require_distinct_means, unit_length, utterance_means
from spkrec.gallery._gallery import Table
from spkrec.gallery._speech import Speech, Voices
from spkrec.models._gallery_verifier import GalleryVerifier
from spkrec.thresholds._trials import Trials


@dataclass(frozen=True, eq=False)
class CosineScorer:
    def make_models(self, voices: Voices, workers: Workers) -> Table:
        vectors = unit_length(utterance_means(voices.items))
        return {"direction": unit_length(voices.sums(vectors))}

    def make_tests(self, items: np.ndarray, workers: Workers) -> Table:
        return {"direction": unit_length(utterance_means(items))}

    def score(self, tests: Table, models: Table, workers: Workers) -> np.ndarray:
        directions = models["direction"]
        return tests["direction"].astype(directions.dtype, copy=False) @ directions.T


class CosineVerifier(GalleryVerifier):
    """Score the cosine between a vector and the mean of a speaker's unit-length vectors.

    X is a 2-D array of shape (n_utterances, n_features), from any embedder. Frames are averaged
    into one vector per utterance.

    Parameters
    ----------
    background : label or collection of labels, default=None
        Labels in y that are impostors only. By default the other speakers are the impostors.
    normalization : {None, "z", "t", "s", "as"}, default=None
        Standardise scores against the background: by model, by test, both, or adaptively both.
    cohort_size : int, default=100
        The number of highest cohort scores that "as" uses.
    false_accept_rate : float, default=0.01
        The share of strangers to accept.
    threshold : float, default=None
        Use this threshold, and learn none.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    speakers_ : ndarray of shape (n_speakers,)
    threshold_, identify_threshold_ : float, or None if there are too few impostors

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

    def __init__(
        self,
        *,
        background: Background = None,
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

    def _check_training(self, items: np.ndarray) -> None:
        require_distinct_means(items, "CosineVerifier, given frames,")

    def compares_means(self) -> bool:
        return True

    def scorer_learns(self) -> bool:
        return False

    def run_trials(self, rate: float) -> Trials:
        # The mean cosine of strangers is a square. Below 0, a step has centred these very voices.
        trials = super().run_trials(rate)
        is_plain = len(self.impostor_labels_) == 0 and len(trials.enrolled.values) > 0
        bias = min(trials.enrolled.values.mean(), 0) if is_plain else 0
        return trials.mapped(lambda scores: scores - bias)

    def learn_scorer(self, speech: Speech, names: np.ndarray, workers: Workers) -> CosineScorer:
        return CosineScorer()
