"""Training a Gaussian mixture by expectation maximisation."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from spkrec._base.parallel import parallel_map, progress
from spkrec._base.types import Matrices
from spkrec._numerics.gmm import Densities, Mixture, densities, expand, pairs, posteriors
from spkrec._numerics.pooling import frame_runs, pooled_moments, sample_frames

# As a share of the data's own variance, so that the scale of a feature has no effect.
VARIANCE_FLOOR = 1e-3
_TASK_FRAMES = 2**15
_KEPT_VALUES = 2**23
_KMEANS_ROUNDS = 2
_STALLED = 0.6  # of every feature's variance, if it is still within the components
_LAST_GAIN = 1e-3  # per frame and feature. Stopping below it costs no accuracy


def fit_mixture(
    items: Matrices,
    n_components: int,
    *,
    full: bool = False,
    max_iter: int,
    tol: float,
    seed: int,
    broad_start: bool = False,
    earlier: tuple[Mixture, float] | None = None,
    n_jobs: int | None = 1,
    verbose: int = 0,
) -> tuple[Mixture, int]:
    """Fit a mixture to all the items' frames; also return the number of iterations.

    The start is a k-means clustering, which converges soonest. A `broad_start` instead gives
    components of similar weight and spends none on outliers, as suits a background model.

    `earlier` is a mixture and the number of frames behind it. It stands for those frames,
    which keep the posteriors they had.
    """
    mean, variance = pooled_moments(items)
    centre, dtype = mean.astype(np.float32), items[0].dtype
    n_frames = sum(len(item) for item in items)
    if earlier is not None:
        old = earlier[0]
        spread = np.diagonal(old.covariances, axis1=1, axis2=2) if full else old.covariances
        variance = np.maximum(variance, old.weights @ spread)
    floor = VARIANCE_FLOOR * np.where(variance > 0, variance, variance.mean() or 1)
    prior: np.ndarray | float = 0.0
    if earlier is not None:
        mixture, prior = earlier[0], _statistics_of(*earlier, centre)
    elif broad_start:
        means = mean + 0.3 * (sample_frames(items, n_components, seed)[0] - mean)
        variances = np.broadcast_to(floor / VARIANCE_FLOOR, means.shape)
        mixture = Mixture(np.full(n_components, 1 / n_components), means, variances)
    else:
        sample = sample_frames(items, max(64 * n_components, 2048), seed)[0]
        mixture = _maximise(_kmeans(sample, centre, n_components, full, seed), centre, floor, full)

    expect = _expectation(items, n_frames, n_jobs)
    previous = -np.inf
    with progress("EM", max_iter, verbose) as advance:
        for iteration in range(1, max_iter + 1):  # noqa: B007
            statistics, log_likelihood = expect(densities(mixture, centre, dtype))
            mixture = _maximise(statistics + prior, centre, floor, full)
            advance()
            if (gain := abs(log_likelihood - previous) / (n_frames * len(mean))) < tol:
                break
            previous = log_likelihood
    is_moving = tol > 0 and gain >= max(tol, _LAST_GAIN)
    if broad_start and n_components > 1 and tol > 0:  # tol=0 asks for just these iterations
        # Broad components that overlap are a saddle point, which EM may take long to leave.
        is_stalled = np.all(mixture.weights @ mixture.covariances >= _STALLED * variance)
        if is_stalled or is_moving:
            again = partial(fit_mixture, max_iter=max_iter, tol=tol, seed=seed, n_jobs=n_jobs)
            return again(items, n_components)
    elif is_moving:
        warnings.warn(
            f"EM did not converge in {max_iter} iterations. Raise max_iter (for a background "
            "model, that of train_ubm), or add speech.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return mixture, iteration


type Expectation = tuple[np.ndarray, float]


def _expectation(
    items: Matrices, n_frames: int, n_jobs: int | None
) -> Callable[[Densities], Expectation]:
    """The E step. Few frames are expanded once; many are read again on every pass."""
    tasks = frame_runs(items, _TASK_FRAMES)
    kept: list[np.ndarray] = []

    def expect(prepared: Densities) -> Expectation:
        if len(tasks) > 1 or n_frames * prepared.coefficients.shape[1] > _KEPT_VALUES:
            return _total(parallel_map(partial(_accumulate, prepared), tasks, n_jobs))
        if not kept:
            kept.extend(prepared.expanded(items))
        return _total(_block_statistics(prepared, block) for block in kept)

    return expect


def _accumulate(prepared: Densities, items: Matrices) -> Expectation:
    return _total(_block_statistics(prepared, block) for block in prepared.expanded(items))


def _block_statistics(prepared: Densities, expanded: np.ndarray) -> Expectation:
    weights, log_likelihood = posteriors(prepared.coefficients, expanded)
    return weights @ expanded, log_likelihood


def _total(parts: Iterable[Expectation]) -> Expectation:
    parts = iter(parts)
    statistics, log_likelihood = next(parts)
    statistics = statistics.astype(np.float64)
    for more, more_log_likelihood in parts:
        statistics += more
        log_likelihood += more_log_likelihood
    return statistics, log_likelihood


def _maximise(statistics: np.ndarray, centre: np.ndarray, floor: np.ndarray, full: bool) -> Mixture:
    d = len(centre)
    counts = statistics[:, 0] + 1e-10
    moments = statistics / counts[:, None]
    means, squares = moments[:, 1 : 1 + d], moments[:, 1 + d :]
    if full:
        rows, columns = pairs(d)
        covariances = np.empty((len(means), d, d))
        covariances[:, rows, columns] = covariances[:, columns, rows] = squares
        covariances += np.diag(floor) - means[:, :, None] * means[:, None, :]
    else:
        covariances = np.maximum(squares - means**2, floor)
    return Mixture(counts / counts.sum(), means + centre, covariances)


def _statistics_of(mixture: Mixture, n_frames: float, centre: np.ndarray) -> np.ndarray:
    """The inverse of `_maximise`."""
    moments = expand(mixture.means, centre, mixture.full, np.dtype(np.float64))
    d = len(centre)
    rows, columns = pairs(d)
    spread = mixture.covariances[:, rows, columns] if mixture.full else mixture.covariances
    moments[:, 1 + d :] += spread
    return n_frames * mixture.weights[:, None] * moments


def _kmeans(
    frames: np.ndarray, centre: np.ndarray, n_clusters: int, full: bool, seed: int
) -> np.ndarray:
    """The statistics of a rough clustering.

    scikit-learn's k-means takes longer to set up than a speaker's whole EM takes to run.
    """
    x = frames - centre
    means = _spread_seeds(x, n_clusters, np.random.default_rng(seed))
    for _ in range(_KMEANS_ROUNDS):
        closeness = means @ x.T
        closeness -= np.vecdot(means, means)[:, None] / 2
        members = (closeness == closeness.max(axis=0)).astype(x.dtype)
        counts = members.sum(axis=1)[:, None]
        means = np.where(counts > 0, members @ x / np.maximum(counts, 1), means)
    return (members @ expand(frames, centre, full, x.dtype)).astype(np.float64)


def _spread_seeds(x: np.ndarray, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy k-means++ on a part of the frames."""
    x = x[:: max(len(x) // max(8 * n_clusters, 512), 1)]
    norms = np.vecdot(x, x)
    nearest = np.full(len(x), np.inf, dtype=x.dtype)
    candidates = rng.integers(len(x), size=1)
    chosen = []
    for draws in rng.random((n_clusters, 4)):
        distances = np.minimum(norms[candidates, None] - 2 * (x[candidates] @ x.T) + norms, nearest)
        best = distances.sum(axis=1).argmin()
        chosen.append(candidates[best])
        nearest = distances[best]
        cumulative = nearest.cumsum()
        candidates = np.minimum(cumulative.searchsorted(draws * cumulative[-1]), len(x) - 1)
    return x[chosen]
