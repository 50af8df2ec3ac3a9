"""Cutting long pauses and padding out of a recording, and leaving its short pauses in."""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from spkrec.features._vad import DECIBEL

_STEP = 0.01
# A pause is a run of so many frames whose level varies by less than the first figure, and stays
# the second figure below speech: room tone of any level, and then whatever else is faint.
_PAUSES = ((71, 6 * DECIBEL, 8 * DECIBEL), (201, np.inf, 35 * DECIBEL))


def without_pauses(samples: np.ndarray, rate: int) -> np.ndarray:
    """A network expects the pauses between words, and does worse without them."""
    step = round(_STEP * rate)
    frames = samples[: len(samples) // step * step].reshape(-1, step)
    power = (frames[:, 1:] - np.float32(0.9) * frames[:, :-1]).var(axis=1)  # without rumble
    kept = np.flatnonzero(power > 1e-9 * power.max(initial=0))
    if len(kept) < 3:
        return samples[:0]
    level = np.log(np.convolve(power[kept], np.ones(3), "same"))
    speech = np.sort(level)[-1 - min(10, len(level) // 10)]
    for width, variation, depth in _PAUSES:
        peak = maximum_filter1d(level, width, mode="constant", cval=np.inf)
        is_centre = (peak - minimum_filter1d(level, width) < variation) & (peak < speech - depth)
        stays = ~maximum_filter1d(is_centre, width + 2)
        kept, level = kept[stays], level[stays]
    if np.ptp(level) < _PAUSES[0][1] and len(samples) > 10 * rate:  # a long stretch of room tone
        return samples[:0]
    return samples if len(kept) == len(frames) else frames[kept].ravel()
