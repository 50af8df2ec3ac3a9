"""A classifier that also accepts and rejects, by thresholds that it learns when first asked."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.labels import check_same_kind
from spkrec._base.parallel import Lock
from spkrec._base.parameters import check_between
from spkrec._base.types import Label, Utterances
from spkrec.features._screening import holds_speech
from spkrec.metrics import neg_eer_scorer
from spkrec.models._classifier import SpeakerClassifier
from spkrec.thresholds._priors import Prior
from spkrec.thresholds._rule import Thresholds, learn_thresholds
from spkrec.thresholds._trials import NoThresholdError, Trials

type Guests = Sequence[tuple[Label | None, np.ndarray]]
"""Speakers to model for one call: the label that each has, if any, and their rows of X."""

_USUAL_RATE = 0.01  # looser rates share its trials
_TWO_CLASS = (
    "This is a two-class model, whose labels mean impostor and target. To change who is "
    "enrolled, fit with speaker names as labels."
)


@dataclass(eq=False, repr=False)
class Evidence:
    """The trials of a gallery, once they have run. Snapshots of a verifier share them."""

    trials: Trials | None = None
    n_changes: int = 0  # speakers enrolled or removed since
    rate: float = _USUAL_RATE  # that the trials are enough for
    by_rate: dict[float, Thresholds | str] = field(default_factory=dict, init=False)
    lock: Lock = field(default_factory=Lock, init=False)

    def after_change(self, speakers: np.ndarray, *, removed: bool = False) -> Evidence:
        """Trials hold until 0.2% of the gallery has changed, or they name someone who is gone."""
        trials, n_changes = self.trials, self.n_changes + len(speakers)
        if (
            not trials
            or 500 * n_changes > trials.n_speakers
            or (removed and trials.mentions(speakers))
        ):
            return Evidence()
        evidence = Evidence(trials, n_changes, self.rate)
        evidence.by_rate.update(self.by_rate)
        return evidence


def _warn_of(thresholds: Thresholds) -> None:
    if pairs := [f"{first!r} and {second!r}" for first, second in thresholds.alike]:
        warnings.warn(
            f"{'; '.join(pairs[:10])} sound far more alike than other speakers do, so they get a "
            "stricter threshold than the rest. If they are one person, or a recording has the "
            "wrong name, remove them and enrol them again.",
            stacklevel=2,
        )
    if thresholds.is_mismatched:
        warnings.warn(
            "The one enrolled speaker was recorded very unlike the background, so the threshold "
            "is strict enough to reject most true claims. Enrol a second person, or use a "
            "background, recorded in the same way.",
            stacklevel=2,
        )


class Verifier(SpeakerClassifier):
    """Trials wait until a threshold is first needed, so that a search does not pay for them."""

    SET_AFTER_FIT: ClassVar = ("false_accept_rate", "threshold")
    SCORE_ATTRIBUTES: ClassVar = ("threshold_", "identify_threshold_", "speaker_thresholds")

    false_accept_rate: float
    threshold: float | None
    impostor_labels_: np.ndarray
    background_: np.ndarray  # those of them that background= named
    boundary_: float | None  # for a two-class `predict` that has too few impostors for trials
    evidence_: Evidence

    def averages_frames(self) -> bool:
        """Whether it averages frames into one vector before it scores them."""
        return False

    def trained_on_enrolled(self) -> bool:
        """Whether its scorer has learned from the enrolled, and so misjudges unseen speakers."""
        return True

    def network_prior(self) -> Prior | None:
        """How strangers score, if that is known without trials."""
        return None

    def drop_everyone(self) -> None:
        """Empty the gallery of a draft."""
        raise NotImplementedError

    def score_pairs(
        self, X: Utterances, modelled: np.ndarray, tested: np.ndarray, guests: Guests = ()
    ) -> np.ndarray:
        """A score per trial, of row `tested` of X against speaker `modelled`.

        The speakers are numbered through `speakers_`, and then on through `guests`.
        """
        raise NotImplementedError

    def run_trials(self, rate: float) -> Trials:
        """Score enough non-target trials to resolve a false accept rate."""
        raise NotImplementedError

    def _add(self, X: Utterances, y: np.ndarray, origin: np.ndarray | None) -> None:
        raise NotImplementedError

    def _drop(self, speaker: np.ndarray) -> None:
        raise NotImplementedError

    def add_speech(self, X: Utterances, y: np.ndarray, origin: np.ndarray | None) -> None:
        speakers = np.unique(y)
        check_same_kind(self.speakers_ if len(self.speakers_) else self.impostor_labels_, y)
        if len(taken := np.intersect1d(speakers, self.impostor_labels_)):
            raise ValueError(
                f"{taken[0].item()!r} is an impostor label of this model. Enrol the speaker "
                "under another label; to change the background, fit again."
            )
        if self.is_two_class and speakers.tolist() != [1]:
            raise ValueError(_TWO_CLASS)
        self._add(X, y, origin)
        self.evidence_ = self.evidence_.after_change(speakers)

    def drop_speaker(self, speaker: np.ndarray) -> None:
        if self.is_two_class:
            raise ValueError(_TWO_CLASS)
        self._drop(speaker)
        self.evidence_ = self.evidence_.after_change(speaker, removed=True)

    @property
    def is_two_class(self) -> bool:
        """Whether the labels mean impostor and target."""
        return len(self.impostor_labels_) > len(self.background_)

    def _check_decision_parameters(self) -> None:
        check_between("false_accept_rate", self.false_accept_rate, 0, 1)
        if self.threshold is not None:
            check_between("threshold", self.threshold, -np.inf, inclusive=True)

    def thresholds(self) -> Thresholds:
        """The thresholds for `verify` and `identify`. An error gives the reason for none."""
        now = self._now()
        now._check_decision_parameters()
        if now.threshold is not None:
            return Thresholds(now.threshold, now.threshold, {})
        evidence, rate = now.evidence_, now.false_accept_rate
        with evidence.lock:
            if rate not in evidence.by_rate:
                evidence.by_rate[rate] = now._learn(rate)
        if isinstance(found := evidence.by_rate[rate], str):
            raise NoThresholdError(
                f"{type(self).__name__} has no threshold: {found}. Fit it again at this rate, with "
                f"more voices in background= ({0.2 / rate:.0f} speakers with {1 / rate:.0f} "
                "recordings in all will do). predict and score_samples need none."
            )
        return found

    def _most_impostor_recordings(self) -> float:
        """A bound that spares a lone speaker trials which could not resolve the rate."""
        return np.inf if len(self.impostor_labels_) else 0

    def _learn(self, rate: float) -> Thresholds | str:
        prior, evidence, strictest = self.network_prior(), self.evidence_, min(rate, _USUAL_RATE)
        if len(self.speakers_) == 0:
            return "nobody is enrolled"
        if len(self.speakers_) == 1 and self._most_impostor_recordings() < 1 / rate and not prior:
            return f"it has too few impostors for a false accept rate of {rate}"
        try:
            if evidence.trials is None or evidence.rate != strictest:
                evidence.trials, evidence.rate = self.run_trials(strictest), strictest
            thresholds = learn_thresholds(
                evidence.trials, rate, prior, is_two_class=self.is_two_class
            )
        except NoThresholdError as reason:
            return str(reason)
        _warn_of(thresholds)
        return thresholds

    def __getattr__(self, name: str) -> float | None:
        # Not properties, which a notebook or a debugger would read, and so run the trials.
        if name not in ("threshold_", "identify_threshold_"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        try:
            thresholds = self.thresholds()
        except NoThresholdError:
            return None
        return thresholds.verify if name == "threshold_" else thresholds.identify

    def speaker_thresholds(self, *, best_of_all: bool = False) -> np.ndarray:
        """The least score that `verify` accepts for each of `speakers_`; `identify`'s if asked.

        It is `threshold_`, or `identify_threshold_` with `best_of_all`, except for two speakers
        who sound alike.
        """
        now = self._now()
        return now.thresholds().of(now.speakers_, open_set=best_of_all)

    def score_samples(self, X: Utterances) -> np.ndarray:
        """Scores of shape (n_utterances, n_classes), in the order of `classes_`.

        In the two-class problem, the impostor's column is the target's mirrored at the threshold.
        """
        now = self._now()
        scores = now.score_speakers(X)
        if len(now.classes_) == len(now.speakers_):
            return scores
        undecided = now.threshold_ is None and now.boundary_ is not None
        boundary = now.boundary_ if undecided else now.thresholds().verify
        return np.where(now.classes_ == now.speakers_[0], scores, 2 * boundary - scores)  # type: ignore[operator]

    def predict(self, X: Utterances) -> np.ndarray:
        """The best enrolled speaker, of shape (n_utterances,); with two classes, a decision."""
        now = self._now()
        if len(now.classes_) == 1:
            raise ValueError(
                "Only one speaker is enrolled, so predict would name them for every voice. "
                "Use verify(model, X, claimed) or identify(model, X)."
            )
        if len(now.classes_) == len(now.speakers_):
            return SpeakerClassifier.predict(now, X)
        is_target = now.classes_[now.score_samples(X).argmax(axis=1)] == now.speakers_[0]
        return np.where(is_target & holds_speech(now, X), now.speakers_, now.impostor_labels_)

    def score(self, X: Utterances, y: ArrayLike) -> float:
        """One minus the EER over all trials of X, so that a search tunes the right thing."""
        return 1 + neg_eer_scorer(self, X, y)
