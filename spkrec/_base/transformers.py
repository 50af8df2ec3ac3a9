"""Base classes for transformers whose output may be ragged."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from spkrec._base.items import Ragged, frames_like, vectors_like
from spkrec._base.types import Utterances
from spkrec._base.validation import check_frames, check_vectors, holds_vectors


def ragged_if_so(result: list | np.ndarray) -> list | np.ndarray:
    is_ragged = isinstance(result, list) and isinstance(result[0], np.ndarray)
    return Ragged(result) if is_ragged else result


class _Unwrapped:
    """Methods that `set_output` leaves alone: it wraps only what its own subclasses define."""

    fit: Callable[..., Self]

    def _transform(self, X: Utterances) -> list | np.ndarray:
        raise NotImplementedError

    def transform(self, X: Utterances) -> list | np.ndarray:
        """Transform each utterance.

        Parameters
        ----------
        X : sequence of length n_utterances

        Returns
        -------
        list of length n_utterances, or a 2-D array if X holds vectors
        """
        return ragged_if_so(self._transform(X))

    def transform_enrolment(
        self, X: Utterances, y: ArrayLike, *, in_fit: bool = False
    ) -> list | np.ndarray:
        """Transform utterances that are to be enrolled. Recordings must then hold speech."""
        return self.transform(X)

    def fit_transform(
        self, X: Utterances, y: ArrayLike | None = None, **fit_params: object
    ) -> list | np.ndarray:
        """Fit to X, then transform it; with y, as `transform_enrolment` does."""
        self.fit(X, y, **fit_params)
        return self.transform(X) if y is None else self.transform_enrolment(X, y, in_fit=True)


class StatelessTransformer(TransformerMixin, BaseEstimator):
    """A step on recordings or frames that has nothing to learn, and so works unfitted."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class RaggedTransformer(_Unwrapped, StatelessTransformer):
    """A stateless step that gives a list with one item per utterance."""

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """The names of the output columns, which are those of the input."""
        if input_features is None:
            input_features = [f"x{i}" for i in range(getattr(self, "n_features_in_", 0))]
        return np.asarray(input_features, dtype=object)


class _VectorOutput(TransformerMixin):
    """The route that `set_output` does wrap."""

    def transform(self, X: Utterances) -> list | np.ndarray:
        return vectors_like(X, self._map_rows(check_vectors(self, X, reset=False)))


class RowTransformer(_Unwrapped, _VectorOutput, BaseEstimator):
    """A fitted step that maps each frame, or each vector, by itself."""

    vector_input_: bool
    n_features_in_: int

    def may_know(self, speakers: np.ndarray) -> bool:
        """Whether it may have fitted these speakers' voices. A map of frames is too small to."""
        return self.vector_input_

    def _map_rows(self, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _input_names(self, input_features: ArrayLike | None) -> np.ndarray:
        """The given column names, checked against those seen in `fit`, or else default ones."""
        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)

    def _transform(self, X: Utterances) -> list | np.ndarray:
        check_is_fitted(self)
        if holds_vectors(X):
            return _VectorOutput.transform(self, X)
        return [
            frames_like(item, self._map_rows(np.asarray(item)).astype(np.float32, copy=False))
            for item in check_frames(self, X, reset=False)
        ]
