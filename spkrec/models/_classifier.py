"""What every classifier is: scores of enrolled speakers, and a gallery that threads can share."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from spkrec._base.parallel import Lock
from spkrec._base.types import Utterances
from spkrec.gallery._gallery import top_k
from spkrec.metrics import cir_scorer


def decision_from(scores: np.ndarray) -> np.ndarray:
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


class SpeakerClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose speakers can change while other threads use it.

    Fitted attributes are replaced and never altered, so a shallow copy is a snapshot. Whoever
    reads two of them works on a copy. Whoever changes them does so in `changing`.
    """

    # With routing on, a Pipeline's `score` hands on sample_weight=None, and needs a taker.
    __metadata_request__score: ClassVar = {"sample_weight": None}

    classes_: np.ndarray

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __getstate__(self) -> dict[str, object]:
        return vars(self).copy()

    def writing(self) -> Lock:
        """The lock that whoever changes it holds."""
        return self.__dict__.setdefault("_writing", Lock())

    @contextmanager
    def changing(self) -> Iterator[Self]:
        """A draft for `add_speech` and `drop_speaker`, which takes effect at once or not at all."""
        with self.writing():
            yield (draft := copy(self))
            self.__dict__.update({name: x for name, x in vars(draft).items() if name.endswith("_")})

    @property
    def speakers_(self) -> np.ndarray:
        """The enrolled speakers, sorted."""
        return self.classes_

    def add_speech(self, X: Utterances, y: np.ndarray, origin: np.ndarray | None) -> None:
        """The work of `spkrec.enroll`, on a draft."""
        raise NotImplementedError

    def drop_speaker(self, speaker: np.ndarray) -> None:
        """The work of `spkrec.remove_speaker`, on a draft."""
        raise NotImplementedError

    def score_speakers(self, X: Utterances) -> np.ndarray:
        """Scores of shape (n_utterances, n_speakers), in the order of `speakers_`."""
        raise NotImplementedError

    def best_speakers(self, X: Utterances, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions in `speakers_` of each utterance's k best, and their scores."""
        return top_k(iter([self.score_speakers(X)]), k)

    def _now(self) -> Self:
        check_is_fitted(self)
        return copy(self)

    def score_samples(self, X: Utterances) -> np.ndarray:
        """Scores of shape (n_utterances, n_classes), in the order of `classes_`."""
        return self._now().score_speakers(X)

    def decision_function(self, X: Utterances) -> np.ndarray:
        """`score_samples`; for two classes, of shape (n_utterances,) and favouring the second."""
        return decision_from(self.score_samples(X))

    def predict(self, X: Utterances) -> np.ndarray:
        """The best enrolled speaker for each utterance, of shape (n_utterances,)."""
        now = self._now()
        if len(now.speakers_) == 0:
            raise ValueError("Nobody is enrolled. Add a speaker with enroll(model, X, name).")
        return now.speakers_[now.best_speakers(X, 1)[0][:, 0]]

    def score(self, X: Utterances, y: ArrayLike) -> float:
        """The CIR of `predict`."""
        return cir_scorer(self, X, y)
