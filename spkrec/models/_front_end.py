"""Which steps before a verifier have learned the enrolled voices."""

from collections.abc import Iterator
from itertools import dropwhile
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from spkrec._base.composition import final_step, layers
from spkrec._base.history import VoiceLearner
from spkrec.reduction import Framewise

_LEARNED_PROJECTIONS = tuple(
    f"sklearn.{module}."
    for module in (
        "cross_decomposition",
        "decomposition",
        "discriminant_analysis",
        "kernel_approximation",
        "manifold",
        "neighbors",
    )
)


def _flattened(steps: list) -> Iterator[Any]:
    for _, step in steps:
        if isinstance(step, Pipeline):
            yield from _flattened(step.steps)
        elif step not in (None, "passthrough") and not isinstance(step, FrozenEstimator):
            yield step


def _front_end(model: Any) -> list:
    """The steps that were fitted before the verifier, in order."""
    pipelines = [layer for layer in layers(model) if isinstance(layer, Pipeline)]
    return [step for pipeline in pipelines for step in _flattened(pipeline.steps[:-1])]


def _is_ours(step: Any) -> bool:
    return type(step).__module__.startswith("spkrec.")


def _has_learned_voices(step: Any, verifier: Any) -> bool:
    if isinstance(step, Framewise) and verifier._pools_frames:
        # A projection of frames is too small to fit single voices, unless only means are compared.
        return step._learns_voices() or get_tags(step).target_tags.required
    if isinstance(step, VoiceLearner):
        return step._learns_voices()
    if _is_ours(step) or not hasattr(step, "get_params"):
        return False
    return any(  # also within a FeatureUnion or a ColumnTransformer
        isinstance(part, VoiceLearner)
        or f"{type(part).__module__}.".startswith(_LEARNED_PROJECTIONS)
        for part in (step, *step.get_params().values())
    )


def _steps_to_refit(model: Any) -> list:
    """The front end, from the first step that has learned the voices."""
    verifier = final_step(model)
    return list(dropwhile(lambda step: not _has_learned_voices(step, verifier), _front_end(model)))


def may_know_voices(member: Any) -> bool:
    """Whether a fusion is to refit this member. Any step but ours may have learned anything."""
    inner = getattr(final_step(member), "estimators_", ())
    foreign = not all(map(_is_ours, _front_end(member)))
    return foreign or bool(_steps_to_refit(member)) or any(map(may_know_voices, inner))


def accept_thresholds(model: Any, *, best_of_all: bool = False) -> np.ndarray:
    """Each speaker's threshold, if the verifier's trials were a fair test of the whole model."""
    verifier, steps = final_step(model), _steps_to_refit(model)
    thresholds = verifier.speaker_thresholds(best_of_all=best_of_all)
    if verifier.threshold is None and len(steps) > verifier.n_refitted_steps_:
        raise ValueError(
            f"{type(steps[0]).__name__} has learned from the very speakers whose trials set the "
            "threshold, which would let too many strangers in. The verifier refits it only if it "
            "and every later step are spkrec's, and not from the cache of Pipeline(memory=). Fit "
            'FusedVerifier([("model", pipeline)]), which refits any pipeline, or set threshold=.'
        )
    return thresholds
