"""Verification with one SVM per speaker."""

import numpy as np

from spkrec._base.parallel import Workers
from spkrec._base.parameters import check_between, check_count, check_option, draw_seed
from spkrec._base.types import Background, Seed
from spkrec._numerics.kernel_grid import Grid
from spkrec._numerics.kernels import Kernel
from spkrec._numerics.pooling import require_distinct_means, sample_frames
from spkrec.gallery._speech import Speech
from spkrec.models._gallery_verifier import GalleryVerifier
from spkrec.models._scorer import learned
from spkrec.models._svm_scorer import SVMScorer

_MOST_VECTORS_FOR_EXACT = 5000


class SVMVerifier(GalleryVerifier):
    """One SVM per speaker against impostor frames. An utterance scores the mean of its frames.

    X holds a (n_frames, n_features) matrix per utterance, or is a 2-D array of vectors. The two
    sides of each SVM weigh the same, as with scikit-learn's ``class_weight="balanced"``.

    Parameters
    ----------
    C : float, default=1.0
    gamma : float, "scale" or "auto", default="scale"
        As in scikit-learn's SVC. With a background, "scale" is taken from it alone.
    kernel : {"rbf", "linear", "poly"}, default="rbf"
    solver : {"auto", "exact", "nystroem", "refined"}, default="auto"
        "exact" gives the solution of SVC, for at most 30,000 frames per SVM. "nystroem" fits a
        squared-hinge SVM on landmarks, in time linear in the number of frames. "refined", for the
        RBF kernel, adds a Newton step on a far larger grid of landmarks, and on speech is about
        as accurate as "exact". "auto" is "refined" for frames and "exact" for up to 5,000 vectors,
        and otherwise "nystroem".
    degree : int, default=3
    coef0 : float, default=0.0
        Both for the polynomial kernel.
    n_landmarks : int, default=None
        Impostor frames on which every decision function is expanded. By default 1536 for
        "nystroem"; for "refined", 384, or 768 with a background.
    max_impostor_frames : int or None, default=10000
        The size of the random sample of impostor frames that all SVMs share. None uses all.
    background : label or collection of labels, default=None
        Labels in y that are impostors only. By default the other speakers are the impostors.
    normalization : {None, "z", "t", "s", "as"}, default=None
        Standardise scores against the background: by model, by test, both, or adaptively both.
    cohort_size : int, default=100
        The number of highest cohort scores that "as" uses.
    false_accept_rate : float, default=0.01
        The share of strangers to accept.
    threshold : float, default=None
        Use this threshold, and learn none.
    random_state : int or RandomState, default=0
        Seeds the impostor sample and the landmarks.
    n_jobs : int, default=None
    verbose : int, default=0

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    speakers_ : ndarray of shape (n_speakers,)
        The enrolled speakers: `classes_`, less the impostor class of a two-class problem.
    threshold_, identify_threshold_ : float, or None if there are too few impostors
        For `verify` and for `identify`. `speaker_thresholds` gives those that each speaker has.
    gamma_ : float
    solver_ : str

    References
    ----------
    T. Mazibuko and D. J. Mashao, "Feature extraction and dimensionality reduction in SVM
    speaker recognition".

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec import SVMVerifier
    >>> rng = np.random.default_rng(0)
    >>> X = [rng.normal(mean, size=(100, 4)) for mean in (0, 1, 2, 1)]
    >>> SVMVerifier().fit(X[:3], ["ann", "bob", "cy"]).predict(X[3:])
    array(['bob'], dtype='<U3')
    """

    gamma_ = learned("gamma", "The kernel's gamma, as a number.")
    solver_ = learned("solver", "The solver that was used.")
    impostor_frames_ = learned("pool", "The sample of impostor frames.")

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | str = "scale",
        kernel: str = "rbf",
        solver: str = "auto",
        *,
        degree: int = 3,
        coef0: float = 0.0,
        n_landmarks: int | None = None,
        max_impostor_frames: int | None = 10_000,
        background: Background = None,
        normalization: str | None = None,
        cohort_size: int = 100,
        false_accept_rate: float = 0.01,
        threshold: float | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.kernel = kernel
        self.solver = solver
        self.degree = degree
        self.coef0 = coef0
        self.n_landmarks = n_landmarks
        self.max_impostor_frames = max_impostor_frames
        self.background = background
        self.normalization = normalization
        self.cohort_size = cohort_size
        self.false_accept_rate = false_accept_rate
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_training(self, items: np.ndarray) -> None:
        check_between("C", self.C)
        if self.gamma not in ("scale", "auto"):
            check_between("gamma, unless 'scale' or 'auto',", self.gamma)
        check_option("kernel", self.kernel, ("rbf", "linear", "poly"))
        check_option("solver", self.solver, ("auto", "exact", "nystroem", "refined"))
        if self.solver == "refined":
            check_option("kernel, with solver='refined',", self.kernel, ("rbf",))
        check_count("degree", self.degree)
        if self.n_landmarks is not None:
            check_count("n_landmarks", self.n_landmarks)
        if self.max_impostor_frames is not None:
            check_count("max_impostor_frames", self.max_impostor_frames, 2)
        if self.kernel == "linear" or (self.kernel, self.degree) == ("poly", 1):
            require_distinct_means(items, "A linear SVM")

    def _auto_solver(self, speech: Speech, n_impostors: int) -> str:
        if np.ndim(speech.X) == 2:
            return "exact" if n_impostors <= _MOST_VECTORS_FOR_EXACT else "nystroem"
        return "refined" if self.kernel == "rbf" else "nystroem"

    def _default_landmarks(self, solver: str) -> int:
        if solver == "nystroem":
            return 1536
        # It takes more of other people's frames to cover half a minute of a speaker's.
        return 384 if self.background is None else 768

    def learn_scorer(self, speech: Speech, names: np.ndarray, workers: Workers) -> SVMScorer:
        seed, voices = draw_seed(self.random_state), speech.grouped(names)
        pool, utterance = sample_frames(voices.items, self.max_impostor_frames, seed)
        gamma = self.gamma
        if isinstance(gamma, str):
            variance = pool.var(dtype=np.float64) if gamma == "scale" else 1
            gamma = 1 / (pool.shape[1] * float(variance or 1))
        solver = self._auto_solver(speech, len(pool)) if self.solver == "auto" else self.solver
        if solver == "exact":
            landmarks = pool
        elif self.kernel == "linear" and pool.shape[1] <= len(pool):
            landmarks = np.eye(pool.shape[1], dtype=pool.dtype)  # nothing is approximated
        else:
            count = self.n_landmarks or self._default_landmarks(solver)
            landmarks = sample_frames([pool], count, seed)[0]
        grid = Grid.of(pool, landmarks) if solver == "refined" else None
        kernel = Kernel(self.kernel, float(gamma), self.degree, self.coef0)
        starts = utterance.searchsorted(np.append(voices.starts, len(speech)))
        return SVMScorer(kernel, self.C, solver, landmarks, pool, voices.names, starts, grid)
