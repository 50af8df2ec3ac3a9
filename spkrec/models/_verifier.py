"""The verifier that keeps one model per speaker: roles of labels, cohorts and the gallery."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from spkrec._base.history import history_of
from spkrec._base.labels import check_labels, find_impostors, group_by_label, has_label
from spkrec._base.parallel import frame_batches, parallel_map
from spkrec._base.parameters import check_count, check_option
from spkrec._base.splitting import check_origin
from spkrec._base.validation import check_like_training, check_utterances
from spkrec.models import _normalization as norm
from spkrec.models._classifier import Verifier, check_same_kind
from spkrec.models._threshold import TrialScores
from spkrec.models._trials import hold_out, run_trials
from spkrec.models._voices import (
    Items,
    Voices,
    evenly,
    excerpt,
    group_voices,
    originals,
    owned,
    split_off,
    subset,
    utterances,
    without,
)

Model = dict[str, Any]


class ModelVerifier(Verifier):
    """A subclass says what all speakers share, how to model one, and how to score.

    Fitted state is arrays in lists and dicts, which is what `save` can store. `template_` is an
    unfitted copy, so that later trials use the settings that the models were made with.
    """

    background: Any
    normalization: str | None
    cohort_size: int
    n_jobs: int | None = None
    verbose: int = 0

    def _fit_shared(self, voices: dict[Any, Items]) -> None:
        """Learn what every model builds on: from the background, or else from everyone."""

    def _make_models(self, voices: dict[Any, Items]) -> list[Model]:
        raise NotImplementedError

    def _scorer(self, models: Sequence[Model]) -> Callable[[Items], np.ndarray]:
        """The function from utterances to raw scores of shape (n_utterances, n_models)."""
        raise NotImplementedError

    def _check_training(self, items: Items) -> None:
        """Check the subclass's parameters, and that the utterances suit them."""

    def _needs_impostors(self) -> bool:
        return True

    def fit(self, X: Any, y: Any, origin: Any = None) -> Self:
        """Model each speaker, and prepare to learn the accept threshold.

        Parameters
        ----------
        X : sequence of n_utterances frame matrices, or a 2-D array of vectors
        y : array of shape (n_utterances,)
            Speaker labels, with those of the background; or 1 for the target, and 0 or -1
            for impostors.
        origin : array of shape (n_utterances,), default=None
            Equal values mark copies of one recording, which no internal split separates.
        """
        self._check_decision_parameters()
        check_option("normalization", self.normalization, norm.NORMALIZATIONS)
        check_count("cohort_size", self.cohort_size, 2)
        items = check_utterances(self, X)
        labels, origin = check_labels(y, len(items)), check_origin(origin, len(items))
        impostors, enrolment = self._assign_roles(group_voices(items, labels, origin))
        self._check_training(items)
        enrolment = owned(enrolment)
        self._fit_basis(impostors, enrolment)
        models = self._enrol(enrolment)
        self.template_, self.held_out_ = clone(self), []
        if impostors and self.threshold is None:  # the background is not kept, so this cannot wait
            self.held_out_ = hold_out(self, impostors, enrolment, self.false_accept_rate)
        history = history_of(X)
        self._refit_front_end(history, labels, origin, needed=bool(history.steps))
        self._set_gallery(enrolment, models)
        self.fallback_threshold_ = None
        if impostors and self.threshold_ is None:
            self.fallback_threshold_ = self._fallback_threshold(impostors)
        return self

    def _assign_roles(self, voices: Voices) -> tuple[Voices, Voices]:
        """The voices that are impostors only, and those to enrol."""
        labels = np.array(list(voices))
        self.impostor_labels_ = labels[find_impostors(self.background, labels)]
        self.background_ = labels[:0] if self.background is None else self.impostor_labels_
        impostors, enrolment = split_off(voices, self.impostor_labels_)
        if not enrolment:
            raise ValueError("Every label in y is in background=. Add a speaker to enrol.")
        self._check_contrast(len(enrolment))
        if self.normalization is not None and len(impostors) < 2:
            raise ValueError(
                f"normalization={self.normalization!r} needs a cohort of impostors. Add other "
                "voices to X and name their labels in background=, or set normalization=None."
            )
        return impostors, enrolment

    def _check_contrast(self, n_speakers: int) -> None:
        if n_speakers == 1 and not len(self.impostor_labels_) and self._needs_impostors():
            raise ValueError(
                "There is one speaker (1 class), and nobody to tell them from. Add recordings "
                "of other voices to X and name their labels in background=, or enrol more speakers."
            )

    def _fallback_threshold(self, impostors: Voices) -> float:
        """Two-class predict must decide even without trials; only the training scores are left."""
        sides = [[x for _, x in originals(v, 100)] for v in (impostors, self.enrolment_)]
        theirs, own = (self._scores(side, self.models_).max(axis=1) for side in sides)
        strict = np.quantile(theirs, 1 - self.false_accept_rate)
        return float(max((theirs.mean() + own.mean()) / 2, strict))

    def _fit_basis(self, impostors: Voices, enrolment: Voices) -> None:
        """Everything that comes before the speakers' models."""
        shared = impostors | enrolment if self.background is None else impostors
        self._fit_shared(utterances(shared))
        self.cohort_models_, self.cohort_utterances_ = [], []
        if self.normalization in ("t", "s", "as"):
            cohort = subset(impostors, evenly(list(impostors), norm.MOST_COHORT_MODELS))
            self.cohort_models_ = self._make_models(utterances(cohort))
        if self.normalization in ("z", "s", "as"):
            recordings = originals(impostors, norm.MOST_COHORT_RECORDINGS)
            self.cohort_utterances_ = [excerpt(item) for _, item in recordings]

    def _enrol(self, voices: Voices) -> list[Model]:
        models = self._make_models(utterances(voices))
        if self.cohort_utterances_:
            moments = self._moments(self._raw_scores(self.cohort_utterances_, models).T)
            for model, own in zip(models, moments.T, strict=True):
                model["cohort_moments"] = own.copy()
        return models

    def _moments(self, cohort_scores: np.ndarray) -> np.ndarray:
        return norm.cohort_moments(cohort_scores, self.normalization, self.cohort_size)

    def _raw_scores(self, items: Items, models: Sequence[Model]) -> np.ndarray:
        # Small tasks keep a block of scores in the cache until it is copied to the result.
        tasks = frame_batches(items, 512 if self.vector_input_ else 16_384)
        parts = parallel_map(self._scorer(models), tasks, self.n_jobs, self.verbose, "Scoring")
        scores, start = np.empty((len(items), len(models))), 0
        for part in parts:
            scores[start : start + len(part)] = part
            start += len(part)
        return scores

    def _test_moments(self, items: Items) -> np.ndarray | None:
        if not self.cohort_models_:
            return None
        return self._moments(self._raw_scores(items, self.cohort_models_))

    def _scores(
        self, items: Items, models: Sequence[Model], by_test: np.ndarray | None = None
    ) -> np.ndarray:
        by_model = None
        if self.cohort_utterances_:
            by_model = np.transpose([model["cohort_moments"] for model in models])
        by_test = self._test_moments(items) if by_test is None else by_test
        return norm.normalize(self._raw_scores(items, models), by_model, by_test)

    def _speaker_scores(self, X: Any) -> np.ndarray:
        return self._scores(check_like_training(self, X), self.models_)

    def _trial_scores(self, X: Any, modelled: np.ndarray, tested: np.ndarray) -> np.ndarray:
        items, n_speakers = check_like_training(self, X), len(self.models_)
        trials_of = group_by_label(range(len(tested)), modelled)
        models = {i: self.models_[i] for i in trials_of if i < n_speakers}
        if guests := [i for i in trials_of if i >= n_speakers]:
            voices = {f"\0{i}": [[items[i - n_speakers]]] for i in guests}
            models.update(zip(guests, self._enrol(voices), strict=True))
        scores, by_test = np.empty(len(tested)), self._test_moments(items)
        for i, trials in trials_of.items():
            rows = tested[trials]
            moments = None if by_test is None else by_test[:, rows]
            scores[trials] = self._scores([items[row] for row in rows], [models[i]], moments)[:, 0]
        return scores

    def _run_trials(self, rate: float) -> TrialScores:
        if len(self.impostor_labels_):
            return run_trials(self, self.held_out_, rate)
        return run_trials(self, hold_out(self, {}, self.enrolment_, rate), rate)

    def _set_gallery(self, enrolment: Voices, models: list[Model]) -> None:
        self.enrolment_, self.models_ = enrolment, models
        self.classes_ = self.speakers_ = np.array(list(enrolment))
        if len(enrolment) == len(self.impostor_labels_) == 1:
            self.classes_ = np.union1d(self.speakers_, self.impostor_labels_)
        self._reset_thresholds()

    def _change_gallery(self, enrolment: Voices, changed: Sequence) -> None:
        enrolment = subset(enrolment, sorted(enrolment))
        if not len(self.impostor_labels_):
            self._fit_basis({}, enrolment)
            self.template_, changed = clone(self), list(enrolment)
        models = dict(zip(self.enrolment_, self.models_, strict=True))
        if changed:
            models.update(zip(changed, self._enrol(subset(enrolment, changed)), strict=True))
        self._set_gallery(enrolment, [models[key] for key in enrolment])

    def _enroll(self, X: Any, y: Any, origin: Any) -> None:
        items = check_like_training(self, X)
        labels = check_labels(y, len(items))
        check_same_kind(self.speakers_, labels)
        if (taken := has_label(self.impostor_labels_.tolist(), labels)).any():
            raise ValueError(
                f"{labels[taken][0].item()!r} is an impostor label of this model. Enrol the "
                "speaker under another label; to change the background, fit again."
            )
        added = owned(group_voices(items, labels, check_origin(origin, len(items))))
        if len(self.impostor_labels_) > len(self.background_) and set(added) != {1}:
            raise ValueError(
                "This is a two-class model, whose labels mean impostor and target. To enrol "
                "more speakers, fit with speaker names as labels."
            )
        merged = {key: self.enrolment_.get(key, []) + own for key, own in added.items()}
        self._change_gallery(self.enrolment_ | merged, list(merged))

    def _remove(self, speaker: Any) -> None:
        self._check_contrast(len(self.enrolment_) - 1)
        self._change_gallery(without(self.enrolment_, [speaker]), [])
