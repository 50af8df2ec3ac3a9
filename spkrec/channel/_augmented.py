"""Training on degraded copies of the recordings."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin, clone
from sklearn.model_selection import check_cv
from sklearn.utils import Tags

from spkrec._base.composition import TrainingSet, Wrapper, is_search
from spkrec._base.items import Degraded, audio_like
from spkrec._base.labels import check_labels, has_label
from spkrec._base.ordering import content_keys
from spkrec._base.parameters import check_count
from spkrec._base.recoding import require_own_labels
from spkrec._base.splitting import check_origin, first_copies, fit_with_origin, splits_with_copies
from spkrec._base.types import Background, Model, Utterances
from spkrec._base.validation import as_items
from spkrec.audio._batch import map_recordings, reader_for
from spkrec.audio._load import degrade


class Augmented(Wrapper):
    """Train an estimator on the recordings and on degraded copies of them.

    Test audio is left alone, so this is safe under cross-validation. The splits that spkrec
    estimators and searches make inside it keep a recording and its copies on one side.
    `enroll` adds copies too. The copies are held in memory during `fit`.

    Parameters
    ----------
    estimator : Pipeline or search that takes recordings
    channels : sequence of channels
        Each makes one copy of every recording, at that recording's own sample rate. A Pipeline
        of channels counts as one.
    labels : label or collection of labels, default=None
        Copy only the recordings with these labels, such as the background. By default all.
    max_copies : int, default=None
        Where every channel cannot copy every recording within this number, they take turns.

    Attributes
    ----------
    estimator_ : the fitted estimator

    References
    ----------
    D. Snyder et al., "X-vectors: robust DNN embeddings for speaker recognition", ICASSP 2018.

    Examples
    --------
    >>> from spkrec import recipes
    >>> from spkrec.channel import AddNoise, Augmented
    >>> from spkrec.datasets import make_speakers
    >>> X, y = make_speakers(3, 2, return_X_y=True)
    >>> model = Augmented(recipes.mfcc_gmm(), [AddNoise(snr=10)]).fit(X, y)
    >>> model.score(AddNoise(snr=10, random_state=1).transform(X), y)
    1.0
    """

    def __init__(
        self,
        estimator: Model,
        channels: Sequence[TransformerMixin],
        *,
        labels: Background = None,
        max_copies: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.channels = channels
        self.labels = labels
        self.max_copies = max_copies

    def fit(
        self,
        X: Utterances,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        origin: ArrayLike | None = None,
    ) -> Self:
        """Fit a copy of the estimator on X and the degraded copies.

        Parameters
        ----------
        X : sequence of n_utterances recordings
        y : array of shape (n_utterances,)
        groups : array of shape (n_utterances,), default=None
            For the splitter, if the estimator is a search.
        origin : array of shape (n_utterances,), default=None
            Equal values mark items that are copies of one recording already.
        """
        given = check_labels(y, len(as_items(X)))
        require_own_labels(given, has_background=self.labels is not None)
        if self.labels is not None and not has_label(self.labels, given).any():
            raise ValueError(
                "None of the labels to copy, such as a background's, occurs in y. Add those "
                "recordings to X and their labels to y, and pass the labels, not files or a folder."
            )
        estimator = clone(self.estimator)
        if is_search(estimator):
            first = first_copies(origin, given)[np.concatenate(self._sources(X, given))]
            originals = np.unique(first)
            cv = check_cv(estimator.cv, given, classifier=True)
            sessions = None if groups is None else np.asarray(groups)[originals]
            splits = cv.split(originals, given[originals], sessions)
            estimator.cv = splits_with_copies(splits, first)
        self.estimator_ = fit_with_origin(estimator, *self.training_set(X, given, origin))
        return self

    def _sources(self, X: Utterances, labels: np.ndarray) -> list[np.ndarray]:
        """The rows of X behind the training set: all, and then those that each channel copies."""
        if not isinstance(self.channels, list | tuple):
            raise ValueError("channels must be a list, such as [AddNoise(), Reverberate()].")
        rows = np.arange(len(labels))
        copied = rows if self.labels is None else rows[has_label(self.labels, labels)]
        n_channels = len(self.channels)
        if self.max_copies is not None:
            check_count("max_copies", self.max_copies)
        if self.max_copies is None or len(copied) * n_channels <= self.max_copies:
            return [rows, *[copied] * n_channels]
        copied = copied[np.lexsort((content_keys(X)[copied], labels[copied]))]
        turns = copied[np.arange(self.max_copies) * len(copied) // self.max_copies]
        return [rows, *(turns[first::n_channels] for first in range(n_channels))]

    def training_set(self, X: Utterances, y: np.ndarray, origin: ArrayLike | None) -> TrainingSet:
        """The recordings and their copies, with the label and the origin of each."""
        parts, originals = self._sources(X, y), map_recordings(reader_for(self), X)
        recordings, rows = list(originals), np.concatenate(parts)
        for channel, own in zip(self.channels, parts[1:], strict=True):
            sources = [originals[row] for row in own]
            copies = degrade(sources, channel) if sources else []
            for source, audio in zip(sources, copies, strict=True):
                recordings.append(audio_like(source, *audio))
                recordings[-1].recipe = Degraded(source, channel)
        return recordings, y[rows], check_origin(origin, originals)[rows]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags
