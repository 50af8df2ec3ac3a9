"""Which steps before a verifier have learned the enrolled voices."""

from collections.abc import Iterator
from itertools import dropwhile
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from spkrec._base.composition import layers
from spkrec._base.history import VoiceLearner
from spkrec.reduction import Framewise


def _flattened(steps: list) -> Iterator[Any]:
    for _, step in steps:
        if isinstance(step, Pipeline):
            yield from _flattened(step.steps)
        elif step not in (None, "passthrough"):
            yield step


def _has_learned_voices(step: Any, verifier: Any) -> bool:
    """A projection of frames is too small to fit single voices, unless only means are compared."""
    if isinstance(step, Framewise) and verifier._pools_frames:
        return step._learns_voices() or get_tags(step).target_tags.required
    if isinstance(step, VoiceLearner):
        return step._learns_voices()
    is_projection = hasattr(step, "components_") or hasattr(step, "scalings_")
    return is_projection and not isinstance(step, FrozenEstimator)


def steps_to_refit(model: Any) -> list:
    """The steps of a fitted model's front end, from the first that has learned the voices."""
    *outer, verifier = layers(model)
    pipelines = [part for part in outer if isinstance(part, Pipeline)]
    steps = [step for pipeline in pipelines for step in _flattened(pipeline.steps[:-1])]
    return list(dropwhile(lambda step: not _has_learned_voices(step, verifier), steps))


def accept_threshold(model: Any, *, best_of_all: bool = False) -> float:
    """The threshold of a model's verifier, if its trials were a fair test of the whole model."""
    verifier = layers(model)[-1]
    threshold, steps = verifier._accept_threshold(best_of_all=best_of_all), steps_to_refit(model)
    if verifier.threshold is None and len(steps) > verifier.n_refitted_steps_:
        raise ValueError(
            f"{type(steps[0]).__name__} has learned from the very speakers whose trials set the "
            "threshold, which would let too many strangers in. A verifier can refit only spkrec's "
            "own steps, and none that Pipeline(memory=) has cached. Fit "
            'FusedVerifier([("model", pipeline)]), which refits any pipeline, or set threshold=.'
        )
    return threshold
