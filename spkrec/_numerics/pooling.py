"""Statistics and samples of all utterances' frames, without stacking them into one matrix."""

from collections.abc import Iterator

import numpy as np
from sklearn.utils.extmath import svd_flip

from spkrec._base.parallel import frame_batches
from spkrec._base.types import Matrices


def frame_runs(items: Matrices, size: int) -> list[list[np.ndarray]]:
    """Views of all frames, in order, in runs of at most `size` frames."""
    pieces = [item[i : i + size] for item in items for i in range(0, len(item), size)]
    return frame_batches(pieces, size)


def frame_blocks(items: Matrices, size: int = 2048) -> Iterator[np.ndarray]:
    """All frames, in order, as matrices of at most `size` rows."""
    for run in frame_runs(items, size):
        yield run[0] if len(run) == 1 else np.concatenate(run)


def utterance_averages(blocks: Iterator[np.ndarray], items: Matrices) -> np.ndarray:
    """Average values that arrive per frame, block by block, over each utterance."""
    lengths = np.array([len(item) for item in items])
    ends = np.cumsum(lengths)
    totals, position = np.zeros((len(items), 0)), 0
    for block in blocks:
        if position == 0:
            totals = np.zeros((len(items), block.shape[1]))
        first, last = np.searchsorted(ends, [position, position + len(block) - 1], side="right")
        starts = np.append(0, ends[first:last] - position)
        totals[first : last + 1] += np.add.reduceat(block, starts, axis=0, dtype=np.float64)
        position += len(block)
    return totals / lengths[:, None]


def are_vectors(items: Matrices) -> bool:
    """Whether every utterance has one frame."""
    if isinstance(items, np.ndarray) and items.ndim == 3:
        return items.shape[1] == 1
    return all(len(item) == 1 for item in items)


def utterance_means(items: Matrices) -> np.ndarray:
    if are_vectors(items):
        is_stacked = isinstance(items, np.ndarray) and items.ndim == 3
        return np.asarray(items)[:, 0] if is_stacked else np.concatenate(list(items))
    return np.array([item.mean(axis=0, dtype=np.float64) for item in items])


def pooled_moments(items: Matrices, *, full: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The mean of all frames, and their variances or, with `full`, their covariance matrix."""
    shift = np.median([item[len(item) // 2] for item in items[:: 1 + len(items) // 16]], axis=0)
    count, total, squares = 0, np.zeros(len(shift)), np.zeros(())
    for block in frame_blocks(items, 1024):
        # Centred before squaring, and summed in float64, for features far from zero.
        centred = (block - shift).astype(np.float64 if full else block.dtype, copy=False)
        ones = np.ones(len(block), dtype=centred.dtype)
        count += len(block)
        total += ones @ centred
        squares = squares + (centred.T @ centred if full else ones @ centred**2)
    offset = total / count
    if full:
        return shift + offset, squares / count - np.outer(offset, offset)
    return shift + offset, np.maximum(squares / count - offset**2, 0)


def sample_frames(items: Matrices, most: int | None, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `most` frames, in their order, and the index of the utterance of each."""
    lengths = [len(item) for item in items]
    total = sum(lengths)
    if most is None or total <= most:
        return np.concatenate(list(items)), np.repeat(np.arange(len(items)), lengths)
    chosen = np.sort(np.random.default_rng(seed).choice(total, most, replace=False))
    ends = np.cumsum(lengths)
    parts = np.split(chosen, np.searchsorted(chosen, ends[:-1]))
    rows = [item[part - end] for item, part, end in zip(items, parts, ends, strict=True)]
    return np.concatenate(rows), np.searchsorted(ends, chosen, side="right")


def require_distinct_means(items: Matrices, step: str) -> None:
    """Refuse utterances that all have one mean, on behalf of a step that compares means."""
    if len(items) < 2 or are_vectors(items):
        return
    spread = utterance_means(items).std(axis=0)
    if np.all(spread <= 1e-4 * np.sqrt(pooled_moments(items)[1])):
        raise ValueError(
            f"{step} compares the speakers' mean frames, but all utterances have the same "
            "mean, as they do after per-utterance CMVN. Drop that CMVN; a step that is not the "
            "last can have CMVN after it."
        )


def unit_length(vectors: np.ndarray) -> np.ndarray:
    norms = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return vectors / np.where(norms > 0, norms, 1)


def principal_axes(items: Matrices) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the variances in falling order, and the axes as rows."""
    n_frames, n_features = sum(map(len, items)), items[0].shape[1]
    if n_frames < 2:
        raise ValueError("PCA needs at least two frames, got 1 sample.")
    if n_frames < n_features:  # as for supervectors, whose covariance matrix would be huge
        rows = np.concatenate(list(items), dtype=np.float64)
        mean = rows.mean(axis=0)
        _, singular_values, axes = np.linalg.svd(rows - mean, full_matrices=False)
        variances = singular_values**2 / (n_frames - 1)
    else:
        mean, covariance = pooled_moments(items, full=True)
        eigenvalues, eigenvectors = np.linalg.eigh(covariance * n_frames / (n_frames - 1))
        variances, axes = np.maximum(eigenvalues[::-1], 0), eigenvectors.T[::-1]
    return mean, variances, svd_flip(None, axes.copy(), u_based_decision=False)[1]
