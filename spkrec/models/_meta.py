"""A verifier whose scores come from other fitted models, and whose thresholds are its own."""

import numpy as np
from sklearn.base import MetaEstimatorMixin
from sklearn.pipeline import Pipeline

from spkrec._base.composition import Wrapper, ask, final_step, on_model_scale
from spkrec._base.types import Model, Utterances
from spkrec.audio._batch import decoded
from spkrec.models._verifier import Evidence, Guests, Verifier


def verifier_in(model: Model) -> Verifier:
    """The verifier at the end of an unfitted model."""
    if isinstance(model, Pipeline):
        return verifier_in(model[-1])
    if isinstance(model, Wrapper):
        return verifier_in(model.estimator)
    if not isinstance(model, Verifier):
        raise ValueError(
            f"The estimators inside must end in a verifier, not in {type(model).__name__}. "
            "Use a verifier or a Pipeline, and put any search on the outside."
        )
    return model


class MetaVerifier(MetaEstimatorMixin, Verifier):
    """A subclass has fitted parts with the same speakers, whose scores it adds up."""

    def _parts(self) -> list[tuple[float, Model]]:
        """Each part's weight, and the part."""
        raise NotImplementedError

    def _check_inner(self, models: list[Model]) -> None:
        self._check_decision_parameters()
        strictest = min(verifier_in(model).false_accept_rate for model in models)
        if strictest < min(self.false_accept_rate, 0.01):
            raise ValueError(
                f"A verifier inside asks for false_accept_rate={strictest}, but it is the outer "
                f"one that decides. Set that on the {type(self).__name__}."
            )

    @property
    def _first(self) -> Model:
        return self._parts()[0][1]

    @property
    def speakers_(self) -> np.ndarray:
        """The enrolled speakers: `classes_`, less the impostor class of a two-class problem."""
        classes = self.classes_
        return np.setdiff1d(classes, self.impostor_labels_) if len(classes) == 2 else classes

    @property
    def n_features_in_(self) -> int:
        """The width of the input."""
        return self._first.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The column names of the input."""
        return self._first.feature_names_in_

    def _gather(self, *, is_new: bool = False) -> None:
        first, self.boundary_ = final_step(self._first), None
        self.classes_, self.background_ = first.classes_, first.background_
        self.impostor_labels_ = first.impostor_labels_
        if first.boundary_ is not None:
            parts = (w * on_model_scale(m, final_step(m).boundary_) for w, m in self._parts())
            self.boundary_ = float(sum(parts))
        if is_new:
            self.evidence_ = Evidence()

    def _ask(self, method: str, X: Utterances, *arguments: object) -> np.ndarray:
        X = decoded(self, X)
        return np.sum([w * ask(part, method, X, *arguments) for w, part in self._parts()], axis=0)

    def score_speakers(self, X: Utterances) -> np.ndarray:
        return self._ask("score_speakers", X)

    def score_pairs(
        self, X: Utterances, modelled: np.ndarray, tested: np.ndarray, guests: Guests = ()
    ) -> np.ndarray:
        return self._ask("score_pairs", X, modelled, tested, guests)
