"""How strangers score on each pretrained network, for galleries too small to show it."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from spkrec.thresholds._trials import NonTargets, Trials

_LEAST_ROOM = 0.45  # strangers can share a microphone and a language with no audible sign of it
# The prior's weight in pairs of enrolled speakers. A higher mean overrides it sooner than a lower.
_HIGHER_MEAN, _LOWER_MEAN, _OTHER_SPREAD = 2, 40, 100


class Condition(NamedTuple):
    """Of cosines between single recordings of different speakers, who are recorded alike."""

    mean: float
    deviation: float
    one_in_100: float  # the cosine that so many of them exceed
    one_in_1000: float
    modulation: float  # of the recordings, as in `Sound`, over all bands


class Prior(NamedTuple):
    clean: Condition
    room: Condition  # with echo, noise and a narrow band

    def threshold(self, trials: Trials, own: NonTargets, rate: float) -> float:
        """Between the two conditions as the enrolment sounds, and moved by its `own` trials."""
        heard = np.interp(trials.modulation, [self.room.modulation, self.clean.modulation], [1, 0])
        share = max(float(np.nan_to_num(heard, nan=1)), _LEAST_ROOM)
        expected = Condition(*share * np.array(self.room) + (1 - share) * np.array(self.clean))
        further = (ndtri(rate) - ndtri(0.01)) / (ndtri(0.001) - ndtri(0.01))
        tail = expected.one_in_100 + further * (expected.one_in_1000 - expected.one_in_100)
        # A model of several recordings has less noise, which raises all scores a little.
        _, when_enrolled = trials.targets
        stretch = np.clip(np.nan_to_num(when_enrolled, nan=1), 0.5, 1) ** -0.5
        mean = stretch * expected.mean
        if n_pairs := own.n_pairs / 2:
            shift, found = own.values.mean() - mean, own.values.std() / expected.deviation
            mean += shift * n_pairs / (n_pairs + (_HIGHER_MEAN if shift > 0 else _LOWER_MEAN))
            stretch += (found - stretch) * n_pairs / (n_pairs + _OTHER_SPREAD)
        return float(mean + stretch * (tail - expected.mean))


# From `python benchmarks/run.py pretrained.prior`.
PRIORS = {
    "campplus": Prior(
        clean=Condition(0.098, 0.114, 0.408, 0.549, 0.69),
        room=Condition(0.261, 0.119, 0.554, 0.631, -0.23),
    )
}
