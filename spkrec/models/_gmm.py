"""Closed-set identification with one Gaussian mixture per speaker."""

from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from spkrec._base.labels import check_names, check_same_kind, group_by_label
from spkrec._base.ordering import content_order
from spkrec._base.parallel import frame_batches, parallel_map
from spkrec._base.parameters import check_between, check_count, check_option, draw_seed
from spkrec._base.types import Label, Seed, Utterances
from spkrec._base.validation import check_like_training, check_utterances
from spkrec._numerics.em import fit_mixture
from spkrec._numerics.gmm import Densities, Mixture, centre_of, densities, mean_log_likelihoods
from spkrec.models._classifier import SpeakerClassifier

# A speaker's mixture, the number of frames behind it, and the EM iterations it took.
type Entry = tuple[Mixture, int, int]


def _fit_speaker(fit: Callable, task: tuple[list[np.ndarray], Entry | None]) -> Entry:
    items, earlier = task
    mixture, n_iter = fit(items, earlier=earlier and earlier[:2])
    return mixture, sum(map(len, items)) + (earlier[1] if earlier else 0), n_iter


class GMMSpeakerID(SpeakerClassifier):
    """Identify the enrolled speaker whose Gaussian mixture explains an utterance best.

    X holds a (n_frames, n_features) matrix per utterance, or is a 2-D array of vectors. The set
    is closed: every voice is given to somebody. To turn strangers away, use `GMMUBMVerifier`.

    Parameters
    ----------
    n_components : int, default=16
    covariance_type : {"diag", "full"}, default="diag"
        Variances are floored at a thousandth of the speaker's own.
    max_iter : int, default=20
    tol : float, default=0.001
        EM stops when the mean log-likelihood of a frame gains less than this per feature.
    random_state : int or RandomState, default=0
    n_jobs : int, default=None
    verbose : int, default=0

    Attributes
    ----------
    classes_ : ndarray of shape (n_speakers,)
    weights_ : ndarray of shape (n_speakers, n_components)
    means_ : ndarray of shape (n_speakers, n_components, n_features)
    covariances_ : ndarray shaped like `means_`, with one more axis if full
    n_frames_, n_iter_ : ndarray of shape (n_speakers,)

    References
    ----------
    D. A. Reynolds and R. C. Rose, "Robust text-independent speaker identification using
    Gaussian mixture speaker models", IEEE Transactions on Speech and Audio Processing, 1995.

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec import GMMSpeakerID
    >>> rng = np.random.default_rng(0)
    >>> X = [rng.normal(mean, size=(100, 4)) for mean in (0, 1, 1)]
    >>> GMMSpeakerID(2).fit(X[:2], ["ann", "bob"]).predict(X[2:])
    array(['bob'], dtype='<U3')
    """

    weights_: np.ndarray
    means_: np.ndarray
    covariances_: np.ndarray
    n_frames_: np.ndarray
    n_iter_: np.ndarray
    vector_input_: bool
    n_features_in_: int

    def __init__(
        self,
        n_components: int = 16,
        *,
        covariance_type: str = "diag",
        max_iter: int = 20,
        tol: float = 1e-3,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Utterances, y: ArrayLike) -> Self:
        """Fit a mixture to each speaker's frames; y has one label per utterance."""
        check_count("n_components", self.n_components)
        check_option("covariance_type", self.covariance_type, ("diag", "full"))
        check_count("max_iter", self.max_iter)
        check_between("tol", self.tol, inclusive=True)
        items = check_utterances(self, X)
        self._train(items, check_names(y, len(items)), {})
        return self

    def _train(self, items: np.ndarray, labels: np.ndarray, gallery: dict[Label, Entry]) -> None:
        order = content_order(items)
        speakers = group_by_label(items[order], labels[order])
        for label, own in speakers.items():
            if label not in gallery and (n_frames := sum(map(len, own))) < self.n_components:
                raise ValueError(
                    f"Speaker {label!r} has {n_frames} frames, fewer than n_components="
                    f"{self.n_components}. Add speech of that speaker, or lower n_components."
                )
        fit = partial(
            fit_mixture,
            n_components=self.n_components,
            full=self.covariance_type == "full",
            max_iter=self.max_iter,
            tol=self.tol,
            seed=draw_seed(self.random_state),
        )
        tasks = [(own, gallery.get(label)) for label, own in speakers.items()]
        entries = parallel_map(partial(_fit_speaker, fit), tasks, self.n_jobs, self.verbose, "GMMs")
        self._set_gallery(gallery | dict(zip(speakers, entries, strict=True)))

    def _gallery(self) -> dict[Label, Entry]:
        mixtures = map(Mixture, self.weights_, self.means_, self.covariances_, strict=False)
        entries = zip(mixtures, self.n_frames_, self.n_iter_, strict=True)
        return dict(zip(self.classes_.tolist(), entries, strict=True))

    def _set_gallery(self, gallery: dict[Label, Entry]) -> None:
        labels = sorted(gallery)
        mixtures, n_frames, n_iter = zip(*(gallery[label] for label in labels), strict=True)
        self.weights_, self.means_, self.covariances_ = map(np.array, zip(*mixtures, strict=True))
        self.classes_, self.n_frames_, self.n_iter_ = map(np.array, (labels, n_frames, n_iter))
        self.derive_state()

    def derive_state(self) -> None:
        """Invert full covariances, which takes longer than scoring a clip. `load` calls this."""
        is_full = self.covariances_.ndim == 4 and len(self.classes_) > 0
        self.densities_ = self._densities() if is_full else None

    def _densities(self) -> Densities:
        mixtures = Mixture(self.weights_, self.means_, self.covariances_)
        dtype = np.dtype(np.float64 if self.vector_input_ else np.float32)
        return densities(mixtures, centre_of(mixtures), dtype)

    def add_speech(self, X: Utterances, y: np.ndarray, origin: np.ndarray | None) -> None:
        check_same_kind(self.classes_, y)
        self._train(check_like_training(self, X), y, self._gallery())

    def drop_speaker(self, speaker: np.ndarray) -> None:
        others = self.classes_ != speaker
        for name in ("classes_", "weights_", "means_", "covariances_", "n_frames_", "n_iter_"):
            setattr(self, name, getattr(self, name)[others])
        self.derive_state()

    def score_speakers(self, X: Utterances) -> np.ndarray:
        """Each utterance's mean frame log-likelihood, of shape (n_utterances, n_speakers)."""
        items = check_like_training(self, X)
        if len(self.classes_) == 0:
            return np.empty((len(items), 0))
        score = partial(mean_log_likelihoods, prepared=self.densities_ or self._densities())
        parts = parallel_map(score, frame_batches(items), self.n_jobs, self.verbose, "Scoring")
        return np.concatenate(list(parts))

    def predict_proba(self, X: Utterances) -> np.ndarray:
        """The softmax of `score_samples`, of shape (n_utterances, n_speakers).

        An utterance counts as one observation. Counting each frame would make every answer
        all but certain, because frames are far from independent.
        """
        return softmax(self.score_samples(X), axis=1)
