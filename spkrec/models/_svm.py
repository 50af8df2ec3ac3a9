"""Verification with one SVM per speaker."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from spkrec._base.parallel import batches, parallel_map
from spkrec._base.parameters import check_between, check_count, check_option, draw_seed
from spkrec._numerics.kernel_svm import (
    KEPT_VALUES,
    NystroemSolver,
    Speaker,
    check_exact_size,
    solve_exact,
)
from spkrec._numerics.kernels import Kernel, KernelMap
from spkrec._numerics.pooling import require_distinct_means, sample_frames
from spkrec.models._verifier import Model, ModelVerifier
from spkrec.models._voices import Items

_MOST_VECTORS_FOR_EXACT = 5000
_EXACT_SPEAKERS_PER_TASK = 8


class SVMVerifier(ModelVerifier):
    """One SVM per speaker against impostor frames. An utterance scores the mean of its frames.

    X holds a (n_frames, n_features) matrix per utterance, or is a 2-D array of vectors. The two
    sides of each SVM weigh the same, as with scikit-learn's ``class_weight="balanced"``.

    Parameters
    ----------
    C : float, default=1.0
    gamma : float, "scale" or "auto", default="scale"
        As in scikit-learn's SVC. With a background, "scale" is taken from it alone.
    kernel : {"rbf", "linear", "poly"}, default="rbf"
    solver : {"auto", "exact", "nystroem"}, default="auto"
        "exact" gives the solution of SVC, for at most 30,000 frames per SVM. "nystroem" fits a
        squared-hinge SVM on landmarks, in time linear in the number of frames. "auto" is
        "exact" for up to 5,000 vectors, and "nystroem" for more, and for frames.
    degree : int, default=3
    coef0 : float, default=0.0
        Both for the polynomial kernel.
    n_landmarks : int, default=1536
        Impostor frames on which "nystroem" expands every decision function.
    max_impostor_frames : int or None, default=10000
        The size of the random sample of impostor frames that all SVMs share. None uses all.
    background : label or collection of labels, default=None
        Labels in y that are impostors only. By default the other speakers are the impostors.
    normalization : {None, "z", "t", "s", "as"}, default=None
        Standardise scores against the background: by model, by test, both, or adaptively both.
    cohort_size : int, default=100
        The number of highest cohort scores that "as" uses.
    false_accept_rate : float, default=0.01
        The share of impostors' claims that the learned threshold is to accept.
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
    threshold_, identify_threshold_ : float, or None if there were too few impostors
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

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | str = "scale",
        kernel: str = "rbf",
        solver: str = "auto",
        *,
        degree: int = 3,
        coef0: float = 0.0,
        n_landmarks: int = 1536,
        max_impostor_frames: int | None = 10_000,
        background: Any = None,
        normalization: str | None = None,
        cohort_size: int = 100,
        false_accept_rate: float = 0.01,
        threshold: float | None = None,
        random_state: Any = 0,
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

    def _check_training(self, items: Items) -> None:
        check_between("C", self.C)
        if self.gamma not in ("scale", "auto"):
            check_between("gamma, unless 'scale' or 'auto',", self.gamma)
        check_option("kernel", self.kernel, ("rbf", "linear", "poly"))
        check_option("solver", self.solver, ("auto", "exact", "nystroem"))
        check_count("degree", self.degree)
        check_count("n_landmarks", self.n_landmarks)
        if self.max_impostor_frames is not None:
            check_count("max_impostor_frames", self.max_impostor_frames, 2)
        if self.kernel == "linear" or (self.kernel, self.degree) == ("poly", 1):
            require_distinct_means(items, "A linear SVM")

    def _fit_shared(self, voices: dict[Any, Items]) -> None:
        seed = draw_seed(self.random_state)
        items = [item for own in voices.values() for item in own]
        pool, utterance = sample_frames(items, self.max_impostor_frames, seed)
        ends = np.searchsorted(utterance, np.cumsum([len(own) for own in voices.values()])).tolist()
        self.impostor_frames_ = pool
        self.impostor_rows_ = dict(zip(voices, zip([0, *ends], ends, strict=False), strict=True))

        self.gamma_ = self.gamma
        if self.gamma in ("scale", "auto"):
            variance = pool.var(dtype=np.float64) if self.gamma == "scale" else 1
            self.gamma_ = 1 / (pool.shape[1] * float(variance or 1))
        self.solver_ = self.solver
        if self.solver == "auto":
            small = self.vector_input_ and len(pool) <= _MOST_VECTORS_FOR_EXACT
            self.solver_ = "exact" if small else "nystroem"
        if self.solver_ == "exact":
            self.landmarks_ = pool
        elif self.kernel == "linear" and pool.shape[1] <= len(pool):
            self.landmarks_ = np.eye(pool.shape[1], dtype=pool.dtype)  # nothing is approximated
        else:
            self.landmarks_ = sample_frames([pool], self.n_landmarks, seed)[0]

    def _kernel(self) -> Kernel:
        return Kernel(self.kernel, float(self.gamma_), self.degree, self.coef0)

    def _make_models(self, voices: dict[Any, Items]) -> list[Model]:
        pool = self.impostor_frames_
        speakers = [
            Speaker(own, slice(*self.impostor_rows_.get(key, (0, 0))))
            for key, own in voices.items()
        ]
        for key, speaker in zip(voices, speakers, strict=True):
            if speaker.own_rows == slice(0, len(pool)):
                raise ValueError(
                    f"Every sampled impostor frame belongs to {key!r}. Add speech of other "
                    "speakers, or raise max_impostor_frames."
                )
        sizes = [sum(map(len, speaker.items)) for speaker in speakers]
        if self.solver_ == "exact":
            check_exact_size(len(pool) + max(sizes))
            train = partial(_exact_models, self._kernel(), pool, self.C)
            tasks = batches(speakers, sizes, _EXACT_SPEAKERS_PER_TASK * max(sizes[0], 2500))
        else:
            solver = NystroemSolver(self._kernel(), self.landmarks_, pool, self.C)
            train = partial(_nystroem_models, solver)
            tasks = batches(speakers, sizes, KEPT_VALUES // max(len(self.landmarks_), 1024))
        trained = parallel_map(train, tasks, self.n_jobs, self.verbose, "SVMs")
        return [model for models in trained for model in models]

    def _scorer(self, models: Sequence[Model]) -> Callable[[Items], np.ndarray]:
        coefficients = np.array([model["coefficients"] for model in models])
        used = np.count_nonzero(coefficients, axis=0) > 0
        used[0] = True
        points = [self.landmarks_[used], *(m["support"] for m in models if "support" in m)]
        kernel_map = KernelMap(self._kernel(), np.concatenate(points))
        intercepts = np.array([model["intercept"] for model in models])
        own = [model.get("support_coefficients", ()) for model in models]
        return partial(_mean_scores, kernel_map, coefficients[:, used], own, intercepts)


def _nystroem_models(solver: NystroemSolver, speakers: Sequence[Speaker]) -> list[Model]:
    return [{"coefficients": w[:-1].copy(), "intercept": float(w[-1])} for w in solver(speakers)]


def _exact_models(
    kernel: Kernel, pool: np.ndarray, C: float, speakers: Sequence[Speaker]
) -> list[Model]:
    solutions = solve_exact(kernel, pool, C, speakers)
    return [
        {
            "coefficients": shared.copy(),
            "support": np.concatenate(speaker.items, dtype=pool.dtype)[own != 0],
            "support_coefficients": own[own != 0],
            "intercept": intercept,
        }
        for speaker, (shared, own, intercept) in zip(speakers, solutions, strict=True)
    ]


def _mean_scores(
    kernel_map: KernelMap, shared: np.ndarray, own: list, intercepts: np.ndarray, items: Items
) -> np.ndarray:
    """One kernel block against the landmarks serves every speaker; own support vectors follow."""
    scores = []
    for run in batches(items, [kernel_map.n_points] * len(items), 2**22):
        means, start = kernel_map.means(run), shared.shape[1]
        scores.append(means[:, :start] @ shared.T + intercepts)
        for column, coefficients in enumerate(own):
            if len(coefficients):
                scores[-1][:, column] += means[:, start : start + len(coefficients)] @ coefficients
                start += len(coefficients)
    return np.concatenate(scores)
