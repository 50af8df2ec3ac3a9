"""Gaussian mixtures as matrix products.

A Gaussian's log density is linear in the expanded frame z = [1, x, x squared], and its
sufficient statistics are the posterior-weighted sum of z. So densities are `coefficients @ z.T`,
statistics are `posteriors @ z`, and both hold for full covariances once "squared" means every
product of two features. Statistics add up across blocks, threads and machines.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from spkrec._base.types import Matrices
from spkrec._numerics.pooling import frame_blocks, utterance_averages

_CACHED_VALUES = 2**17
# Smaller posteriors would be denormal numbers, which slow some CPUs a hundredfold.
_LEAST_LOG_POSTERIOR = -50


class Mixture(NamedTuple):
    """The parameters of a Gaussian mixture, or of several along leading axes.

    Attributes
    ----------
    weights : ndarray of shape (n_components,)
    means : ndarray of shape (n_components, n_features)
    covariances : ndarray shaped like `means` if diagonal, else with one more axis

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec import Mixture
    >>> Mixture(np.ones(1), np.zeros((1, 3)), np.ones((1, 3))).full
    False
    """

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    @property
    def full(self) -> bool:
        """Whether the covariances are matrices."""
        return self.covariances.ndim > self.means.ndim


class Densities(NamedTuple):
    """Weighted log densities, as a linear function of expanded frames."""

    coefficients: np.ndarray  # (..., n_components, n_terms)
    centre: np.ndarray
    full: bool

    def expanded(self, items: Matrices) -> Iterator[np.ndarray]:
        """The frames, expanded, in blocks whose densities stay in the cache."""
        width = max(self.coefficients.shape[-2:])
        for block in frame_blocks(items, max(_CACHED_VALUES // width, 256)):
            yield expand(block, self.centre, self.full, self.coefficients.dtype)


@cache
def pairs(n_features: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(n_features)


def expand(frames: np.ndarray, centre: np.ndarray, full: bool, dtype: np.dtype) -> np.ndarray:
    """[1, x, x squared] for x = frames - centre, of shape (n_frames, n_terms)."""
    n, d = frames.shape
    x = np.subtract(frames, centre, dtype=np.result_type(frames, dtype))
    if not full:
        return np.concatenate([np.ones((n, 1), dtype), x, x * x], axis=1, dtype=dtype)
    terms = np.empty((1 + d + d * (d + 1) // 2, n), dtype)
    terms[0], terms[1 : 1 + d] = 1, x.T
    start = 1 + d
    for i in range(d):
        np.multiply(terms[1 + i], terms[1 + i : 1 + d], out=terms[start : start + d - i])
        start += d - i
    return terms.T


def centre_of(mixture: Mixture) -> np.ndarray:
    """The mean frame, in float32 so that float32 frames are shifted by exactly this."""
    weights = mixture.weights.ravel() / mixture.weights.sum()
    return (weights @ mixture.means.reshape(len(weights), -1)).astype(np.float32)


def densities(mixture: Mixture, centre: np.ndarray, dtype: np.dtype) -> Densities:
    """Prepare to evaluate mixtures on frames of `dtype`."""
    means = mixture.means - centre
    d = means.shape[-1]
    if mixture.full:
        precisions = np.linalg.inv(mixture.covariances)
        log_determinant = np.linalg.slogdet(mixture.covariances)[1]
        linear = (precisions @ means[..., None])[..., 0]
        rows, columns = pairs(d)
        quadratic = precisions[..., rows, columns] * np.where(rows == columns, -0.5, -1)
    else:
        log_determinant = np.log(mixture.covariances).sum(axis=-1)
        linear, quadratic = means / mixture.covariances, -0.5 / mixture.covariances
    distance = np.vecdot(linear, means)
    constant = np.log(mixture.weights) - (distance + log_determinant + d * np.log(2 * np.pi)) / 2
    # The terms cancel near a component's mean; float32 cannot bear that for remote components.
    dtype = np.dtype(np.float64) if distance.max() > 2e6 else dtype
    coefficients = np.concatenate([constant[..., None], linear, quadratic], axis=-1, dtype=dtype)
    return Densities(coefficients, centre, mixture.full)


def exponentiate(log_densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn log densities into unnormalised posteriors in place; return their sum and log-sum.

    Components lie along the first axis, so that each reduction runs over whole rows.
    """
    peak = log_densities.max(axis=0)
    log_densities -= peak
    log_densities.clip(_LEAST_LOG_POSTERIOR, 0, out=log_densities)
    total = np.exp(log_densities, out=log_densities).sum(axis=0)
    return total, np.log(total) + peak


def posteriors(coefficients: np.ndarray, expanded: np.ndarray) -> tuple[np.ndarray, float]:
    """Posteriors of shape (n_components, n_frames), and the frames' total log-likelihood."""
    result = coefficients @ expanded.T
    total, log_likelihood = exponentiate(result)
    result *= 1 / total
    return result, float(log_likelihood.sum(dtype=np.float64))


def centred_statistics(
    items: Matrices, mixture: Mixture, prepared: Densities
) -> tuple[np.ndarray, np.ndarray]:
    """Each diagonal component's frame count, and the frames' summed offset in its deviations."""
    width = 1 + mixture.means.shape[1]
    sums = np.zeros((len(mixture.weights), width))
    for expanded in prepared.expanded(items):
        sums += posteriors(prepared.coefficients, expanded)[0] @ expanded[:, :width]
    offsets = sums[:, 1:] - sums[:, :1] * (mixture.means - prepared.centre)
    return sums[:, 0], offsets / np.sqrt(mixture.covariances)


def map_offsets(
    items: Matrices, mixture: Mixture, prepared: Densities, relevance: float
) -> np.ndarray:
    """How far MAP adaptation moves each mean, in standard deviations."""
    counts, offsets = centred_statistics(items, mixture, prepared)
    return offsets / (counts[:, None] + relevance)


def mean_log_likelihoods(items: Matrices, prepared: Densities) -> np.ndarray:
    """Each utterance's mean log-likelihood under each of several mixtures."""
    n_mixtures, n_components, n_terms = prepared.coefficients.shape
    step = max(_CACHED_VALUES // 256 // n_components, 1)
    tiles = [
        np.ascontiguousarray(prepared.coefficients[i : i + step].swapaxes(0, 1))
        for i in range(0, n_mixtures, step)
    ]

    def per_frame(block: np.ndarray) -> np.ndarray:
        expanded = expand(block, prepared.centre, prepared.full, prepared.coefficients.dtype).T
        logs = (tile.reshape(-1, n_terms) @ expanded for tile in tiles)
        sums = [exponentiate(tile.reshape(n_components, -1, len(block)))[1] for tile in logs]
        return np.concatenate(sums).T

    return utterance_averages(map(per_frame, frame_blocks(items, 512)), items)


def top_component_scorer(
    mixture: Mixture, offsets: np.ndarray, n_top: int
) -> Callable[[Matrices], np.ndarray]:
    """From utterances to mean log-likelihood ratios of adapted models to their background model.

    `offsets` is (n_speakers, n_components, n_features), from `map_offsets`. Only each frame's
    `n_top` likeliest background components are evaluated.
    """
    prepared = densities(mixture, centre_of(mixture), offsets.dtype)
    n_speakers, n_components, d = offsets.shape
    n_top = min(n_top, n_components)
    # Moving a mean adds a function that is linear in the frame to the component's log density.
    deviations = np.sqrt(mixture.covariances)
    slopes = np.empty((n_components, n_speakers, 1 + d), prepared.coefficients.dtype)
    slopes[..., 1:] = (offsets / deviations.astype(slopes.dtype)).swapaxes(0, 1)
    standard_means = ((mixture.means - prepared.centre) / deviations).astype(slopes.dtype)
    slopes[..., 0] = -np.vecdot(offsets, standard_means + offsets / 2).T

    def ratios(block: np.ndarray) -> np.ndarray:
        tops = [_top_components(z, prepared, n_top) for z in prepared.expanded([block])]
        components, logs = (np.concatenate(part, axis=1) for part in zip(*tops, strict=True))
        logs -= exponentiate(logs.copy())[1]
        x = np.concatenate([np.ones((len(block), 1)), block - prepared.centre], 1, dtype=logs.dtype)
        order = np.argsort(components.ravel(), kind="stable")
        bounds = np.append(0, np.cumsum(np.bincount(components.ravel())))
        gathered = x[order % len(block)]
        adapted = np.empty((len(order), n_speakers), slopes.dtype)
        for k in np.flatnonzero(np.diff(bounds)):
            rows = slice(bounds[k], bounds[k + 1])
            adapted[order[rows]] = gathered[rows] @ slopes[k].T
        adapted += logs.reshape(-1, 1)
        return exponentiate(adapted.reshape(n_top, len(block), n_speakers))[1]

    size = int(np.clip(2**21 // (n_top * n_speakers), 256, 4096))
    return lambda items: utterance_averages(map(ratios, frame_blocks(items, size)), items)


def _top_components(
    expanded: np.ndarray, prepared: Densities, n_top: int
) -> tuple[np.ndarray, np.ndarray]:
    """Indices and log densities, both (n_top, n_frames). Repeated argmax beats a partition."""
    logs = expanded @ prepared.coefficients.T
    rows = np.arange(len(logs))
    components = np.empty((n_top, len(logs)), dtype=np.min_scalar_type(logs.shape[1]))
    values = np.empty((n_top, len(logs)), dtype=logs.dtype)
    for rank in range(n_top):
        components[rank] = best = logs.argmax(axis=1)
        values[rank] = logs[rows, best]
        logs[rows, best] = -np.inf
    return components, values
