"""The interfaces of classifiers and verifiers, all derived from the speakers' scores."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from spkrec._base.history import History
from spkrec._base.labels import differ_in_kind
from spkrec._base.parameters import check_between
from spkrec.metrics import cir_scorer, neg_eer_scorer
from spkrec.models._threshold import (
    TrialScores,
    is_enough,
    keeps_scale,
    strictest_threshold,
    upper_quantile,
)
from spkrec.models._trials import refit_trials


def decision_from(scores: np.ndarray) -> np.ndarray:
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def speaker_indices(speakers: np.ndarray, labels: Any) -> np.ndarray:
    """Where each label is among the sorted speakers; one who is not enrolled is an error."""
    labels = np.array(np.asarray(labels).tolist(), ndmin=1)
    known = np.zeros(len(labels), dtype=bool)
    if labels.dtype != object and not differ_in_kind(labels, speakers):
        indices = np.minimum(np.searchsorted(speakers, labels), len(speakers) - 1)
        known = speakers[indices] == labels
    if not known.all():
        raise ValueError(
            f"Speaker {labels[~known].tolist()[0]!r} is not enrolled. The {len(speakers)} "
            f"enrolled speakers include {speakers[:5].tolist()}; enroll() adds one."
        )
    return indices


def check_same_kind(speakers: np.ndarray, labels: np.ndarray) -> None:
    if differ_in_kind(labels, speakers):
        raise ValueError(
            f"The new label {labels[0].item()!r} is not of the type of the enrolled ones, such "
            f"as {speakers[0].item()!r}. Use strings for all speakers, or numbers for all."
        )


class SpeakerClassifier(ClassifierMixin, BaseEstimator):
    """A classifier with one score per utterance and class, and a gallery that can change.

    The gallery methods replace attributes and never change them in place, so that a failed
    call can be undone.
    """

    classes_: np.ndarray

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def score_samples(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def _enroll(self, X: Any, y: Any, origin: Any) -> None:
        raise NotImplementedError

    def _remove(self, speaker: Any) -> None:
        raise NotImplementedError

    def decision_function(self, X: Any) -> np.ndarray:
        """`score_samples`; for two classes, of shape (n_utterances,) and favouring the second."""
        return decision_from(self.score_samples(X))

    def predict(self, X: Any) -> np.ndarray:
        """The best class for each utterance, of shape (n_utterances,)."""
        best = self.score_samples(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any) -> float:
        """The CIR of `predict`."""
        return cir_scorer(self, X, y)


class Verifier(SpeakerClassifier):
    """A classifier that also accepts or rejects, by a threshold learned from impostor trials.

    Trials that need only the enrolled speakers wait until the threshold is first asked for.
    """

    false_accept_rate: float
    threshold: float | None
    speakers_: np.ndarray
    impostor_labels_: np.ndarray
    fallback_threshold_: Any
    _pools_frames = False

    def _run_trials(self, rate: float) -> TrialScores:
        raise NotImplementedError

    def _speaker_scores(self, X: Any) -> np.ndarray:
        """Scores of shape (n_utterances, n_speakers)."""
        raise NotImplementedError

    def _trial_scores(self, X: Any, modelled: np.ndarray, tested: np.ndarray) -> np.ndarray:
        """One score per trial, of the utterance `tested` against the speaker `modelled`.

        After the enrolled speakers, `modelled` counts on through the utterances of X, each as a
        speaker of its own.
        """
        raise NotImplementedError

    def _check_decision_parameters(self) -> None:
        check_between("false_accept_rate", self.false_accept_rate, 0, 1)
        if self.threshold is not None:
            check_between("threshold", self.threshold, -np.inf, inclusive=True)

    def _refit_front_end(
        self, history: History, labels: np.ndarray, origin: np.ndarray, *, needed: bool
    ) -> None:
        """Run the trials that need the training data, or note what stands in their way."""
        self.n_refitted_steps_ = len(history.steps)
        self.refit_trials_: TrialScores = {}
        self.fitted_speakers_ = np.unique(labels)
        self.obstacle_: str | None = None
        if self.threshold is not None:
            self.obstacle_ = "it was fitted with threshold= set, and so ran no trials"
        elif needed:
            try:
                self.refit_trials_ = refit_trials(self, history, labels, origin)
            except ValueError as error:  # as when PCA is to keep more components than are left
                self.obstacle_ = f"its front end cannot be refitted without some voices ({error})"

    def _reset_thresholds(self) -> None:
        self.fitted_speakers_ = np.intersect1d(self.fitted_speakers_, self.speakers_)
        self.thresholds_by_rate_: dict[float, tuple[float | None, float | None]] = {}
        if len(self.impostor_labels_):  # two-class predict needs it, and the trials may warn
            self._thresholds()

    def _thresholds(self) -> tuple[float | None, float | None]:
        check_is_fitted(self)
        self._check_decision_parameters()
        if self.threshold is not None:
            return self.threshold, self.threshold
        if self.false_accept_rate not in self.thresholds_by_rate_:
            self.thresholds_by_rate_[self.false_accept_rate] = self._learn_thresholds()
        return self.thresholds_by_rate_[self.false_accept_rate]

    def _learn_thresholds(self) -> tuple[float | None, float | None]:
        rate, n_speakers = self.false_accept_rate, len(self.speakers_)
        trials = {} if self.obstacle_ else self._run_trials(rate)
        held_out = trials.get("held_out", {"scores": (), "n_pairs": 0})
        if not is_enough(len(held_out["scores"]), held_out["n_pairs"], rate):
            return None, None
        refitted = self.refit_trials_
        if refitted and not keeps_scale(refitted, trials):
            return None, None

        def threshold(per_try: float) -> float:
            if not refitted:
                return strictest_threshold(trials, per_try, n_speakers)
            # Voices that the front end knows score in tight clusters, which no tail describes.
            seen = strictest_threshold(trials, per_try, n_speakers, extrapolate=False)
            return max(seen, strictest_threshold(refitted, per_try, n_speakers))

        # To be identified as anyone, a stranger gets one try at every enrolled speaker.
        return threshold(rate), threshold(rate / n_speakers)

    @property
    def threshold_(self) -> float | None:
        """The least score that `verify` accepts; None if there were too few impostors."""
        return self._thresholds()[0]

    @property
    def identify_threshold_(self) -> float | None:
        """The least score that `identify` gives a name; None if there were too few impostors."""
        return self._thresholds()[1]

    def _accept_threshold(self, *, best_of_all: bool = False) -> float:
        threshold = self.identify_threshold_ if best_of_all else self.threshold_
        if threshold is None:
            rate = self.false_accept_rate
            reason = self.obstacle_ or f"it had too few impostors for false_accept_rate={rate}"
            raise ValueError(
                f"{type(self).__name__} has no threshold: {reason}. Fit again at this rate, with "
                f"more voices named in background= ({0.2 / rate:.0f} speakers with {1 / rate:.0f} "
                "recordings in all will do), or set threshold=. predict and score_samples need "
                "neither."
            )
        return threshold

    def speaker_thresholds(self, *, best_of_all: bool = False) -> np.ndarray:
        """The least score that `verify` accepts for each of `speakers_`; `identify`'s if asked.

        It is `threshold_`, or `identify_threshold_` with `best_of_all`, except for those who were
        enrolled after an earlier step had learned the other voices. Strangers score higher
        against them.
        """
        thresholds = np.full(len(self.speakers_), self._accept_threshold(best_of_all=best_of_all))
        trials = self.refit_trials_.get("newcomers")
        if trials and self.threshold is None:
            rate = self.false_accept_rate / (len(self.speakers_) if best_of_all else 1)
            late = ~np.isin(self.speakers_, self.fitted_speakers_)
            thresholds[late] = max(thresholds[0], upper_quantile(rate=rate, **trials))
        return thresholds

    def score_samples(self, X: Any) -> np.ndarray:
        """Scores of shape (n_utterances, n_classes), in the order of `classes_`.

        In the two-class problem, the impostor's column is the target's mirrored at the threshold.
        """
        check_is_fitted(self)
        scores = self._speaker_scores(X)
        if len(self.classes_) == len(self.speakers_):
            return scores
        undecided = self.threshold_ is None and self.fallback_threshold_ is not None
        boundary = self.fallback_threshold_ if undecided else self._accept_threshold()
        return np.where(self.classes_ == self.speakers_[0], scores, 2 * boundary - scores)

    def predict(self, X: Any) -> np.ndarray:
        """The best enrolled speaker, of shape (n_utterances,); with two classes, a decision."""
        check_is_fitted(self)
        if len(self.classes_) == 1:
            raise ValueError(
                "Only one speaker is enrolled, so predict would name them for every voice. "
                "Use verify(model, X, claimed) or identify(model, X)."
            )
        return super().predict(X)

    def score(self, X: Any, y: Any) -> float:
        """One minus the EER over all trials of X, so that a search tunes the right thing."""
        return 1 + neg_eer_scorer(self, X, y)
