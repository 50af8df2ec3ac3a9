"""Verification by probabilistic linear discriminant analysis."""

import warnings
from dataclasses import dataclass

import numpy as np

from spkrec._base.parallel import Workers
from spkrec._base.parameters import check_count
from spkrec._base.types import Background
from spkrec._numerics.factor_analysis import diagonalise, fit_two_covariances
from spkrec._numerics.pooling import (
    principal_axes,
    require_distinct_means,
    unit_length,
    utterance_means,
)
from spkrec.gallery._gallery import Table
from spkrec.gallery._speech import Speech, Voices
from spkrec.models._gallery_verifier import GalleryVerifier
from spkrec.models._scorer import learned


def _whitened(items: np.ndarray, mean: np.ndarray, whitening: np.ndarray, norm: bool) -> np.ndarray:
    vectors = (utterance_means(items) - mean) @ whitening.T
    return unit_length(vectors) * np.sqrt(vectors.shape[1]) if norm else vectors


@dataclass(frozen=True, eq=False, repr=False)
class PLDAScorer:
    mean: np.ndarray
    whitening: np.ndarray
    length_norm: bool
    between_covariance: np.ndarray
    within_covariance: np.ndarray
    # After the rotation the noise is white, and the speakers' variances are the ratios.
    variance_ratios: np.ndarray
    rotation: np.ndarray

    def make_tests(self, items: np.ndarray, workers: Workers) -> Table:
        return {"x": _whitened(items, self.mean, self.whitening, self.length_norm) @ self.rotation}

    def make_models(self, voices: Voices, workers: Workers) -> Table:
        sums = voices.sums(self.make_tests(voices.items, workers)["x"])
        return {"mean": sums / voices.counts[:, None], "count": voices.counts}

    def score(self, tests: Table, models: Table, workers: Workers) -> np.ndarray:
        x, counts = tests["x"], models["count"][:, None]
        uncertainty = self.variance_ratios / (counts * self.variance_ratios + 1)
        means = counts * uncertainty * models["mean"]
        same, different = 1 + uncertainty, 1 + self.variance_ratios
        constant = -(np.log(same / different) + means**2 / same).sum(axis=1) / 2
        terms = np.column_stack([means / same, (1 / different - 1 / same) / 2, constant])
        return np.column_stack([x, x**2, np.ones(len(x))]) @ terms.T


class PLDAVerifier(GalleryVerifier):
    """Score log-likelihood ratios under a two-covariance PLDA model.

    X is a 2-D array of shape (n_utterances, n_features), from any embedder; frames are averaged.
    The vectors are whitened and scaled to one length. A vector is then modelled as its speaker's
    point plus noise, both Gaussian. A weak prior keeps this sound on few speakers.

    Parameters
    ----------
    n_components : int, default=None
        Principal components to keep. By default all, up to a quarter of the training vectors.
    length_norm : bool, default=True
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
    mean_ : ndarray of shape (n_features,)
    whitening_ : ndarray of shape (n_components, n_features)
    between_covariance_, within_covariance_ : ndarray of shape (n_components, n_components)
        Of the whitened vectors.
    classes_ : ndarray of shape (n_classes,)
    speakers_ : ndarray of shape (n_speakers,)
    threshold_, identify_threshold_ : float, or None if there are too few impostors

    References
    ----------
    S. Ioffe, "Probabilistic linear discriminant analysis", ECCV 2006.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from spkrec import PLDAVerifier
    >>> X, y = make_blobs(200, n_features=5, centers=20, random_state=0)
    >>> PLDAVerifier().fit(X[:100], y[:100]).score(X[100:], y[100:]) > 0.95
    True
    """

    mean_ = learned("mean", "The mean training vector.")
    whitening_ = learned("whitening", "From centred vectors to white ones.")
    between_covariance_ = learned("between_covariance", "Of the speakers' points.")
    within_covariance_ = learned("within_covariance", "Of the noise.")

    def __init__(
        self,
        n_components: int | None = None,
        *,
        length_norm: bool = True,
        background: Background = None,
        normalization: str | None = None,
        cohort_size: int = 100,
        false_accept_rate: float = 0.01,
        threshold: float | None = None,
    ) -> None:
        self.n_components = n_components
        self.length_norm = length_norm
        self.background = background
        self.normalization = normalization
        self.cohort_size = cohort_size
        self.false_accept_rate = false_accept_rate
        self.threshold = threshold

    def _check_training(self, items: np.ndarray) -> None:
        if self.n_components is not None:
            check_count("n_components", self.n_components)
        require_distinct_means(items, "PLDAVerifier, given frames,")

    def averages_frames(self) -> bool:
        return True

    def learn_scorer(self, speech: Speech, names: np.ndarray, workers: Workers) -> PLDAScorer:
        items, starts, _ = speech.grouped(names)
        if len(starts) == len(items):
            warnings.warn(
                "No speaker that PLDA learns from has two utterances, so it cannot learn how a "
                "voice varies. Label them by speaker, or use CosineVerifier.",
                stacklevel=2,
            )
        mean, variances, axes = principal_axes([utterance_means(items)])
        rank = max(np.count_nonzero(variances > 1e-9 * variances[0]), 1)
        count = min(self.n_components or max(len(items) // 4, 2), rank)
        deviations = np.sqrt(variances[:count, None]) if variances[0] else 1
        whitening = axes[:count] / deviations
        speakers = np.split(_whitened(items, mean, whitening, self.length_norm), starts[1:])
        covariances = fit_two_covariances(speakers)
        return PLDAScorer(
            mean, whitening, self.length_norm, *covariances, *diagonalise(*covariances)
        )
