"""A fitted model as a task sees it, and the one way from its scores to decisions."""

from typing import NamedTuple, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from spkrec._base.composition import final_step, how_to_set, snapshot
from spkrec._base.types import Model
from spkrec.models._classifier import SpeakerClassifier
from spkrec.models._verifier import Verifier
from spkrec.thresholds._front_end import learned_step
from spkrec.thresholds._rule import Thresholds
from spkrec.thresholds._trials import NoThresholdError


def fitted_classifier(model: Model) -> SpeakerClassifier:
    classifier = final_step(model)
    if not isinstance(classifier, SpeakerClassifier):
        raise TypeError(
            f"The model must end in a spkrec classifier, not in {type(classifier).__name__}. "
            "It is the first argument, before X."
        )
    check_is_fitted(classifier)
    return classifier


def fitted_verifier(model: Model) -> Verifier:
    classifier = fitted_classifier(model)
    if not isinstance(classifier, Verifier):
        raise TypeError(
            f"{type(classifier).__name__} is closed-set: it cannot reject a voice. Use its "
            "predict for the best enrolled speaker, or GMMUBMVerifier to accept and reject."
        )
    return classifier


def check_front_end(model: Model, speakers: np.ndarray | None = None) -> None:
    if (step := learned_step(model, speakers)) is not None:
        raise ValueError(
            f"{type(step).__name__} may have learned the enrolled voices, and then lets strangers "
            "pass for them. Fit TunedThresholdVerifierCV(pipeline), which refits every step for "
            "its trials and for new speakers."
        )


class Judge(NamedTuple):
    """A model at one moment, with its thresholds."""

    model: Model
    verifier: Verifier
    thresholds: Thresholds

    @classmethod
    def of(cls, model: Model) -> Self:
        fitted_verifier(model)
        verifier = final_step(now := snapshot(model))
        if len(verifier.speakers_) == 0:
            return cls(now, verifier, Thresholds(np.inf, np.inf, {}))
        if verifier.threshold is None:
            check_front_end(now)
        try:
            return cls(now, verifier, verifier.thresholds())
        except NoThresholdError as error:
            raise NoThresholdError(
                f"{error} Or choose a threshold, with {how_to_set(model, 'threshold')}, or "
                f"another rate, with {how_to_set(model, 'false_accept_rate')}."
            ) from None

    def decide(self, indices: np.ndarray, scores: np.ndarray, *, open_set: bool) -> np.ndarray:
        """Whether each score is enough for that speaker: as the best of all, or for a claim."""
        return scores >= self.thresholds.of(self.verifier.speakers_[indices], open_set=open_set)

    def best(self, scores: np.ndarray) -> np.ndarray:
        """For rows of scores against all speakers, whom each names; -1 for nobody."""
        best = scores.argmax(axis=1)
        return np.where(self.decide(best, scores.max(axis=1), open_set=True), best, -1)


def named(speakers: np.ndarray, indices: np.ndarray, unknown: object) -> np.ndarray:
    """The speakers, and `unknown` for -1, with neither cast to the other's type."""
    is_alike = np.asarray(unknown).dtype.kind == speakers.dtype.kind
    dtype = np.result_type(speakers, np.asarray(unknown)) if is_alike else object
    names, is_known = np.full(len(indices), unknown, dtype), indices >= 0
    names[is_known] = speakers.take(indices.compress(is_known))
    return names
