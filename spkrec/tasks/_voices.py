"""The voices in a conversation, from the unit vectors of its short windows."""

import numpy as np

from spkrec._numerics.pooling import unit_length
from spkrec.models._clustering import SpeakerClustering, cluster_sums

# Noise lowers the cosines of a mean of n windows by about sqrt(1 + 5 / n). With that undone, two
# means of one voice have at least this cosine.
_NOISE, _SAME_VOICE = 5, 0.92
_LEAST_REPEATS = 2  # of windows that follow one of the same voice
_UNMISTAKABLE = 0.2  # a voice with a lower cosine to all others needs no repeats


def _joined(vectors: np.ndarray, labels: np.ndarray, least: int, most: float) -> np.ndarray:
    """The directions of the clusters, once those of one voice are joined, the closest first."""
    sums, sizes = cluster_sums(vectors, np.unique(labels, return_inverse=True)[1])

    def scaled(rows: slice | np.intp) -> np.ndarray:
        return unit_length(sums[rows]) * np.sqrt(1 + _NOISE / sizes[rows])[..., None]

    means, is_left = scaled(slice(None)), np.ones(len(sums), bool)
    alike = means @ means.T
    np.fill_diagonal(alike, -np.inf)
    for n_voices in range(len(sums), least, -1):
        kept, merged = np.unravel_index(alike.argmax(), alike.shape)
        if n_voices <= most and alike[kept, merged] < _SAME_VOICE:
            break
        sums[kept] += sums[merged]
        sizes[kept] += sizes[merged]
        means[kept], is_left[merged] = scaled(kept), False
        alike[kept] = alike[:, kept] = np.where(is_left, means @ means[kept], -np.inf)
        alike[merged] = alike[:, merged] = alike[kept, kept] = -np.inf
    return unit_length(sums[is_left])


def _holding_turns(vectors: np.ndarray, voices: np.ndarray, least: int) -> np.ndarray:
    """Windows that straddle two turns cluster too, but never follow each other."""
    labels = (vectors @ voices.T).argmax(axis=1)
    repeats = np.bincount(labels[1:][labels[1:] == labels[:-1]], minlength=len(voices))
    holds = repeats >= min(_LEAST_REPEATS, int(np.sort(repeats)[-min(least, len(voices))]))
    return voices[holds | ((voices @ voices[holds].T).max(axis=1) < _UNMISTAKABLE)]


def find_voices(vectors: np.ndarray, least: int, most: float) -> np.ndarray:
    """A direction for each voice. The windows are in the order of time."""
    pieces = SpeakerClustering((min(2 * least, len(vectors)), len(vectors))).fit_predict(vectors)
    voices = _holding_turns(vectors, _joined(vectors, pieces, least, np.inf), least)
    if len(voices) <= most:
        return voices
    return _joined(vectors, (vectors @ voices.T).argmax(axis=1), int(most), most)
