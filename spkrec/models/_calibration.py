"""Calibration of scores to log-likelihood ratios."""

from copy import deepcopy
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import check_cv

from spkrec._base.composition import Wrapper, ask, final_step
from spkrec._base.labels import check_labels, group_by_label, has_label
from spkrec._base.parameters import check_count
from spkrec._base.splitting import (
    Split,
    check_origin,
    first_copies,
    fit_with_origin,
    splits_with_copies,
    take,
)
from spkrec._base.types import Model, Splitter, Utterances
from spkrec.metrics import fit_calibration, verification_trials
from spkrec.models._classifier import decision_from

_NO_TARGETS = (
    "Calibration needs held-out target trials. Give an enrolled speaker at least two recordings, "
    "or, with groups=, two sessions."
)


def _trials_among(
    model: Model, X: Utterances, labels: np.ndarray, groups: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray]:
    """Of speakers who are not enrolled: half of each one's sessions is enrolled for the moment."""
    sessions = np.arange(len(labels)) if groups is None else np.asarray(groups)
    guests, names = [], []
    for name, own in group_by_label(range(len(labels)), labels).items():
        session = np.unique(sessions[own], return_inverse=True)[1]
        if session.any():
            guests.append((None, np.array(own)[session % 2 == 0]))
            names.append(name)
    if not guests:
        raise ValueError(_NO_TARGETS)
    tests = np.setdiff1d(np.arange(len(labels)), np.concatenate([rows for _, rows in guests]))
    modelled, tested = (x.ravel() for x in np.meshgrid(np.arange(len(guests)), tests))
    scores = ask(
        model, "score_pairs", X, len(final_step(model).speakers_) + modelled, tested, guests
    )
    return np.array(names)[modelled] == labels[tested], scores


class CalibratedVerifier(Wrapper):
    """Turn a verifier's scores into natural log-likelihood ratios.

    An affine map is fitted by logistic regression on held-out trials; judge it with
    `spkrec.metrics.cllr`. `predict`, `verify` and `identify` decide as the inner verifier does.
    The trials should be like those to come: recordings from the enrolment's own sitting give
    ratios that are too confident on another day.

    Parameters
    ----------
    estimator : verifier, or Pipeline that ends in one
        Wrap a fitted one in scikit-learn's ``FrozenEstimator`` to calibrate it on X as it is.
        If nobody in X is enrolled, those speakers are tried against each other.
    cv : int, splitter or list of splits, default=3
        Makes the held-out trials. Afterwards the estimator is fitted on all of X.

    Attributes
    ----------
    estimator_ : the fitted estimator
    slope_, offset_ : float
    threshold_ : float or None
        The inner verifier's, as a log-likelihood ratio. Its ``threshold=`` is a raw score: the
        ratio less `offset_`, over `slope_`.

    References
    ----------
    N. Brümmer and J. du Preez, "Application-independent evaluation of speaker detection",
    Computer Speech and Language, 2006.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from spkrec import CalibratedVerifier, CosineVerifier
    >>> from spkrec.metrics import cllr, verification_trials
    >>> X, y = make_blobs(400, n_features=8, centers=10, cluster_std=4, random_state=0)
    >>> model = CalibratedVerifier(CosineVerifier()).fit(X[:200], y[:200])
    >>> cllr(*verification_trials(model, X[200:], y[200:])) < 0.5
    True
    """

    slope_: float
    offset_: float

    def __init__(self, estimator: Model, *, cv: Splitter = 3) -> None:
        self.estimator = estimator
        self.cv = cv

    def fit(
        self,
        X: Utterances,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        origin: ArrayLike | None = None,
    ) -> Self:
        """Fit the estimator and the calibration.

        Parameters
        ----------
        X : sequence of n_utterances items, as the estimator takes them
        y : array of shape (n_utterances,)
        groups : array of shape (n_utterances,), default=None
            Each recording's session. A session is then held out whole.
        origin : array of shape (n_utterances,), default=None
            Equal values mark copies of one recording, which no fold separates.
        """
        labels = check_labels(y, len(np.atleast_1d(np.asarray(y))))
        if isinstance(self.estimator, FrozenEstimator):
            fitted = deepcopy(self.estimator.estimator)  # enroll must not change the original
            are_enrolled = has_label(final_step(fitted).speakers_, labels).any()
            among = partial(_trials_among, groups=groups)
            trials = [(verification_trials if are_enrolled else among)(fitted, X, labels)]
        else:
            fitted = fit_with_origin(clone(self.estimator), X, y, origin)
            first, origin = first_copies(origin, labels), check_origin(origin, X)
            trials = []
            for train, test in self._splits(fitted, labels, groups, origin, first):
                fold = clone(self.estimator)
                fit_with_origin(fold, take(X, train), labels[train], origin[train])
                trials.append(verification_trials(fold, take(X, test), labels[test]))
        self.slope_, self.offset_ = fit_calibration(*map(np.concatenate, zip(*trials, strict=True)))
        self.estimator_ = fitted
        return self

    def _splits(
        self,
        fitted: Model,
        labels: np.ndarray,
        groups: ArrayLike | None,
        origin: np.ndarray,
        first: np.ndarray,
    ) -> list[Split]:
        originals = np.unique(first)
        classifier = final_step(fitted)
        if not isinstance(self.cv, int):
            sessions = None if groups is None else np.asarray(groups)[originals]
            cv = check_cv(self.cv, labels, classifier=True)
            return splits_with_copies(cv.split(originals, labels[originals], sessions), first)
        # Each speaker's sessions are dealt out over the folds. Background speakers go whole, so
        # that they are impostors whom the models have not heard.
        check_count("cv", self.cv, 2)
        sessions = origin if groups is None else check_labels(groups, len(labels), "groups")
        fold = np.full(len(labels), -1)
        background = getattr(classifier, "background_", ())
        for turn, (label, own) in enumerate(group_by_label(range(len(labels)), labels).items()):
            session = np.unique(sessions[own], return_inverse=True)[1]
            if len(background) > 1 and label in background:
                fold[own] = turn % self.cv
            elif session.any():
                fold[own] = (session + turn) % self.cv
        if (fold[~has_label(background, labels)] < 0).all():
            raise ValueError(_NO_TARGETS)
        fold = fold[originals]
        masks = [(fold != k, fold == k) for k in np.unique(fold[fold >= 0])]
        return splits_with_copies(masks, first)

    def rescale(self, scores: np.ndarray) -> np.ndarray:
        """The log-likelihood ratios of the inner verifier's scores."""
        return self.slope_ * scores + self.offset_

    def decision_function(self, X: Utterances) -> np.ndarray:
        """`score_samples`; for two classes, of shape (n_utterances,) and favouring the second."""
        return decision_from(self.score_samples(X))
