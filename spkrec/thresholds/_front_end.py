"""Whether a step before a verifier may have learned the enrolled voices."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils import get_tags

from spkrec._base.composition import final_step, front_end
from spkrec._base.types import Model
from spkrec.reduction import Framewise

_PLAIN_SCALING = (MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler)


def _may_know(step: BaseEstimator, speakers: np.ndarray, averages_frames: bool) -> bool:
    if isinstance(step, Framewise) and averages_frames and get_tags(step).target_tags.required:
        return True  # an LDA of frames does fit the speakers' mean frames
    if isinstance(step, FrozenEstimator) or type(step) in _PLAIN_SCALING:
        return False
    if hasattr(step, "may_know"):
        return step.may_know(speakers)
    return not isinstance(step, BaseEstimator) or get_tags(step).requires_fit


def learned_step(model: Model, speakers: np.ndarray | None = None) -> BaseEstimator | None:
    """The first step that does not say that it is ignorant of the speakers, by default enrolled.

    Such a step sets them further apart than it will set a stranger, so that the verifier's own
    trials give too low a threshold.
    """
    verifier = final_step(model)
    speakers = verifier.speakers_ if speakers is None else speakers
    steps = (x for x in front_end(model) if _may_know(x, speakers, verifier.averages_frames()))
    return next(steps, None)
