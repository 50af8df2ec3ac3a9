"""Feature selection by SVM recursive feature elimination."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from spkrec._base.labels import check_labels, group_by_label
from spkrec._base.ordering import content_order
from spkrec._base.parameters import check_between, check_count, check_option, draw_seed
from spkrec._base.splitting import check_origin
from spkrec._base.transformers import RowTransformer
from spkrec._base.types import Seed, Utterances
from spkrec._base.validation import check_utterances
from spkrec._numerics.elimination import Criterion, LinearCriterion, RBFCriterion, rank_features
from spkrec._numerics.pooling import pooled_moments, require_distinct_means, sample_frames

_PROBE_FRAMES = 20_000


class SVMRFESelector(RowTransformer):
    """Rank features by training SVMs and dropping the least useful feature, over and over.

    There is one SVM per speaker, on standardised frames, retrained after each elimination.
    Each (n_frames, n_features) matrix becomes (n_frames, n_features_to_select), with the values
    unchanged.

    Parameters
    ----------
    n_features_to_select : int or float, default=None
        A count, or a share of the features. By default half.
    step : int, default=1
        Features to drop per round.
    kernel : {"auto", "linear", "rbf"}, default="auto"
        "linear" drops the feature with the least squared weight. "rbf" drops the one that
        changes an RBF SVM's margin least, on 512 landmarks and about 16,000 sampled frames.
        "auto" uses "rbf" when a linear SVM is no better than chance, as after `CMVN`.
    C : float, default=1.0
    random_state : int or RandomState, default=0
    verbose : int, default=0

    Attributes
    ----------
    ranking_ : ndarray of shape (n_features,)
        Every feature's own rank; 1 is the last to be eliminated.
    support_ : ndarray of shape (n_features,)
    n_features_ : int
    kernel_ : str
        The criterion that was used.

    References
    ----------
    I. Guyon, J. Weston, S. Barnhill and V. Vapnik, "Gene selection for cancer classification
    using support vector machines", Machine Learning, 2002.

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec import SVMRFESelector
    >>> rng = np.random.default_rng(0)
    >>> X = [rng.normal([0, 0, mean], size=(100, 3)) for mean in (-1, 1)]
    >>> SVMRFESelector(1).fit(X, ["ann", "bob"]).get_support(indices=True)
    array([2])
    """

    ranking_: np.ndarray
    support_: np.ndarray
    n_features_: int
    kernel_: str

    def __init__(
        self,
        n_features_to_select: float | None = None,
        *,
        step: int = 1,
        kernel: str = "auto",
        C: float = 1.0,
        random_state: Seed = 0,
        verbose: int = 0,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.step = step
        self.kernel = kernel
        self.C = C
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Utterances, y: ArrayLike, origin: ArrayLike | None = None) -> Self:
        """Rank the features.

        Parameters
        ----------
        X : sequence of n_utterances frame matrices, or a 2-D array of vectors
        y : array of shape (n_utterances,)
        origin : array of shape (n_utterances,), default=None
            Equal values mark copies of one recording, which no internal split separates.
        """
        check_option("kernel", self.kernel, ("auto", "linear", "rbf"))
        check_count("step", self.step)
        check_between("C", self.C)
        given = check_utterances(self, X)
        order = content_order(given)
        labels, origin = check_labels(y, len(given))[order], check_origin(origin, given)[order]
        items = list(given[order])
        if len(np.unique(labels)) < 2:
            raise ValueError("SVM-RFE needs at least two speakers, but y has 1 class.")
        count, seed = self._count(), draw_seed(self.random_state)
        if self.kernel == "linear":
            require_distinct_means(items, "A linear SVM")

        mean, variance = pooled_moments(items)
        shift, scale = mean.astype(items[0].dtype), np.sqrt(np.where(variance > 0, variance, 1))
        items = [(item - shift) / scale.astype(item.dtype) for item in items]
        self.kernel_ = self.kernel
        if self.kernel == "auto":
            halves = _halves(items, labels, origin)
            self.kernel_ = "linear" if _beats_chance(halves, self.C, seed) else "rbf"
        speakers = [np.concatenate(own) for own in group_by_label(items, labels).values()]
        del items
        criterion: Criterion
        if self.kernel_ == "linear":
            criterion = LinearCriterion(speakers, self.C)
        else:
            criterion = RBFCriterion(speakers, self.C, seed)
        best_first = rank_features(criterion, self.n_features_in_, self.step, count, self.verbose)
        self.ranking_ = np.argsort(best_first) + 1
        self.support_, self.n_features_ = self.ranking_ <= count, count
        return self

    def _count(self) -> int:
        wanted, width = self.n_features_to_select, self.n_features_in_
        if wanted is None:
            return max(width // 2, 1)
        if not isinstance(wanted, Integral):
            check_between("n_features_to_select, as a share,", wanted, 0, 1, inclusive=True)
            return max(int(wanted * width), 1)
        check_count("n_features_to_select", wanted)
        if wanted > width:
            raise ValueError(
                f"n_features_to_select={wanted} is more than n_features={width}. Lower it."
            )
        return int(wanted)

    def _map_rows(self, rows: np.ndarray) -> np.ndarray:
        return rows.compress(self.support_, axis=1)

    def get_support(self, indices: bool = False) -> np.ndarray:
        """A mask of shape (n_features,) of the selected features, or their indices."""
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_.copy()

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """The names of the selected features."""
        return self._input_names(input_features)[self.get_support()]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


type Halves = list[tuple[list[np.ndarray], list[np.ndarray]]]


def _halves(items: list[np.ndarray], labels: np.ndarray, origin: np.ndarray) -> Halves:
    """Each speaker's frames in two parts: by recording, or by time if there is only one."""
    halves = []
    for indices in group_by_label(range(len(items)), labels).values():
        own = [items[i] for i in indices]
        side = np.unique(origin[indices], return_inverse=True)[1] % 2
        if side.any():
            first, second = ([own[i] for i in np.flatnonzero(side == s)] for s in (0, 1))
        else:
            first, second = [x[: len(x) // 2] for x in own], [x[len(x) // 2 :] for x in own]
        if sum(map(len, first)):
            halves.append((first, second))
    return halves


def _beats_chance(halves: Halves, C: float, seed: int) -> bool:
    """Whether linear SVMs score their own speaker's held-out frames above the others'."""
    if len(halves) < 2:
        return True
    share = max(_PROBE_FRAMES // len(halves), 100)
    training = [sample_frames(first, share, seed)[0] for first, _ in halves]
    weights = LinearCriterion(training, C).weights[:, :-1]
    weights = np.vstack([-weights, weights]) if len(halves) == 2 else weights
    moments = [pooled_moments(second) for _, second in halves]
    means = np.array([mean for mean, _ in moments])
    variances = np.mean([variance for _, variance in moments], axis=0)
    spread = np.sqrt(weights**2 @ variances) + 1e-12
    separation = np.mean(np.vecdot(weights, means - means.mean(axis=0)) / spread)
    standard_error = sum(len(item) for _, second in halves for item in second) ** -0.5
    # The margin allows for neighbouring frames being far from independent.
    return bool(separation > 0.05 + 2 * standard_error)
