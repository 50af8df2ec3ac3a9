"""The linear Gaussian models behind i-vectors and PLDA, trained by EM."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh

from spkrec._base.parallel import progress

_PLDA_ITERATIONS = 10
_BLOCK_UTTERANCES = 256


def diagonalise(between: np.ndarray, within: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The basis, as columns, where `within` is the identity; and `between`'s diagonal there."""
    ratios, basis = eigh(between, within)
    return np.maximum(ratios, 0), basis


def fit_two_covariances(speakers: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The between-speaker and within-speaker covariances of whitened vectors.

    The prior splits the variance evenly, and weighs as much as one observation per dimension.
    """
    d = speakers[0].shape[1]
    counts = np.array([[len(vectors)] for vectors in speakers])
    means = np.array([vectors.mean(axis=0) for vectors in speakers])
    deviations = np.concatenate(speakers) - means.repeat(counts[:, 0], axis=0)
    prior, scatter = np.eye(d) * d / 2, deviations.T @ deviations
    between = within = np.eye(d) / 2
    for _ in range(_PLDA_ITERATIONS):
        ratios, basis = diagonalise(between, within)
        back = within @ basis  # the transposed inverse of the basis
        uncertainty = ratios / (counts * ratios + 1)
        points = (counts * uncertainty * (means @ basis)) @ back.T
        between = points.T @ points + (back * uncertainty.sum(axis=0)) @ back.T
        residuals = means - points
        within = (counts * residuals).T @ residuals
        within += scatter + (back * (counts * uncertainty).sum(axis=0)) @ back.T
        between = (between + prior) / (len(means) + d)
        within = (within + prior) / (counts.sum() + d)
    return between, within


def component_grams(loadings: np.ndarray) -> np.ndarray:
    """Each component's share in an i-vector's precision, per frame."""
    return loadings.mT @ loadings


def ivector_system(
    counts: np.ndarray, offsets: np.ndarray, loadings: np.ndarray, grams: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior precisions, and the vectors which they turn into i-vectors.

    `counts` is (n, n_gaussians), `offsets` (n, n_gaussians, n_features) from
    `centred_statistics`, and `loadings` (n_gaussians, n_features, rank).
    """
    rank = loadings.shape[-1]
    precisions = np.tensordot(counts.astype(grams.dtype), grams, 1) + np.eye(rank)
    return precisions, (offsets.reshape(len(offsets), -1) @ loadings.reshape(-1, rank))[..., None]


def fit_total_variability(
    counts: np.ndarray, offsets: np.ndarray, rank: int, n_iter: int, seed: int, verbose: int
) -> np.ndarray:
    """The loadings of the total variability model, in each component's standard deviations."""
    shape = (*offsets.shape[1:], rank)
    loadings: np.ndarray = np.random.default_rng(seed).normal(scale=0.1 / np.sqrt(rank), size=shape)
    with progress("i-vector EM", n_iter, verbose) as advance:
        for _ in range(n_iter):
            loadings = loadings.astype(offsets.dtype)
            grams = component_grams(loadings)
            weighted, cross, second = np.zeros(grams.shape), np.zeros(shape), np.zeros((rank, rank))
            for start in range(0, len(counts), _BLOCK_UTTERANCES):
                n, f = (part[start : start + _BLOCK_UTTERANCES] for part in (counts, offsets))
                precisions, linear = ivector_system(n, f, loadings, grams)
                moments = np.linalg.inv(precisions)
                ivectors = moments @ linear
                moments += ivectors * ivectors.mT
                weighted += np.tensordot(n.T, moments, 1)
                cross += np.tensordot(f, ivectors[..., 0].astype(f.dtype), (0, 0))
                second += moments.sum(axis=0)
            loadings = np.linalg.solve(weighted + 1e-8 * np.eye(rank), cross.mT).mT
            # Rescaling so that the i-vectors are standard normal speeds up convergence.
            loadings = loadings @ np.linalg.cholesky(second / len(counts))
            advance()
    return loadings.astype(offsets.dtype)
