"""Adding up the scores of several verifiers."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import Bunch

from spkrec._base.composition import enrolment_input, final_step, on_model_scale, snapshot
from spkrec._base.splitting import check_origin, fit_with_origin
from spkrec._base.types import Background, Model, Utterances
from spkrec._base.validation import as_items
from spkrec.audio._batch import decoded
from spkrec.features._screening import takes_audio
from spkrec.gallery._speech import owned
from spkrec.models._meta import MetaVerifier, verifier_in
from spkrec.models._tuned import TunedThresholdVerifierCV
from spkrec.thresholds._front_end import learned_step
from spkrec.thresholds._trials import Trials


class FusedVerifier(MetaVerifier):
    """The weighted mean of the scores of several verifiers, or of whole pipelines.

    X is whatever the members take. Their scores should share a scale: give each of them
    ``normalization="s"``, or wrap each in `CalibratedVerifier`. The threshold is learned on the
    fused scores, and a member in which a step has learned the voices is refitted whole, as by
    `TunedThresholdVerifierCV`. A member's parameters are named ``<name>__<parameter>``.

    Parameters
    ----------
    estimators : list of (str, estimator)
    weights : sequence of float, default=None
        One per member, scaled to add up to 1. By default they are equal.
    background : label or collection of labels, default=None
        Given to every member's verifier. By default they keep their own.
    false_accept_rate : float, default=0.01
        The share of strangers to accept. The members' own thresholds are not used.
    threshold : float, default=None
        Use this threshold for the fused scores, and learn none.

    Attributes
    ----------
    estimators_ : list of the fitted members
    classes_ : ndarray of shape (n_classes,)
    speakers_ : ndarray of shape (n_speakers,)
    threshold_, identify_threshold_ : float, or None if there are too few impostors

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

    members_: list[Model]
    weights_: np.ndarray

    def __init__(
        self,
        estimators: Sequence[tuple[str, Model]],
        *,
        weights: Sequence[float] | None = None,
        background: Background = None,
        false_accept_rate: float = 0.01,
        threshold: float | None = None,
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.background = background
        self.false_accept_rate = false_accept_rate
        self.threshold = threshold

    def _members(self) -> dict[str, Model]:
        try:
            return dict(self.estimators)
        except TypeError, ValueError:  # fit reports this; get_params and set_params may not
            return {}

    def get_params(self, deep: bool = True) -> dict[str, object]:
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
    def estimators_(self) -> list[Model]:
        """The fitted members."""
        pairs = zip(self.members_, self._members().values(), strict=True)
        return [ours if type(ours) is type(given) else ours.estimator_ for ours, given in pairs]

    @property
    def named_estimators_(self) -> Bunch:
        """The fitted members by name."""
        return Bunch(**dict(zip(self._members(), self.estimators_, strict=True)))

    def fit(self, X: Utterances, y: ArrayLike, origin: ArrayLike | None = None) -> Self:
        """Fit a copy of each member.

        Parameters
        ----------
        X : sequence of n_utterances items, as the members take them
        y : array of shape (n_utterances,)
        origin : array of shape (n_utterances,), default=None
            Equal values mark copies of one recording, which no internal split separates.
        """
        members = [clone(member) for member in self._members().values()]
        if not members or len(members) != len(self.estimators):
            raise ValueError("estimators must be a list of (name, estimator) with distinct names.")
        weights = np.ones(len(members)) if self.weights is None else np.array(self.weights, float)
        if weights.shape != (len(members),) or not (weights.min() >= 0 and weights.sum() > 0):
            raise ValueError(f"weights must be {len(members)} numbers from 0 up, and not all 0.")
        self._check_inner(members)
        shared: dict[str, object] = {
            "false_accept_rate": self.false_accept_rate,
            "threshold": self.threshold,
        }
        shared |= {} if self.background is None else {"background": self.background}
        # In the same order of recordings the members run the same trials, whose scores add up.
        X = decoded(self, X)
        origin = check_origin(origin, X)
        kept = None
        for i, member in enumerate(members):
            verifier: Model = verifier_in(member)
            verifier.set_params(**{k: x for k, x in shared.items() if hasattr(verifier, k)})
            unfitted = clone(member)
            if learned_step(fit_with_origin(member, X, y, origin)) is not None:
                kept = self._shareable(X) if kept is None else kept
                members[i] = TunedThresholdVerifierCV(unfitted).adopt(member, kept, y, origin)
        if len({tuple(final_step(member).background_) for member in members}) > 1:
            raise ValueError("The members have different backgrounds. Set background= here.")
        self.members_, self.weights_ = members, weights / weights.sum()
        self._gather(is_new=True)
        return self

    def _shareable(self, X: Utterances) -> Utterances:
        """Recordings that all members can keep without a copy each."""
        return owned(as_items(X)) if takes_audio(self, X) else X

    def _parts(self) -> list[tuple[float, Model]]:
        return list(zip(self.weights_, self.members_, strict=True))

    def _drafts(self) -> list[Model]:
        """Copies in place of the members, which earlier snapshots still use."""
        self.members_ = list(map(snapshot, self.members_))
        return self.members_

    def _add(self, X: Utterances, y: np.ndarray, origin: np.ndarray | None) -> None:
        X = self._shareable(decoded(self, X))
        origin = check_origin(origin, X)
        for member in self._drafts():
            final_step(member).add_speech(*enrolment_input(member, X, y, origin))
        self._gather()

    def _drop(self, speaker: np.ndarray) -> None:
        for member in self._drafts():
            final_step(member).drop_speaker(speaker)
        self._gather()

    def drop_everyone(self) -> None:
        for member in self._drafts():
            final_step(member).drop_everyone()
        self._gather(is_new=True)

    def averages_frames(self) -> bool:
        return any(verifier_in(member).averages_frames() for member in self._members().values())

    def trained_on_enrolled(self) -> bool:
        return any(final_step(member).trained_on_enrolled() for member in self.members_)

    def run_trials(self, rate: float) -> Trials:
        parts = [
            final_step(member).run_trials(rate).mapped(partial(on_model_scale, member))
            for member in self.members_
        ]
        return Trials.fused(parts, self.weights_)
