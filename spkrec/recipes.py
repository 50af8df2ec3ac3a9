"""Ready pipelines. Each is an ordinary unfitted estimator, to fit, tune or take apart."""

from typing import Any

from sklearn.pipeline import Pipeline

from spkrec.features import CMVN, EnergyVAD, LPCCExtractor, MFCCExtractor
from spkrec.models import GMMSpeakerID, SVMVerifier

__all__ = ["lpcc_svm", "mfcc_gmm"]


def lpcc_svm(background: Any = None, *, sample_rate: int | None = None) -> Pipeline:
    """The verifier of Mazibuko and Mashao: 36 LPCCs, VAD, CMVN and an RBF SVM per speaker.

    Parameters
    ----------
    background : label or collection of labels, default=None
        Labels in y that are impostors only.
    sample_rate : int, default=None
        As for `LPCCExtractor`. The paper's speech is at 8000 Hz.

    Returns
    -------
    Pipeline
        With the steps "lpcc", "vad", "cmvn" and "svm".

    References
    ----------
    T. Mazibuko and D. J. Mashao, "Feature extraction and dimensionality reduction in SVM
    speaker recognition".

    Examples
    --------
    >>> from spkrec import recipes
    >>> from spkrec.datasets import make_speakers
    >>> X, y = make_speakers(3, 4, return_X_y=True)
    >>> recipes.lpcc_svm().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.7
    True
    """
    return Pipeline(
        [
            ("lpcc", LPCCExtractor(sample_rate=sample_rate)),
            ("vad", EnergyVAD()),
            ("cmvn", CMVN()),
            ("svm", SVMVerifier(background=background)),
        ]
    )


def mfcc_gmm(*, sample_rate: int | None = None) -> Pipeline:
    """The identifier of Fedila and Amrouche: 63 MFCCs every 20 ms, and 16 Gaussians a speaker.

    Like the paper it has no VAD or CMVN, so it suits speakers who keep their microphone.

    Parameters
    ----------
    sample_rate : int, default=None
        As for `MFCCExtractor`.

    Returns
    -------
    Pipeline
        With the steps "mfcc" and "gmm".

    References
    ----------
    M. Fedila and A. Amrouche, "SVM-RFE based feature selection for network speaker
    recognition task".

    Examples
    --------
    >>> from spkrec import recipes
    >>> from spkrec.datasets import make_speakers
    >>> X, y = make_speakers(3, 4, return_X_y=True)
    >>> recipes.mfcc_gmm().fit(X[::2], y[::2]).predict(X[-1:]).tolist()
    ['s02']
    """
    extractor = MFCCExtractor(frame_step=0.02, sample_rate=sample_rate)
    return Pipeline([("mfcc", extractor), ("gmm", GMMSpeakerID())])
