"""Finding the way through pipelines, searches and wrappers to the classifier inside."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted


def _inner_has(method: str) -> Any:
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))


class Wrapper(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """A classifier that fits a copy of `estimator` in its own way, and answers through it."""

    estimator: Any
    estimator_: Any

    def _fitted(self) -> Any:
        check_is_fitted(self)
        return self.estimator_

    def _training_set(self, X: Any, y: Any, origin: Any) -> tuple[Any, Any, Any]:
        """What the inner estimator learns from, in `fit` and in `enroll`."""
        return X, y, origin

    def _rescale(self, scores: np.ndarray) -> np.ndarray:
        """This estimator's scores, given the inner one's."""
        return scores

    @property
    def classes_(self) -> np.ndarray:
        """The labels that the inner estimator knows."""
        return self.estimator_.classes_

    @property
    def n_features_in_(self) -> int:
        """The width of the inner estimator's input."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The column names of the inner estimator's input."""
        return self.estimator_.feature_names_in_

    @property
    def speakers_(self) -> np.ndarray:
        """The speakers whom the inner verifier has enrolled."""
        return final_step(self).speakers_

    @property
    def threshold_(self) -> float | None:
        """The inner verifier's threshold for `verify`, on the scale of `score_samples`."""
        return self._on_own_scale(final_step(self).threshold_)

    @property
    def identify_threshold_(self) -> float | None:
        """The inner verifier's threshold for `identify`, on the scale of `score_samples`."""
        return self._on_own_scale(final_step(self).identify_threshold_)

    def _on_own_scale(self, threshold: Any) -> float | None:
        return None if threshold is None else float(on_model_scale(self, threshold))

    def speaker_thresholds(self, *, best_of_all: bool = False) -> np.ndarray:
        """The inner verifier's threshold for each speaker, on the scale of `score_samples`."""
        return on_model_scale(self, final_step(self).speaker_thresholds(best_of_all=best_of_all))

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those of the threshold also reach the fitted estimator."""
        super().set_params(**params)
        for name, value in params.items():
            if name.endswith(("__threshold", "__false_accept_rate")) and hasattr(
                self, "estimator_"
            ):
                inner, name = self.estimator_, name.removeprefix("estimator__")
                if is_search(inner):
                    inner, name = inner.best_estimator_, name.removeprefix("estimator__")
                inner.set_params(**{name: value})
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The inner estimator's predictions, of shape (n_utterances,)."""
        return self._fitted().predict(X)

    @_inner_has("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        """The inner estimator's probabilities, of shape (n_utterances, n_classes)."""
        return self._fitted().predict_proba(X)

    @_inner_has("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        """The inner estimator's decision function."""
        return self._fitted().decision_function(X)

    @_inner_has("score_samples")
    def score_samples(self, X: Any) -> np.ndarray:
        """Scores of shape (n_utterances, n_classes)."""
        return self._rescale(self._fitted().score_samples(X))

    def score(self, X: Any, y: Any) -> float:
        """The inner estimator's score."""
        return self._fitted().score(X, y)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def is_search(model: Any) -> bool:
    return hasattr(model, "refit") and hasattr(model, "cv") and hasattr(model, "estimator")


def layers(model: Any) -> list:
    """A fitted model and what it wraps, from the outside in; the last is the classifier."""
    if isinstance(model, FrozenEstimator):
        return layers(model.estimator)
    if isinstance(model, Pipeline):
        return [model, *layers(model[-1])]
    if isinstance(model, Wrapper):
        return [model, *layers(model._fitted())]
    if is_search(model):
        check_is_fitted(model, "best_estimator_", msg="Fit this %(name)s first, with refit on.")
        return layers(model.best_estimator_)
    return [model]


def final_step(model: Any) -> Any:
    return layers(model)[-1]


def through_front_end(layer: Any, X: Any) -> Any:
    """X as the next layer of a fitted model takes it."""
    if isinstance(layer, Pipeline):
        for _, step in layer.steps[:-1]:
            if step not in (None, "passthrough"):
                X = step.transform(X)
    return X


def classifier_input(model: Any, X: Any) -> Any:
    """X as the classifier at the end of a fitted model takes it."""
    for layer in layers(model):
        X = through_front_end(layer, X)
    return X


def on_model_scale(model: Any, scores: np.ndarray) -> np.ndarray:
    """The classifier's scores as the whole model reports them, for example calibrated."""
    for layer in reversed(layers(model)):
        if isinstance(layer, Wrapper):
            scores = layer._rescale(scores)
    return scores


def bare_sample_rate(model: Any) -> int | None:
    """The rate of bare arrays, if a step of the model states one."""
    rates = (v for k, v in model.get_params().items() if k.rpartition("__")[2] == "sample_rate")
    return next(filter(None, rates), None)
