"""Verification by probabilistic linear discriminant analysis."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from spkrec._base.parameters import check_count
from spkrec._numerics.factor_analysis import diagonalise, fit_two_covariances
from spkrec._numerics.pooling import (
    principal_axes,
    require_distinct_means,
    unit_length,
    utterance_means,
)
from spkrec.models._verifier import Model, ModelVerifier
from spkrec.models._voices import Items


class PLDAVerifier(ModelVerifier):
    """Score log-likelihood ratios under a two-covariance PLDA model.

    X is a 2-D array of shape (n_utterances, n_features), from any embedder; frames are averaged.
    The vectors are whitened and scaled to one length. A vector is then modelled as its speaker's
    point plus noise, both Gaussian. A weak prior keeps this sound on few speakers.

    Parameters
    ----------
    n_components : int, default=None
        Principal components to keep. By default all, up to a quarter of the training vectors.
    length_norm : bool, default=True
    background, normalization, cohort_size, false_accept_rate, threshold
        As for `SVMVerifier`.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
    whitening_ : ndarray of shape (n_components, n_features)
    between_covariance_, within_covariance_ : ndarray of shape (n_components, n_components)
        Of the whitened vectors.
    classes_, speakers_, threshold_, identify_threshold_
        As for `SVMVerifier`.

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

    _pools_frames = True

    def __init__(
        self,
        n_components: int | None = None,
        *,
        length_norm: bool = True,
        background: Any = None,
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

    def _check_training(self, items: Items) -> None:
        if self.n_components is not None:
            check_count("n_components", self.n_components)
        require_distinct_means(items, "PLDAVerifier, given frames,")

    def _fit_shared(self, voices: dict[Any, Items]) -> None:
        items = [item for own in voices.values() for item in own]
        self.mean_, variances, axes = principal_axes([utterance_means(items)])
        rank = max(np.count_nonzero(variances > 1e-9 * variances[0]), 1)
        count = min(self.n_components or max(len(items) // 4, 2), rank)
        self.whitening_ = axes[:count] / np.sqrt(variances[:count, None] if variances[0] else 1)
        speakers = [self._whitened(own) for own in voices.values()]
        self.between_covariance_, self.within_covariance_ = fit_two_covariances(speakers)
        self.variance_ratios_, self.rotation_ = diagonalise(
            self.between_covariance_, self.within_covariance_
        )

    def _whitened(self, items: Items) -> np.ndarray:
        vectors = (utterance_means(items) - self.mean_) @ self.whitening_.T
        return unit_length(vectors) * np.sqrt(vectors.shape[1]) if self.length_norm else vectors

    def _make_models(self, voices: dict[Any, Items]) -> list[Model]:
        return [
            {"mean": self._whitened(own).mean(axis=0) @ self.rotation_, "count": len(own)}
            for own in voices.values()
        ]

    def _scorer(self, models: Sequence[Model]) -> Callable[[Items], np.ndarray]:
        # After the rotation the noise is white, and the speakers' variances are the ratios.
        counts = np.array([[model["count"]] for model in models])
        uncertainty = self.variance_ratios_ / (counts * self.variance_ratios_ + 1)
        means = counts * uncertainty * np.array([model["mean"] for model in models])
        same, different = 1 + uncertainty, 1 + self.variance_ratios_
        constant = -(np.log(same / different) + means**2 / same).sum(axis=1) / 2

        def log_likelihood_ratios(items: Items) -> np.ndarray:
            x = self._whitened(items) @ self.rotation_
            return x @ (means / same).T + x**2 @ (1 / different - 1 / same).T / 2 + constant

        return log_likelihood_ratios
