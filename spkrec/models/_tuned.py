"""A threshold from refitting a whole pipeline."""

from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import BaseCrossValidator

from spkrec._base.composition import enrolment_input, final_step, snapshot
from spkrec._base.items import Audio, Degraded, is_copy, object_array, sounds_of
from spkrec._base.labels import check_names, is_two_class
from spkrec._base.parameters import check_count
from spkrec._base.splitting import fit_with_origin
from spkrec._base.types import Column, Model, Utterances
from spkrec._base.validation import as_items, holds_vectors
from spkrec.audio._batch import decoded, reader_for
from spkrec.features._screening import takes_audio
from spkrec.features._speech import listen
from spkrec.gallery._speech import Speech
from spkrec.models._meta import MetaVerifier, verifier_in
from spkrec.thresholds._folds import hold_out
from spkrec.thresholds._scoring import run_trials
from spkrec.thresholds._trials import NoThresholdError, Trials

_TOO_FEW = "too few speakers are left to fit its steps on. Enrol enough of them in one call"


class TunedThresholdVerifierCV(MetaVerifier):
    """Learn a pipeline's thresholds by refitting all of it without some speakers.

    A step that is fitted on the enrolled speakers, such as an embedder, `NAP`, PCA or LDA, sets
    them further apart than it will set a stranger. Only voices that no step has heard show how
    high strangers score. This keeps its input, so that `enroll` and `remove_speaker` refit too.

    Parameters
    ----------
    estimator : Pipeline that ends in a verifier
        Steps that learn nothing can stand before this wrapper, and then run only once.
    false_accept_rate : float, default=0.01
        The share of strangers to accept.
    cv : int or splitter, default=3
        The number of folds, or a splitter such as ``GroupKFold``, whose groups are the speakers.
        Folds run when a threshold is first needed, until they have given enough trials.
    threshold : float, default=None
        Use this threshold, and learn none.

    Attributes
    ----------
    estimator_ : the estimator, fitted on everyone; None while `remove_speaker` has left too few
    classes_ : ndarray of shape (n_classes,)
    speakers_ : ndarray of shape (n_speakers,)
    threshold_, identify_threshold_ : float, or None if there are too few impostors

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.decomposition import PCA
    >>> from sklearn.pipeline import make_pipeline
    >>> from spkrec import CosineVerifier, TunedThresholdVerifierCV, verify
    >>> X, y = make_blobs(200, n_features=30, centers=20, random_state=0)
    >>> model = TunedThresholdVerifierCV(make_pipeline(PCA(15), CosineVerifier())).fit(X, y)
    >>> verify(model, X[:2], y[0])
    array([ True, False])
    """

    estimator_: Model | None
    kept_: Speech | Trials  # a file of format 1 has only the trials

    def __init__(
        self,
        estimator: Model,
        false_accept_rate: float = 0.01,
        cv: int | BaseCrossValidator = 3,
        *,
        threshold: float | None = None,
    ) -> None:
        self.estimator = estimator
        self.false_accept_rate = false_accept_rate
        self.cv = cv
        self.threshold = threshold

    def fit(self, X: Utterances, y: ArrayLike, origin: ArrayLike | None = None) -> Self:
        """Fit a copy of the estimator, and keep X.

        Parameters
        ----------
        X : sequence of n_utterances items, as the estimator takes them
        y : array of shape (n_utterances,)
        origin : array of shape (n_utterances,), default=None
            Equal values mark copies of one recording, which no fold separates.
        """
        self._check_inner([self.estimator])
        if self.threshold is None and verifier_in(self.estimator).threshold is not None:
            raise ValueError(
                "The verifier inside has a threshold=, but it is the wrapper that decides. Set "
                "that on the TunedThresholdVerifierCV, or leave the wrapper out."
            )
        if not hasattr(self.cv, "split"):
            check_count("cv, unless it is a splitter,", self.cv, 2)
        X = decoded(self, X)
        return self.adopt(fit_with_origin(clone(self.estimator), X, y, origin), X, y, origin)

    def adopt(self, fitted: Model, X: Utterances, y: ArrayLike, origin: ArrayLike | None) -> Self:
        """Finish `fit`, with an estimator that is already fitted on X and y."""
        self.estimator_ = fitted
        self._gather(is_new=True)
        self.kept_ = self._keep(X, check_names(y, len(np.asarray(y))), origin)
        return self

    def _keep(self, X: Utterances, labels: np.ndarray, origin: ArrayLike | None) -> Speech:
        sounds = sounds_of(X)
        if takes_audio(self, X):
            read = reader_for(self)
            X = object_array(
                [x if isinstance(x, Audio | Degraded) else read(x) for x in as_items(X)]
            )
            if len(self.impostor_labels_):
                sounds = [None if is_copy(item) else listen(read(item)) for item in X]
        elif not hasattr(X, "columns"):
            X = np.array(as_items(X)) if holds_vectors(X) else object_array(as_items(X))
        return Speech.of(cast(Column, X), labels, origin, sounds)

    def averages_frames(self) -> bool:
        return verifier_in(self.estimator).averages_frames()

    def _parts(self) -> list[tuple[float, Model]]:
        if self.estimator_ is None:
            raise NotFittedError(f"This model cannot score: {_TOO_FEW}.")
        return [(1, self.estimator_)]

    def _refit(self, speech: Speech) -> None:
        # Two speakers who are numbered 0 and 1 must not turn into impostor and target.
        is_ambiguous = len(self.impostor_labels_) == 0 and is_two_class(speech.speakers)
        labels = speech.labels.astype(str) if is_ambiguous else speech.labels
        template = self.estimator if self.estimator_ is None else self.estimator_
        self.estimator_ = fit_with_origin(clone(template), speech.X, labels, speech.origin)
        self._gather()
        self.classes_ = speech.speakers if is_ambiguous else self.classes_

    def _add(self, X: Utterances, y: np.ndarray, origin: np.ndarray | None) -> None:
        if not isinstance(self.kept_, Speech):
            raise ValueError(
                "This model has learned from its speakers, and was saved without the speech "
                "that it needs to learn another. Fit it again, with everyone's recordings."
            )
        X = decoded(self, X)
        if self.estimator_ is not None:
            enrolment_input(self.estimator_, X, y, origin)  # so that errors name the items of X
        self.kept_ += self._keep(X, y, origin)
        self._refit(self.kept_)

    def _drop(self, speaker: np.ndarray) -> None:
        if not isinstance(self.kept_, Speech):
            self.estimator_ = snapshot(self._first)
            final_step(self.estimator_).drop_speaker(speaker)
            self._gather()
            return
        self.kept_ = self.kept_.of_speakers(speaker, invert=True)
        try:
            self._refit(self.kept_)
        except ValueError:  # too few remain, and the old fit holds the one who has left
            self.estimator_, self.classes_ = None, np.setdiff1d(self.speakers_, speaker)

    def run_trials(self, rate: float) -> Trials:
        model, speech, impostors = self.estimator_, self.kept_, self.impostor_labels_
        if isinstance(speech, Trials):
            return speech
        if model is None:
            raise NoThresholdError(_TOO_FEW)
        if not (folds := hold_out(model, speech, impostors, rate, self.cv)):
            raise NoThresholdError("it has too few impostors")
        return run_trials(model, speech.of_speakers, folds, rate, learns_speakers=True)
