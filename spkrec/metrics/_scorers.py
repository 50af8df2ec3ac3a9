"""Scorers for searches and cross-validation, built on `score_samples`."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from spkrec._base.composition import ask, final_step, snapshot
from spkrec._base.labels import check_labels, differ_in_kind, has_label, is_two_class
from spkrec._base.types import Model, Utterances
from spkrec.metrics._costs import min_dcf
from spkrec.metrics._rates import correct_identification_ratio, equal_error_rate
from spkrec.metrics._trials import NO_TARGETS


def verification_trials(
    estimator: Model, X: Utterances, y: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Score every recording against every enrolled speaker.

    A recording of the background, or of anyone who is not enrolled, is a non-target for all.
    In the two-class problem each recording is one trial.

    Parameters
    ----------
    estimator : fitted classifier, Pipeline or search
    X : sequence of n_utterances items
    y : array of shape (n_utterances,)

    Returns
    -------
    y_true : ndarray of bool, of shape (n_utterances * n_speakers,)
    y_score : ndarray of the same shape

    Examples
    --------
    >>> from spkrec import recipes
    >>> from spkrec.datasets import make_speakers
    >>> from spkrec.metrics import equal_error_rate, verification_trials
    >>> X, y = make_speakers(3, 4, return_X_y=True)
    >>> model = recipes.lpcc_svm().fit(X[::2], y[::2])
    >>> y_true, y_score = verification_trials(model, X[1::2], y[1::2])
    >>> y_score.shape, equal_error_rate(y_true, y_score) < 0.5
    ((18,), True)
    """
    now = snapshot(estimator)
    classifier = final_step(now)
    if hasattr(classifier, "score_pairs"):  # a verifier's own scores need no threshold
        check_is_fitted(classifier)
        scores, classes = ask(now, "score_speakers", X), classifier.speakers_
    else:
        scores, classes = now.score_samples(X), classifier.classes_
        if is_two_class(classes):
            scores, classes = np.diff(scores), classes[1:]
    labels = check_labels(y, len(scores))
    if differ_in_kind(labels, classes):
        raise ValueError(
            f"y has labels such as {labels[0].item()!r}, and the model such as "
            f"{classes[0].item()!r}. Use strings for both, or numbers for both."
        )
    return (labels[:, None] == classes).ravel(), scores.ravel()


def neg_eer_scorer(estimator: Model, X: Utterances, y: ArrayLike) -> float:
    """Minus the EER over `verification_trials`, for ``scoring=``.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> from spkrec import recipes
    >>> from spkrec.datasets import make_speakers
    >>> from spkrec.metrics import neg_eer_scorer
    >>> X, y = make_speakers(3, 4, return_X_y=True)
    >>> cross_val_score(recipes.lpcc_svm(), X, y, cv=2, scoring=neg_eer_scorer).shape
    (2,)
    """
    return -equal_error_rate(*verification_trials(estimator, X, y))


def neg_min_dcf_scorer(estimator: Model, X: Utterances, y: ArrayLike, **costs: float) -> float:
    """Minus `min_dcf` over `verification_trials`, for ``scoring=``.

    Use functools.partial to set `p_target`, `c_miss` or `c_fa`.

    Examples
    --------
    >>> from spkrec import recipes
    >>> from spkrec.datasets import make_speakers
    >>> from spkrec.metrics import neg_min_dcf_scorer
    >>> X, y = make_speakers(3, 2, return_X_y=True)
    >>> -1 <= neg_min_dcf_scorer(recipes.lpcc_svm().fit(X, y), X, y, p_target=0.05) <= 0
    True
    """
    return -min_dcf(*verification_trials(estimator, X, y), **costs)


def cir_scorer(estimator: Model, X: Utterances, y: ArrayLike) -> float:
    """The CIR of `predict`, leaving out background recordings, for ``scoring=``.

    Examples
    --------
    >>> from spkrec import recipes
    >>> from spkrec.datasets import make_speakers
    >>> from spkrec.metrics import cir_scorer
    >>> X, y = make_speakers(3, 2, return_X_y=True)
    >>> cir_scorer(recipes.mfcc_gmm().fit(X, y), X, y)
    1.0
    """
    predicted = estimator.predict(X)
    labels = check_labels(y, len(predicted))
    classifier = final_step(estimator)
    counted = ~has_label(getattr(classifier, "background_", None), labels)
    if not counted.any():
        raise ValueError("CIR needs recordings of enrolled speakers, but all are background.")
    ratio = correct_identification_ratio(labels[counted], predicted[counted])
    if not has_label(classifier.classes_, labels).any():
        raise ValueError(f"No speaker in y is enrolled, so CIR would be 0. {NO_TARGETS}")
    return ratio
