"""Ready pipelines. Each is an ordinary unfitted estimator, to fit, tune or take apart."""

from sklearn.pipeline import Pipeline

from spkrec._base.types import Background
from spkrec.channel import AddNoise, Augmented, RandomEqualizer, Reverberate
from spkrec.embedding import SpeakerEmbedder, SupervectorEmbedder
from spkrec.features import CMVN, EnergyVAD, LPCCExtractor, MFCCExtractor
from spkrec.models import CosineVerifier, FusedVerifier, GMMSpeakerID, SVMVerifier
from spkrec.reduction import NAP

__all__ = ["lpcc_svm", "mfcc_gmm", "pretrained", "recognizer"]


def pretrained(
    network: str = "campplus",
    *,
    background: Background = None,
    sample_rate: int | None = None,
    false_accept_rate: float = 0.01,
    threshold: float | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Pipeline:
    """The most accurate system: a pretrained network, and cosines. One clip a person will do.

    It needs the ``onnx`` extra, and no background. `compare` takes it unfitted.

    Parameters
    ----------
    network : {"campplus"}, default="campplus"
        From the folder in ``SPKREC_MODELS``, or else from the model hub.
    background : label or collection of labels, default=None
        Labels in y of people who must be turned away. The threshold is then at least theirs.
    sample_rate : int, default=None
        The rate of bare arrays.
    false_accept_rate : float, default=0.01
        The share of strangers to accept.
    threshold : float, default=None
        Use this threshold, and learn none. After `fit`, these two are set as
        ``cosine__threshold`` and ``cosine__false_accept_rate``.
    n_jobs : int, default=None
    verbose : int, default=0

    Returns
    -------
    Pipeline
        With the steps "embed" and "cosine".

    Examples
    --------
    >>> from spkrec import recipes
    >>> list(recipes.pretrained().named_steps)
    ['embed', 'cosine']
    """
    embedder = SpeakerEmbedder(network, sample_rate=sample_rate, n_jobs=n_jobs, verbose=verbose)
    cosine = CosineVerifier(
        whiten=0.5,
        prior=network,
        background=background,
        false_accept_rate=false_accept_rate,
        threshold=threshold,
    )
    return Pipeline([("embed", embedder), ("cosine", cosine)])


def lpcc_svm(background: Background = None, *, sample_rate: int | None = None) -> Pipeline:
    """The verifier of Mazibuko and Mashao: 36 LPCCs, VAD, CMVN and an RBF SVM per speaker.

    Parameters
    ----------
    background : label or collection of labels, default=None
        Labels in y that are impostors only.
    sample_rate : int, default=None
        The rate to resample to, and that bare arrays have. By default the recordings' common
        rate, capped at 16 kHz. The paper's speech is at 8000 Hz.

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
        The rate to resample to, and that bare arrays have. By default the recordings' common
        rate, capped at 16 kHz.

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


def recognizer(
    background: Background = None,
    *,
    sample_rate: int | None = None,
    false_accept_rate: float = 0.01,
    threshold: float | None = None,
    n_jobs: int | None = None,
) -> Augmented:
    """The most accurate system that needs no pretrained network.

    Two GMM supervector systems are fused. One sees the detailed spectrum with only the gain
    removed, which is best when people keep their microphone. The other sees a coarse spectrum
    and its deltas with the mean removed, which survives a change of microphone. Each learns from
    degraded copies of the background which directions to distrust, and scores a cosine with
    adaptive s-norm.

    With a background it can verify even one speaker. Without one it learns from the enrolled
    speakers themselves, and tells two or more apart. It then keeps their recordings, so that
    `enroll` can learn anew.

    Parameters
    ----------
    background : label or collection of labels, default=None
        The labels in y of other people's recordings, which go into X too.
    sample_rate : int, default=None
        The rate to resample to, and that bare arrays have. By default the recordings' common
        rate, capped at 16 kHz.
    false_accept_rate : float, default=0.01
        The share of strangers to accept.
    threshold : float, default=None
        Use this threshold, and learn none. After `fit`, these two are set as
        ``estimator__threshold`` and ``estimator__false_accept_rate``.
    n_jobs : int, default=None

    Returns
    -------
    Augmented
        Around a `FusedVerifier` of the pipelines "detail" and "motion".

    References
    ----------
    A. O. Hatch, S. Kajarekar and A. Stolcke, "Within-class covariance normalization for
    SVM-based speaker recognition", Interspeech 2006.

    P. Matějka et al., "Analysis of score normalization in multilingual speaker recognition",
    Interspeech 2017.

    Examples
    --------
    >>> from spkrec import recipes
    >>> from spkrec.datasets import make_speakers
    >>> X, y = make_speakers(3, 4, return_X_y=True)
    >>> recipes.recognizer().fit(X[::2], y[::2]).predict(X[1::4]).tolist()
    ['s00', 's01', 's02']
    """

    def system(
        n_bands: int, frame_length: float, deltas: int, centred: list[int] | None
    ) -> Pipeline:
        mfcc = MFCCExtractor(
            n_bands,
            n_filters=n_bands,
            fmin=20,
            fmax=-600,  # codecs and resamplers invent or cut the very top
            log_energy=False,
            lifter=0,
            # Zero-padded, so that the narrowest bands are resolved.
            n_fft=None if sample_rate and sample_rate > 32_000 else 512,
            sample_rate=sample_rate,
            frame_length=frame_length,
            frame_step=0.005,
            deltas=deltas,
            n_jobs=n_jobs,
        )
        cosine = CosineVerifier(
            background=background,
            normalization=None if background is None else "as",
            cohort_size=60,
        )
        return Pipeline(
            [
                ("mfcc", mfcc),
                ("vad", EnergyVAD(hangover=0.6)),
                ("cmvn", CMVN(variance=False, columns=centred, copy=False)),
                ("embed", SupervectorEmbedder(background=background, n_jobs=n_jobs)),
                ("nap", NAP(1000, ridge=1.0, background=background)),
                ("cosine", cosine),
            ]
        )

    systems = [
        ("detail", system(n_bands=40, frame_length=0.016, deltas=0, centred=[0])),
        ("motion", system(n_bands=24, frame_length=0.0125, deltas=1, centred=None)),
    ]
    channels = [
        RandomEqualizer(n_jobs=n_jobs),
        RandomEqualizer(0, bandwidth=(0.6, 1), low_cut=(0, 200), n_jobs=n_jobs),
        Reverberate((0.05, 0.5), direct_ratio=(-3, 12), n_jobs=n_jobs),
        AddNoise((10, 30), "pink", n_jobs=n_jobs),
    ]
    fused = FusedVerifier(systems, false_accept_rate=false_accept_rate, threshold=threshold)
    return Augmented(fused, channels, labels=background, max_copies=600)
