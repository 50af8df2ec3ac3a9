"""Adding speakers to a fitted model, and removing them."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.composition import enrolment_input, final_step
from spkrec._base.labels import check_names, labels_for
from spkrec._base.types import Label, Model, Utterances
from spkrec.gallery._gallery import speaker_indices
from spkrec.models._classifier import SpeakerClassifier
from spkrec.models._verifier import Verifier
from spkrec.tasks._judge import check_front_end, fitted_classifier
from spkrec.thresholds._front_end import learned_step
from spkrec.thresholds._trials import NoThresholdError


def learn_ahead(model: Model, verifier: SpeakerClassifier) -> None:
    """Learn the thresholds now, so that no claim has to wait for them."""
    if isinstance(verifier, Verifier) and learned_step(model) is None:
        with suppress(NoThresholdError):
            verifier.thresholds()


def enroll[M: Model](model: M, X: Utterances, y: ArrayLike) -> M:
    """Add speakers, or more speech of enrolled ones, without the old audio.

    With a background, nobody else's scores change. Without one, whatever has learned from the
    speakers is refitted from what the model keeps; a bare Pipeline with such a step is refused.
    Other threads see the model before or after the call, and one that fails changes nothing.

    Parameters
    ----------
    model : fitted classifier, Pipeline or search
        Changed in place. `recipes.pretrained` needs no fit first.
    X : sequence of n_utterances items
        Recordings must hold speech.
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
    if isinstance(verifier := final_step(model), Verifier) and verifier.network_prior():
        with verifier.writing():
            if not hasattr(verifier, "classes_"):
                return model.fit(X, labels_for(X, y))
    classifier, labels = fitted_classifier(model), labels_for(X, y)
    check_names(labels, len(labels))
    if isinstance(classifier, Verifier):
        check_front_end(model, labels[~np.isin(labels, classifier.impostor_labels_)])
    addition = enrolment_input(model, X, labels, None)
    with classifier.changing() as draft:
        draft.add_speech(*addition)
        learn_ahead(model, draft)
    return model


def remove_speaker[M: Model](model: M, speaker: Label) -> M:
    """Remove a speaker's model and stored speech, and update the threshold.

    The steps of a bare Pipeline, such as PCA, keep what they learned from all speakers together;
    fit again to be rid of that too. A model that learns from its speakers is refitted, and if too
    few are left for that, scores nobody until `enroll` adds more. Other threads see the model
    before or after the call.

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
    with fitted_classifier(model).changing() as draft:
        indices = speaker_indices(draft.speakers_, speaker)
        if len(indices) != 1:
            raise ValueError("remove_speaker takes one label. Call it once per speaker.")
        draft.drop_speaker(draft.speakers_[indices])
        learn_ahead(model, draft)
    return model
