"""The verifier that keeps one model per speaker: roles of labels, cohorts, trials, gallery."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from spkrec._base.labels import check_labels, find_impostors, group_by_label, has_label
from spkrec._base.parallel import frame_batches, parallel_map
from spkrec._base.parameters import check_count, check_option
from spkrec._base.splitting import check_origin
from spkrec._base.validation import check_like_training
from spkrec.models import _normalization as norm
from spkrec.models._classifier import Verifier, check_same_kind
from spkrec.models._threshold import (
    FEWEST_VOICES,
    N_FOLDS,
    evenly,
    excerpt,
    is_enough,
    warn_of_shared_voice,
)

Items = list[np.ndarray]
# A voice's recordings, each being its own utterance and then any degraded copies of it.
Voices = dict[Any, list[Items]]
Model = dict[str, Any]

_MOST_HELD_OUT_MODELS = 32


def _voices(items: Items, labels: np.ndarray, origin: np.ndarray) -> Voices:
    return {
        label: list(group_by_label([items[i] for i in own], origin[own]).values())
        for label, own in group_by_label(range(len(items)), labels).items()
    }


def _utterances(voices: Voices) -> dict[Any, Items]:
    return {key: [item for copies in own for item in copies] for key, own in voices.items()}


def _originals(voices: Voices, most: float) -> list[tuple[Any, np.ndarray]]:
    return evenly([(key, copies[0]) for key, own in voices.items() for copies in own], most)


def _owned(voices: Voices) -> Voices:
    """Copies, which neither change with the user's arrays nor keep other speakers' alive."""
    return {key: [[x.copy() for x in copies] for copies in own] for key, own in voices.items()}


def _subset(voices: Voices, keys: Any) -> Voices:
    return {key: voices[key] for key in keys}


class ModelVerifier(Verifier):
    """A subclass says what all speakers share, how to model one, and how to score.

    Fitted state is arrays in lists and dicts, which is what `save` can store.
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
        """Model each speaker, and learn the accept threshold.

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
        items = check_like_training(self, X, reset=True)
        labels = check_labels(y, len(items))
        voices = _voices(items, labels, check_origin(origin, len(items)))
        impostors = self._take_impostors(voices)
        self._check_training(items)
        self._fit_voices(impostors, _owned(voices))
        return self

    def _take_impostors(self, voices: Voices) -> Voices:
        """Remove the voices that are impostors only from `voices`, and return them."""
        labels = np.array(list(voices))
        self.impostor_labels_ = labels[find_impostors(self.background, labels)]
        self.background_ = labels[:0] if self.background is None else self.impostor_labels_
        impostors = {label: voices.pop(label) for label in self.impostor_labels_.tolist()}
        if not voices:
            raise ValueError("Every label in y is in background=. Add a speaker to enrol.")
        self._check_contrast(len(voices))
        if len(impostors) == 1:  # one label does not tell impostors apart, but recordings do
            ((label, recordings),) = impostors.items()
            impostors = {f"{label}\0{i}": [copies] for i, copies in enumerate(recordings)}
        if self.normalization is not None and len(impostors) < 2:
            raise ValueError(
                f"normalization={self.normalization!r} needs a cohort of impostors. Add other "
                "voices to X and name their labels in background=, or set normalization=None."
            )
        return impostors

    def _check_contrast(self, n_speakers: int) -> None:
        if n_speakers == 1 and not len(self.impostor_labels_) and self._needs_impostors():
            raise ValueError(
                "There is one speaker (1 class), and nobody to tell them from. Add recordings "
                "of other voices to X and name their labels in background=, or enrol more speakers."
            )

    def _fit_voices(self, impostors: Voices, enrolment: Voices) -> None:
        self._fit_basis(impostors, enrolment)
        self.held_out_ = self._hold_out(impostors, enrolment)
        self._set_gallery(enrolment, self._enrol(enrolment))
        self.fallback_threshold_ = None
        if self.threshold_ is None and len(self.impostor_labels_):
            # Two-class predict must decide even so; only the training scores are left to go by.
            sides = [[x for _, x in _originals(v, 100)] for v in (impostors, enrolment)]
            theirs, own = (self._scores(side, self.models_).max(axis=1) for side in sides)
            strict = np.quantile(theirs, 1 - self.false_accept_rate)
            self.fallback_threshold_ = float(max((theirs.mean() + own.mean()) / 2, strict))

    def _fit_basis(self, impostors: Voices, enrolment: Voices) -> None:
        """Everything that comes before the speakers' models."""
        self._fit_shared(
            _utterances(impostors | enrolment if self.background is None else impostors)
        )
        self.cohort_models_, self.cohort_utterances_ = [], []
        if self.normalization in ("t", "s", "as"):
            cohort = _subset(impostors, evenly(list(impostors), norm.MOST_COHORT_MODELS))
            self.cohort_models_ = self._make_models(_utterances(cohort))
        if self.normalization in ("z", "s", "as"):
            originals = _originals(impostors, norm.MOST_COHORT_RECORDINGS)
            self.cohort_utterances_ = [excerpt(item) for _, item in originals]

    def _enrol(self, voices: Voices) -> list[Model]:
        models = self._make_models(_utterances(voices))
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
        return self._scores(check_like_training(self, X, reset=False), self.models_)

    def _trial_scores(self, X: Any, modelled: np.ndarray, tested: np.ndarray) -> np.ndarray:
        items, n_speakers = check_like_training(self, X, reset=False), len(self.models_)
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

    def _hold_out(self, impostors: Voices, enrolment: Voices) -> list[dict[str, Any]]:
        """Copies of this verifier that each lack a third of the impostors, with their speech.

        Without a background, the impostors are the enrolled speakers. Folds are added only
        until they give enough trials.
        """
        if self.threshold is not None:
            return []
        voices, rate = impostors or enrolment, self.false_accept_rate
        n_models = 1 if impostors else min(len(voices) * (1 - 1 / N_FOLDS), _MOST_HELD_OUT_MODELS)
        # With a background, later speakers will add trials; without, there is a refit for them.
        n_recordings = sum(map(len, voices.values()))
        if not is_enough(len(voices), n_recordings, np.inf if impostors else n_models, rate):
            return []
        folds: list[dict[str, Any]] = []
        n_voices = n_recordings = 0
        for fold in range(N_FOLDS):
            unseen = _subset(voices, list(voices)[fold::N_FOLDS])
            seen = _subset(voices, [key for key in voices if key not in unseen])
            verifier = clone(self).set_params(**{"verbose": 0} if self.verbose else {})
            verifier.vector_input_ = self.vector_input_
            verifier._fit_basis(*((seen, enrolment) if impostors else ({}, seen)))
            probes = [excerpt(item) for _, item in _originals(unseen, max(3 / rate, 100))]
            folds.append({"verifier": verifier, "voices": list(unseen), "utterances": probes})
            n_voices, n_recordings = n_voices + len(unseen), n_recordings + len(probes)
            if n_voices >= 10 and is_enough(n_voices, n_recordings, n_models / 1.5, rate):
                break
        return folds

    def _run_trials(self) -> dict[str, dict[str, Any]] | None:
        """Scores of voices that the scored model was not trained on; None if they are too few."""
        speakers, rate = self.enrolment_, self.false_accept_rate
        held_out, n_pairs, n_voices = [], 0, 0
        for fold in self.held_out_:
            modelled = [key for key in speakers if key not in set(fold["voices"])]
            verifier = fold["verifier"]
            models = verifier._enrol(_subset(speakers, evenly(modelled, _MOST_HELD_OUT_MODELS)))
            held_out.append(verifier._scores(fold["utterances"], models).ravel())
            n_voices += len(fold["voices"])
            n_pairs += len(fold["voices"]) * len(models)
        n_trials, n_models = sum(map(len, held_out)), n_pairs / max(n_voices, 1)
        if not held_out or not is_enough(n_voices, n_trials / n_models, n_models, rate):
            return None
        trials = {"held_out": {"scores": np.concatenate(held_out), "n_pairs": n_pairs}}
        if len(self.background_) and len(speakers) > 1:
            # These impostors share the users' microphones and rooms; the background may not.
            owners, items = zip(*_originals(speakers, max(6 / rate, 100)), strict=True)
            scores = self._scores([excerpt(item) for item in items], self.models_)
            is_own = np.array(owners)[:, None] == self.speakers_
            warn_of_shared_voice(scores, is_own, self.speakers_)
            trials["enrolled"] = {
                "scores": scores[~is_own],
                "n_pairs": len(set(owners)) * (len(speakers) - 1),
            }
        if len(self.background_) and len(speakers) < FEWEST_VOICES:
            own_scores = self._own_scores()
            trials |= {"own": {"scores": own_scores}} if len(own_scores) else {}
        return trials

    def _own_scores(self) -> np.ndarray:
        """Each speaker's last recording, against a model of their others."""
        voices = {key: own for key, own in self.enrolment_.items() if len(own) > 1}
        if not voices:
            return np.empty(0)
        models = self._enrol({key: own[:-1] for key, own in voices.items()})
        return (
            self._scores([excerpt(own[-1][0]) for own in voices.values()], models).diagonal().copy()
        )

    def _set_gallery(self, enrolment: Voices, models: list[Model]) -> None:
        self.enrolment_, self.models_ = enrolment, models
        self.classes_ = self.speakers_ = np.array(list(enrolment))
        if len(enrolment) == len(self.impostor_labels_) == 1:
            self.classes_ = np.union1d(self.speakers_, self.impostor_labels_)
        self.trials_ = self._run_trials()
        if not len(self.impostor_labels_):
            self.held_out_ = []  # they hold enrolled speech, and any change refits them
        self._set_thresholds()

    def _change_gallery(self, enrolment: Voices, changed: Sequence) -> None:
        enrolment = _subset(enrolment, sorted(enrolment))
        if not len(self.impostor_labels_):
            self._fit_voices({}, enrolment)
            return
        models = dict(zip(self.enrolment_, self.models_, strict=True))
        if changed:
            models.update(zip(changed, self._enrol(_subset(enrolment, changed)), strict=True))
        self._set_gallery(enrolment, [models[key] for key in enrolment])

    def _enroll(self, X: Any, y: Any, origin: Any) -> None:
        items = check_like_training(self, X, reset=False)
        labels = check_labels(y, len(items))
        check_same_kind(self.speakers_, labels)
        if (taken := has_label(self.impostor_labels_.tolist(), labels)).any():
            raise ValueError(
                f"{labels[taken][0].item()!r} is an impostor label of this model. Enrol the "
                "speaker under another label; to change the background, fit again."
            )
        added = _owned(_voices(items, labels, check_origin(origin, len(items))))
        if len(self.impostor_labels_) > len(self.background_) and set(added) != {1}:
            raise ValueError(
                "This is a two-class model, whose labels mean impostor and target. To enrol "
                "more speakers, fit with speaker names as labels."
            )
        merged = {key: self.enrolment_.get(key, []) + own for key, own in added.items()}
        self._change_gallery(self.enrolment_ | merged, list(merged))

    def _remove(self, speaker: Any) -> None:
        self._check_contrast(len(self.enrolment_) - 1)
        self._change_gallery({k: v for k, v in self.enrolment_.items() if k != speaker}, [])
