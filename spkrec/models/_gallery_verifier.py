"""The verifier that is a scorer and a gallery of its models."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from spkrec._base.items import sounds_of
from spkrec._base.labels import check_names, find_impostors, group_by_label
from spkrec._base.parallel import Workers
from spkrec._base.parameters import check_count, check_option
from spkrec._base.types import Background, Utterances
from spkrec._base.validation import check_like_training, check_utterances, check_vectors
from spkrec.gallery._gallery import Gallery, rows_of, stacked, top_k
from spkrec.gallery._speech import Speech, Voices
from spkrec.models._scorer import NORMALIZATIONS, Normalized, Scorer
from spkrec.models._verifier import Evidence, Guests, Verifier
from spkrec.thresholds._folds import Fold, hold_out
from spkrec.thresholds._scoring import run_trials
from spkrec.thresholds._trials import Trials

_TESTS_PER_PASS = 1024
_NO_CONTRAST = (
    "There is one speaker (1 class), and nobody to tell them from. Add recordings of other "
    "voices to X and name their labels in background=, or enrol more speakers."
)


@dataclass(eq=False, repr=False)
class Impostors:
    """The background until the first trials, and then the folds that were made of it."""

    kept: Speech | tuple[Fold, ...]


class GalleryVerifier(Verifier):
    """A subclass learns a `Scorer`: from the background, or without one from the enrolled."""

    background: Background
    normalization: str | None
    cohort_size: int
    n_jobs: int | None = None
    verbose: int = 0
    template_: BaseEstimator  # unfitted, so that refits use the settings of the fit
    scorer_: Scorer | None  # None while too few are enrolled to learn one from
    gallery_: Gallery
    impostors_: Impostors
    vector_input_: bool
    n_features_in_: int

    def learn_scorer(self, speech: Speech, names: np.ndarray, workers: Workers) -> Scorer:
        """What all models build on. `names` says who speaks in each utterance."""
        raise NotImplementedError

    def scorer_learns(self) -> bool:
        """Whether the scorer depends on the speech that it is given."""
        return True

    def _check_training(self, items: np.ndarray) -> None:
        """Check the subclass's parameters, and that the utterances suit them."""

    def _needs_impostors(self) -> bool:
        return True

    def fit(self, X: Utterances, y: ArrayLike, origin: ArrayLike | None = None) -> Self:
        """Model each speaker. The threshold is learned when it is first needed.

        Parameters
        ----------
        X : sequence of n_utterances frame matrices, or a 2-D array of vectors
        y : array of shape (n_utterances,)
            Speaker labels, with those of the background; or 1 for the target, and 0 or -1
            for impostors. All may be the background's.
        origin : array of shape (n_utterances,), default=None
            Equal values mark copies of one recording, which no internal split separates.
        """
        self._check_decision_parameters()
        check_option("normalization", self.normalization, NORMALIZATIONS)
        check_count("cohort_size", self.cohort_size, 2)
        items = check_utterances(self, X)
        labels = check_names(y, len(items))
        self._check_training(items)
        impostors = np.unique(labels[find_impostors(self.background, labels)])
        self.impostor_labels_ = impostors
        self.background_ = impostors[:0] if self.background is None else impostors
        self.template_, self.evidence_ = clone(self), Evidence()
        speech = Speech.of(
            items[:, 0] if self.vector_input_ else items, labels, origin, sounds_of(X)
        )
        enrolment = speech.of_speakers(impostors, invert=True)
        shared = speech if self.background is None else speech.of_speakers(impostors)
        if len(impostors) == 0 and len(speech.speakers) == 1 and self._needs_impostors():
            raise ValueError(_NO_CONTRAST)
        self.scorer_ = self._normalized(self._scorer(shared), shared.of_speakers(impostors))
        self.impostors_ = Impostors(shared if len(impostors) and self.threshold is None else ())
        self._set_gallery(Gallery.of(enrolment, self._make_models))
        self.boundary_ = None
        if len(self.classes_) > len(self.speakers_):
            self.boundary_ = self._boundary(speech.of_speakers(impostors), enrolment)
        return self

    @property
    def _workers(self) -> Workers:
        return Workers(self.n_jobs, self.verbose)

    @property
    def _refits_on_change(self) -> bool:
        return len(self.impostor_labels_) == 0 and self.template_.scorer_learns()

    def _scorer(self, speech: Speech) -> Scorer:
        names = speech.voices(self.impostor_labels_) if self.scorer_learns() else speech.labels
        return self.template_.learn_scorer(speech, names, self._workers)

    def _normalized(self, scorer: Scorer, cohort: Speech) -> Scorer:
        if self.normalization is None:
            return scorer
        if len(set(names := cohort.voices(self.impostor_labels_))) < 2:
            raise ValueError(
                f"normalization={self.normalization!r} needs a cohort of impostors. Add other "
                "voices to X and name their labels in background=, or set normalization=None."
            )
        kind, size = self.normalization, self.cohort_size
        return Normalized.of(scorer, cohort, names, kind, size, self._workers)

    def _make_models(self, voices: Voices) -> dict[str, np.ndarray]:
        return {} if self.scorer_ is None else self.scorer_.make_models(voices, self._workers)

    def _boundary(self, *sides: Speech) -> float:
        """Halfway between the two classes' training scores, or above the impostors'."""
        theirs, own = (self._scores(x.take(x.originals(50)).grouped().items) for x in sides)
        strict = np.quantile(theirs, 1 - self.false_accept_rate)
        return float(max((theirs.mean() + own.mean()) / 2, strict))

    @property
    def speakers_(self) -> np.ndarray:
        """The enrolled speakers: `classes_`, less the impostor class of a two-class problem."""
        return self.gallery_.speakers

    def _set_gallery(self, gallery: Gallery) -> None:
        self.gallery_, self.classes_ = gallery, gallery.speakers
        if len(gallery.speakers) == len(self.impostor_labels_) == 1:
            self.classes_ = np.union1d(gallery.speakers, self.impostor_labels_)

    def _relearn(self, speech: Speech) -> None:
        is_enough = len(speech.speakers) > 1 or not self._needs_impostors()
        self.scorer_ = self._scorer(speech) if is_enough else None
        self._set_gallery(Gallery.of(speech, self._make_models))

    def _add(self, X: Utterances, y: np.ndarray, origin: np.ndarray | None) -> None:
        check = partial(check_vectors, reset=False) if self.vector_input_ else check_like_training
        added = Speech.of(check(self, X), y, origin, sounds_of(X))
        if not self._refits_on_change:
            self._set_gallery(self.gallery_.with_speech(added, self._make_models))
        else:
            self._relearn(self._enrolment() + added if self.gallery_.blocks else added)

    def _drop(self, speaker: np.ndarray) -> None:
        if self._refits_on_change:
            self._relearn(self._enrolment().of_speakers(speaker, invert=True))
        else:
            self._set_gallery(self.gallery_.without(speaker))

    def drop_everyone(self) -> None:
        self._set_gallery(Gallery())
        self.evidence_ = Evidence()

    def trained_on_enrolled(self) -> bool:
        return (
            self._needs_impostors() and not len(self.background_) and self.template_.scorer_learns()
        )

    def _enrolment(self) -> Speech:
        return self.gallery_.speech(self.speakers_)

    def _fitted_scorer(self) -> Scorer:
        if self.scorer_ is None:
            raise ValueError(_NO_CONTRAST)
        return self.scorer_

    def _score_blocks(self, items: np.ndarray) -> Iterator[np.ndarray]:
        scorer, workers = self._fitted_scorer(), self._workers
        tests = scorer.make_tests(items, workers)
        return (scorer.score(tests, block.models, workers) for block in self.gallery_.blocks)

    def _scores(self, items: np.ndarray) -> np.ndarray:
        parts = self._score_blocks(items) if self.gallery_.blocks else ()
        return np.hstack([np.empty((len(items), 0)), *parts])

    def score_speakers(self, X: Utterances) -> np.ndarray:
        return self._scores(check_like_training(self, X))

    def best_speakers(self, X: Utterances, k: int) -> tuple[np.ndarray, np.ndarray]:
        items = check_like_training(self, X)
        passes = np.array_split(items, 1 + len(items) // _TESTS_PER_PASS)
        speakers, scores = zip(*(top_k(self._score_blocks(x), k) for x in passes), strict=True)
        return np.concatenate(speakers), np.concatenate(scores)

    def score_pairs(
        self, X: Utterances, modelled: np.ndarray, tested: np.ndarray, guests: Guests = ()
    ) -> np.ndarray:
        items, scorer, workers = check_like_training(self, X), self._fitted_scorer(), self._workers
        (wanted, columns), (used, rows) = (
            np.unique(x, return_inverse=True) for x in (modelled, tested)
        )
        enrolled, others = np.split(wanted, [wanted.searchsorted(len(self.speakers_))])
        tables = [self.gallery_.models(self.speakers_[enrolled])] if len(enrolled) else []
        if len(others):
            names, own = zip(*(guests[i] for i in others - len(self.speakers_)), strict=True)
            starts = np.cumsum([0, *map(len, own[:-1])])
            tables.append(
                self._make_models(
                    Voices(items[np.concatenate(own)], starts, np.array(names, object))
                )
            )
        models, tests = stacked(tables), scorer.make_tests(items[used], workers)
        if len(used) * len(wanted) <= 4 * len(tested):
            return scorer.score(tests, models, workers)[rows, columns].astype(np.float64)
        scores = np.empty(len(tested))
        for column, trials in group_by_label(range(len(tested)), columns).items():
            pair = rows_of(tests, rows[trials]), rows_of(models, np.array([column]))
            scores[trials] = scorer.score(*pair, workers)[:, 0]
        return scores

    def _most_impostor_recordings(self) -> float:
        kept = self.impostors_.kept
        return len(kept) if isinstance(kept, Speech) else super()._most_impostor_recordings()

    def run_trials(self, rate: float) -> Trials:
        return self._trials(rate, clone(self.template_), hold_out_enrolled=self._refits_on_change)

    def _trials(self, rate: float, template: BaseEstimator, *, hold_out_enrolled: bool) -> Trials:
        folds = self._enrolment() if hold_out_enrolled else self.impostors_.kept
        if isinstance(folds, Speech):
            template.set_params(threshold=np.inf)  # so that no fold keeps the background
            folds = hold_out(template, folds, self.impostor_labels_, rate)
            self.impostors_.kept = () if hold_out_enrolled else folds
        speech_of = self.gallery_.speech
        return run_trials(self, speech_of, folds, rate, learns_speakers=hold_out_enrolled)
