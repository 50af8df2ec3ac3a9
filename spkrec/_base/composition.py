"""Finding the way through pipelines, searches and wrappers to the classifier inside."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from spkrec._base.types import Model, Utterances

type TrainingSet = tuple[Utterances, np.ndarray, np.ndarray | None]  # X, y and origin


def _inner_has(method: str) -> Callable[[Callable], Callable]:
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))


class Wrapper(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """A classifier that fits a copy of `estimator` in its own way, and answers through it."""

    # With routing on, a Pipeline's `score` hands on sample_weight=None, and needs a taker.
    __metadata_request__score: ClassVar = {"sample_weight": None}

    estimator: Model
    estimator_: Model

    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self.estimator_

    def training_set(self, X: Utterances, y: np.ndarray, origin: np.ndarray | None) -> TrainingSet:
        """What the inner estimator learns from, in `fit` and in `enroll`."""
        return X, y, origin

    def rescale(self, scores: np.ndarray) -> np.ndarray:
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

    def __getattr__(self, name: str) -> object:
        """What the classifier inside offers to wrappers, with scores on this estimator's scale."""
        if "estimator_" in vars(self):
            classifier = final_step(self.estimator_)
            if name == "speakers_":
                return classifier.speakers_
            if name in getattr(classifier, "SCORE_ATTRIBUTES", ()):
                value = getattr(classifier, name)
                if callable(value):
                    return lambda **options: on_model_scale(self, value(**options))
                return None if value is None else float(on_model_scale(self, value))
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def set_params(self, **params: object) -> Self:
        """Set parameters. Those that need no new fit also reach the fitted classifier."""
        super().set_params(**params)
        if hasattr(self, "estimator_"):
            classifier, prefix = final_step(self), parameter_prefix(self)
            for name in getattr(classifier, "SET_AFTER_FIT", ()):
                if prefix + name in params:
                    classifier.set_params(**{name: params[prefix + name]})
        return self

    def predict(self, X: Utterances) -> np.ndarray:
        """The inner estimator's predictions, of shape (n_utterances,)."""
        return self._fitted().predict(X)

    @_inner_has("predict_proba")
    def predict_proba(self, X: Utterances) -> np.ndarray:
        """The inner estimator's probabilities, of shape (n_utterances, n_classes)."""
        return self._fitted().predict_proba(X)

    @_inner_has("decision_function")
    def decision_function(self, X: Utterances) -> np.ndarray:
        """The inner estimator's decision function."""
        return self._fitted().decision_function(X)

    @_inner_has("score_samples")
    def score_samples(self, X: Utterances) -> np.ndarray:
        """Scores of shape (n_utterances, n_classes)."""
        return self.rescale(self._fitted().score_samples(X))

    def score(self, X: Utterances, y: ArrayLike) -> float:
        """The inner estimator's score."""
        return self._fitted().score(X, y)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def is_search(model: object) -> bool:
    return hasattr(model, "refit") and hasattr(model, "cv") and hasattr(model, "estimator")


def layers(model: Model) -> list[BaseEstimator]:
    """A fitted model and what it wraps, from the outside in; the last is the classifier."""
    if isinstance(model, FrozenEstimator):
        return layers(model.estimator)
    if isinstance(model, Pipeline):
        return [model, *layers(model.steps[-1][1])]
    if isinstance(model, Wrapper):
        check_is_fitted(model)
        return [model, *layers(model.estimator_)]
    if is_search(model):
        check_is_fitted(model, "best_estimator_", msg="Fit this %(name)s first, with refit on.")
        return [model, *layers(model.best_estimator_)]
    return [model]


def final_step(model: Model) -> BaseEstimator:
    return layers(model)[-1]


def parameter_prefix(model: Model) -> str:
    """What stands before the classifier's parameters in the model's `set_params`."""
    outer = layers(model)[:-1]
    return "".join(f"{x.steps[-1][0] if isinstance(x, Pipeline) else 'estimator'}__" for x in outer)


def how_to_set(model: Model, name: str, path: str = "model") -> str:
    """The call that sets a parameter of the fitted classifier, for an error message to quote."""
    *outer, _ = found = layers(model)
    held = [getattr(layer, "estimator", None) for layer in outer]
    if not any(is_search(x) or isinstance(x, FrozenEstimator) for x in outer + held):
        return f"{path}.set_params({parameter_prefix(model)}{name}=...)"
    # `set_params` stops at a fitted search or a frozen model, so start further in.
    inside = ".best_estimator_" if is_search(model) else ".estimator_"
    inside = {Pipeline: "[-1]", FrozenEstimator: ".estimator"}.get(type(model), inside)
    return how_to_set(found[1], name, path + inside)


def snapshot(model: Model) -> Model:
    """The fitted model as it is now. A change to either leaves the other alone.

    It costs little: a change replaces the classifier's attributes, and alters none of them.
    """
    *outer, inner = (copy(layer) for layer in layers(model) if not is_search(layer))
    for layer in reversed(outer):
        if isinstance(layer, Pipeline):
            layer.steps = [*layer.steps[:-1], (layer.steps[-1][0], inner)]
        else:
            layer.estimator_ = inner
        inner = layer
    return inner


def _flattened(steps: list[tuple[str, BaseEstimator]]) -> Iterator[BaseEstimator]:
    for _, step in steps:
        if type(step) is Pipeline:
            yield from _flattened(step.steps)
        elif step not in (None, "passthrough"):
            yield step


def steps_of(layer: BaseEstimator) -> Iterator[BaseEstimator]:
    """The transformers between a layer's input and the next layer's."""
    return _flattened(layer.steps[:-1] if isinstance(layer, Pipeline) else [])


def front_end(model: Model) -> list[BaseEstimator]:
    return [step for layer in layers(model) for step in steps_of(layer)]


def classifier_input(model: Model, X: Utterances) -> Utterances:
    """X as the classifier at the end of a fitted model takes it."""
    for step in front_end(model):
        X = step.transform(X)
    return X


def _transform_enrolment(step: BaseEstimator, X: Utterances, y: np.ndarray) -> Utterances:
    """Transform X with the steps' speech checks. Of a union, the first member's is enough."""
    if hasattr(step, "transform_enrolment"):
        return step.transform_enrolment(X, y)
    if isinstance(step, FrozenEstimator):
        return _transform_enrolment(step.estimator, X, y)
    if type(step) is Pipeline:
        for inner in _flattened(step.steps):
            X = _transform_enrolment(inner, X, y)
        return X
    if isinstance(step, FeatureUnion) and hasattr(first := step.transformer_list[0][1], "fit"):
        _transform_enrolment(first, X, y)
    return step.transform(X)


def enrolment_input(
    model: Model, X: Utterances, y: np.ndarray, origin: np.ndarray | None
) -> TrainingSet:
    """What the classifier would get if the model were fitted on X, with no step learning anew."""
    for layer in layers(model):
        if isinstance(layer, Wrapper):
            X, y, origin = layer.training_set(X, y, origin)
        for step in steps_of(layer):
            X = _transform_enrolment(step, X, y)
    return X, y, origin


def on_model_scale(model: Model, scores: np.ndarray) -> np.ndarray:
    """The classifier's scores as the whole model reports them, for example calibrated."""
    for layer in reversed(layers(model)):
        if isinstance(layer, Wrapper):
            scores = layer.rescale(scores)
    return scores


def ask(model: Model, method: str, X: Utterances, *arguments: object) -> np.ndarray:
    """The scores that a method of the classifier gives, for X and on the whole model's scale."""
    scores = getattr(final_step(model), method)(classifier_input(model, X), *arguments)
    return on_model_scale(model, scores)


def bare_sample_rate(model: Model) -> int | None:
    """The rate of bare arrays, if a step of the model states one."""
    rates = (v for k, v in model.get_params().items() if k.rpartition("__")[2] == "sample_rate")
    return next(filter(None, rates), None)
