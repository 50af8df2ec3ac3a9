"""Adding speakers to a fitted model, and removing them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.utils.validation import check_is_fitted

from spkrec._base.composition import Wrapper, final_step, layers, through_front_end
from spkrec._base.labels import labels_for
from spkrec.models._classifier import SpeakerClassifier, speaker_indices


def fitted_classifier(model: Any) -> Any:
    classifier = final_step(model)
    if not isinstance(classifier, SpeakerClassifier):
        raise TypeError(
            f"The model must end in a spkrec classifier, not in {type(classifier).__name__}. "
            "It is the first argument, before X."
        )
    check_is_fitted(classifier)
    return classifier


def _classifiers(model: Any) -> Iterator[Any]:
    yield (classifier := fitted_classifier(model))
    for member in getattr(classifier, "estimators_", ()):
        yield from _classifiers(member)


@contextmanager
def _all_or_nothing(model: Any) -> Iterator[None]:
    before = [(classifier, vars(classifier).copy()) for classifier in _classifiers(model)]
    try:
        yield
    except BaseException:
        for classifier, state in before:
            classifier.__dict__ = state
        raise


def enroll_into(model: Any, X: Any, y: Any, origin: Any) -> None:
    for layer in layers(model):
        if isinstance(layer, Wrapper):
            X, y, origin = layer._training_set(X, y, origin)
        X = through_front_end(layer, X)
    final_step(model)._enroll(X, y, origin)


def enroll(model: Any, X: Any, y: Any) -> Any:
    """Add speakers, or more speech of enrolled ones, without the old audio.

    The front end is not refitted, and the threshold is updated. With a background, nobody
    else's scores change; without one, a verifier is refitted from the frames that it keeps.
    A call that fails leaves the model as it was.

    Parameters
    ----------
    model : fitted classifier, Pipeline or search
        Changed in place.
    X : sequence of n_utterances items
    y : one label, or array of shape (n_utterances,)

    Returns
    -------
    model

    Examples
    --------
    >>> from spkrec import enroll, recipes
    >>> from spkrec.datasets import make_speakers
    >>> X, y = make_speakers(3, 2, return_X_y=True)
    >>> model = recipes.mfcc_gmm().fit(X[:4], y[:4])
    >>> enroll(model, X[4:], "zoe").classes_.tolist()
    ['s00', 's01', 'zoe']
    """
    with _all_or_nothing(model):
        enroll_into(model, X, labels_for(X, y), None)
    return model


def remove_speaker(model: Any, speaker: Any) -> Any:
    """Remove a speaker's model and stored speech, and update the threshold.

    Earlier steps, such as PCA, keep what they learned from all speakers together; fit again to
    be rid of that too. A call that fails leaves the model as it was.

    Parameters
    ----------
    model : fitted classifier, Pipeline or search
        Changed in place.
    speaker : label

    Returns
    -------
    model

    Examples
    --------
    >>> from spkrec import recipes, remove_speaker
    >>> from spkrec.datasets import make_speakers
    >>> model = recipes.mfcc_gmm().fit(*make_speakers(3, 2, return_X_y=True))
    >>> remove_speaker(model, "s01").classes_.tolist()
    ['s00', 's02']
    """
    classifier = fitted_classifier(model)
    speakers = getattr(classifier, "speakers_", classifier.classes_)
    indices = speaker_indices(speakers, speaker)
    if len(indices) != 1:
        raise ValueError("remove_speaker takes one label. Call it once per speaker.")
    if len(speakers) == 1:
        raise ValueError(f"{speaker!r} is the only speaker. Enrol another, or delete the model.")
    with _all_or_nothing(model):
        classifier._remove(speakers[indices].item())
    return model
