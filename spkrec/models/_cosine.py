"""Verification by the cosine between embeddings."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from spkrec._base.labels import is_two_class
from spkrec._base.parallel import Workers
from spkrec._base.parameters import check_between, check_option
from spkrec._base.types import Background
from spkrec._numerics.pooling import (
    require_distinct_means,
    unit_length,
    utterance_means,
)
from spkrec.gallery._gallery import Table
from spkrec.gallery._speech import Speech, Voices
from spkrec.models._gallery_verifier import GalleryVerifier
from spkrec.thresholds._priors import PRIORS, Prior
from spkrec.thresholds._trials import Trials

_FEW = 15  # speakers, up to whom the prior decides; it describes cosines without whitening


@dataclass(frozen=True, eq=False, repr=False)
class CosineScorer:
    damping: np.ndarray | None = None  # a symmetric matrix

    def make_tests(self, items: np.ndarray, workers: Workers) -> Table:
        return {"direction": unit_length(utterance_means(items))}

    def make_models(self, voices: Voices, workers: Workers) -> Table:
        means = unit_length(voices.sums(self.make_tests(voices.items, workers)["direction"]))
        if self.damping is None:
            return {"direction": means}
        damped = means @ self.damping  # scaled back, so that a speaker's own scores stay as high
        return {"direction": damped / np.maximum(np.vecdot(damped, means), 1e-9)[:, None]}

    def score(self, tests: Table, models: Table, workers: Workers) -> np.ndarray:
        directions = models["direction"]
        return tests["direction"].astype(directions.dtype, copy=False) @ directions.T


class CosineVerifier(GalleryVerifier):
    """Score the cosine between a vector and the mean of a speaker's unit-length vectors.

    X is a 2-D array of shape (n_utterances, n_features), from any embedder. Frames are averaged
    into one vector per utterance.

    Parameters
    ----------
    whiten : float, default=0.0
        In each model, damp the directions that the enrolled speakers share, such as a room or an
        accent. This is the weight of their second moment beside the identity.
        It is not used with a background, nor with a `prior` and up to 15 speakers.
    prior : {None, "campplus"}, default=None
        The network that made the vectors. What is known of its scores then gives even one
        speaker a threshold without a background.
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
        whiten: float = 0.0,
        prior: str | None = None,
        background: Background = None,
        normalization: str | None = None,
        cohort_size: int = 100,
        false_accept_rate: float = 0.01,
        threshold: float | None = None,
    ) -> None:
        self.whiten = whiten
        self.prior = prior
        self.background = background
        self.normalization = normalization
        self.cohort_size = cohort_size
        self.false_accept_rate = false_accept_rate
        self.threshold = threshold

    def _check_training(self, items: np.ndarray) -> None:
        check_between("whiten", self.whiten, inclusive=True)
        check_option("prior", self.prior, [None, *PRIORS])
        if self.prior and self.normalization:
            raise ValueError("prior= describes plain cosines. With normalization=, set prior=None.")
        require_distinct_means(items, "CosineVerifier, given frames,")

    def network_prior(self) -> Prior | None:
        return PRIORS.get(self.prior or "")

    def _needs_impostors(self) -> bool:
        return self.prior is None

    def averages_frames(self) -> bool:
        return True

    def scorer_learns(self) -> bool:
        return self.whiten > 0 and self.background is None

    def learn_scorer(self, speech: Speech, names: np.ndarray, workers: Workers) -> CosineScorer:
        if (
            not self.scorer_learns()
            or is_two_class(speech.speakers)
            or len(speech.speakers) <= (_FEW if self.prior else 0)
        ):
            return CosineScorer()
        means = CosineScorer().make_models(speech.grouped(), workers)["direction"]
        identity = np.eye(means.shape[1], dtype=means.dtype)
        shared = means.T @ means * float(self.whiten * len(identity) / len(means))
        return CosineScorer(np.linalg.inv(identity + shared))

    def run_trials(self, rate: float) -> Trials:
        template = clone(self.template_).set_params(prior=None)  # folds whiten, however small
        is_whitened = getattr(self.scorer_, "damping", None) is not None
        trials = self._trials(rate, template, hold_out_enrolled=is_whitened)
        # Independent voices' cosines cannot average below 0. If these do, a step has centred them.
        is_plain = len(self.impostor_labels_) == 0 and len(trials.held_out.values) > 0
        bias = min(trials.held_out.values.mean(), 0) if is_plain else 0
        return trials.mapped(lambda scores: scores - bias)
