"""Adding up the scores of several verifiers."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch

from spkrec._base.composition import Wrapper, classifier_input, final_step, on_model_scale
from spkrec._base.history import history_of, without_history
from spkrec._base.labels import check_labels
from spkrec._base.splitting import check_origin, fit_with_origin
from spkrec.audio._batch import decoded
from spkrec.models._classifier import Verifier
from spkrec.models._front_end import may_know_voices
from spkrec.models._gallery import enroll_into
from spkrec.models._threshold import TrialScores


def _verifier_in(member: Any) -> Verifier:
    """The verifier at the end of an unfitted member."""
    if isinstance(member, Pipeline):
        return _verifier_in(member[-1])
    if isinstance(member, Wrapper):
        return _verifier_in(member.estimator)
    if not isinstance(member, Verifier):
        raise ValueError(
            f"Each member of a fusion must end in a verifier, not in {type(member).__name__}. "
            "Use a verifier or a Pipeline, and put any search around the fusion."
        )
    return member


class FusedVerifier(Verifier):
    """The weighted mean of the scores of several verifiers, or of whole pipelines.

    X is whatever the members take. Their scores should share a scale: give each of them
    ``normalization="s"``, or wrap each in `CalibratedVerifier`. The threshold is learned on the
    fused scores, with members refitted whole where an earlier step has learned the voices. A
    member's parameters are named ``<name>__<parameter>``.

    Parameters
    ----------
    estimators : list of (str, estimator)
    weights : sequence of float, default=None
        One per member, scaled to add up to 1. By default they are equal.
    background : label or collection of labels, default=None
        Given to every member's verifier. By default they keep their own.
    false_accept_rate : float, default=0.01
    threshold : float, default=None
        As for `SVMVerifier`, but for the fused scores. The members' own are not used.

    Attributes
    ----------
    estimators_ : list of the fitted members
    classes_, speakers_, threshold_, identify_threshold_
        As for `SVMVerifier`.

    References
    ----------
    N. Brümmer et al., "Fusion of heterogeneous speaker recognition systems in the STBU
    submission for the NIST speaker recognition evaluation 2006", 2007.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from spkrec import CosineVerifier, FusedVerifier, PLDAVerifier
    >>> X, y = make_blobs(300, n_features=8, centers=30, random_state=0)
    >>> members = [
    ...     ("cosine", CosineVerifier(normalization="s")),
    ...     ("plda", PLDAVerifier(normalization="s")),
    ... ]
    >>> FusedVerifier(members, background=range(3, 30)).fit(X, y).score_samples(X).shape
    (300, 3)
    """

    def __init__(
        self,
        estimators: Sequence[tuple[str, Any]],
        *,
        weights: Sequence[float] | None = None,
        background: Any = None,
        false_accept_rate: float = 0.01,
        threshold: float | None = None,
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.background = background
        self.false_accept_rate = false_accept_rate
        self.threshold = threshold

    def _members(self) -> dict[str, Any]:
        try:
            return dict(self.estimators)
        except (TypeError, ValueError):  # fit reports this; get_params and set_params may not
            return {}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters; with `deep`, also the members and theirs."""
        params = super().get_params(deep=False)
        for name, member in self._members().items() if deep else ():
            params[name] = member
            params.update({f"{name}__{key}": value for key, value in member.get_params().items()})
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters, whole members by their names, or the members' parameters."""
        self.estimators = params.pop("estimators", self.estimators)
        if params.keys() & self._members().keys():
            self.estimators = [(name, params.pop(name, old)) for name, old in self.estimators]
        return super().set_params(**params)

    @property
    def named_estimators_(self) -> Bunch:
        """The fitted members by name."""
        return Bunch(**dict(zip(self._members(), self.estimators_, strict=True)))

    @property
    def n_features_in_(self) -> int:
        """The width of the members' input."""
        return self.estimators_[0].n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The column names of the members' input."""
        return self.estimators_[0].feature_names_in_

    def fit(self, X: Any, y: Any, origin: Any = None) -> Self:
        """Fit a copy of each member. The arguments are as for `SVMVerifier.fit`."""
        self._check_decision_parameters()
        members = [clone(member) for member in self._members().values()]
        if not members or len(members) != len(self.estimators):
            raise ValueError("estimators must be a list of (name, estimator) with distinct names.")
        weights = np.ones(len(members)) if self.weights is None else np.array(self.weights, float)
        if weights.shape != (len(members),) or not (weights.min() >= 0 and weights.sum() > 0):
            raise ValueError(f"weights must be {len(members)} numbers from 0 up, and not all 0.")
        strictest = min(_verifier_in(member).false_accept_rate for member in members)
        if strictest < min(self.false_accept_rate, 0.01):
            raise ValueError(
                f"A member asks for false_accept_rate={strictest}, but it is the fusion that "
                "decides. Set that on the FusedVerifier."
            )
        # With the same settings the members run the same impostor trials, whose scores add up.
        shared = {"false_accept_rate": self.false_accept_rate, "threshold": self.threshold}
        if self.background is not None:
            shared["background"] = self.background
        X = decoded(self, X)
        with without_history():
            for member in members:
                _verifier_in(member).set_params(**shared)
                fit_with_origin(member, X, y, origin)
        verifiers = list(map(final_step, members))
        if len({tuple(verifier.background_) for verifier in verifiers}) > 1:
            raise ValueError("The members have different backgrounds. Set background= here.")
        self.estimators_, self.weights_ = members, weights / weights.sum()
        self.background_ = verifiers[0].background_
        self.impostor_labels_ = verifiers[0].impostor_labels_

        history, labels = history_of(X), check_labels(y, len(np.asarray(y)))
        needed = bool(history.steps) or any(map(may_know_voices, members))
        self._refit_front_end(history, labels, check_origin(origin, len(labels)), needed=needed)
        self._gather()
        return self

    def _fuse(self, parts: Iterable) -> np.ndarray:
        """The weighted mean of the scores of the members' verifiers."""
        scores = list(map(on_model_scale, self.estimators_, parts))
        return np.tensordot(self.weights_, scores, 1)

    def _gather(self) -> None:
        verifiers = list(map(final_step, self.estimators_))
        self.classes_, self.speakers_ = verifiers[0].classes_, verifiers[0].speakers_
        fallbacks = [verifier.fallback_threshold_ for verifier in verifiers]
        self.fallback_threshold_ = None if None in fallbacks else float(self._fuse(fallbacks))
        self._reset_thresholds()

    def _run_trials(self, rate: float) -> TrialScores:
        parts = [final_step(member)._run_trials(rate) for member in self.estimators_]
        return {
            kind: trials | {"scores": self._fuse(part[kind]["scores"] for part in parts)}
            for kind, trials in parts[0].items()
        }

    def _ask(self, method: str, X: Any, *arguments: Any) -> np.ndarray:
        X = decoded(self, X)
        return self._fuse(
            getattr(final_step(m), method)(classifier_input(m, X), *arguments)
            for m in self.estimators_
        )

    def _speaker_scores(self, X: Any) -> np.ndarray:
        return self._ask("_speaker_scores", X)

    def _trial_scores(self, X: Any, modelled: np.ndarray, tested: np.ndarray) -> np.ndarray:
        return self._ask("_trial_scores", X, modelled, tested)

    def _enroll(self, X: Any, y: Any, origin: Any) -> None:
        X = decoded(self, X)
        for member in self.estimators_:
            enroll_into(member, X, y, origin)
        self._gather()

    def _remove(self, speaker: Any) -> None:
        for member in self.estimators_:
            final_step(member)._remove(speaker)
        self._gather()
