"""Training on degraded copies of the recordings."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.utils import Tags

from spkrec._base.composition import Wrapper, is_search
from spkrec._base.items import audio_like
from spkrec._base.labels import check_labels, has_label
from spkrec._base.splitting import check_origin, fit_with_origin, splits_with_copies
from spkrec.audio._batch import map_recordings, reader_for
from spkrec.audio._load import load_audio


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

    def __init__(self, estimator: Any, channels: Sequence, *, labels: Any = None) -> None:
        self.estimator = estimator
        self.channels = channels
        self.labels = labels

    def fit(self, X: Any, y: Any, groups: Any = None, origin: Any = None) -> Self:
        """Fit a copy of the estimator, as in `SVMVerifier.fit`; `groups` goes to a search."""
        X, labels, origin = self._training_set(X, y, origin)
        estimator = clone(self.estimator)
        if is_search(estimator):
            originals = np.unique(origin)
            cv = check_cv(estimator.cv, labels, classifier=True)
            sessions = None if groups is None else np.asarray(groups)[originals]
            estimator.cv = splits_with_copies(
                cv.split(originals, labels[originals], sessions), origin
            )
        fit_with_origin(estimator, X, labels, origin)
        if self.labels is not None and not has_label(self.labels, labels).any():
            raise ValueError("No label of labels= occurs in y, so nothing was copied. Correct it.")
        self.estimator_ = estimator
        return self

    def _training_set(self, X: Any, y: Any, origin: Any) -> tuple[Any, Any, Any]:
        if not isinstance(self.channels, list | tuple):
            raise ValueError("channels must be a list, such as [AddNoise(), Reverberate()].")
        originals = map_recordings(reader_for(self), X)
        labels = check_labels(y, len(originals))
        rows = np.arange(len(labels))
        copied = rows if self.labels is None else rows[has_label(self.labels, labels)]
        recordings, sources = list(originals), [originals[row] for row in copied]
        for channel in self.channels if sources else ():
            recordings += [
                audio_like(old, *load_audio(new, sample_rate=old.sample_rate))
                for old, new in zip(sources, clone(channel).fit_transform(sources), strict=True)
            ]
            rows = np.append(rows, copied)
        return recordings, labels[rows], check_origin(origin, len(labels))[rows]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags
