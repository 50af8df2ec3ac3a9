"""Training utterances, grouped by whose voice they are and by the recording they come from."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from spkrec._base.labels import group_by_label

T = TypeVar("T")
Items = list[np.ndarray]
# A voice's recordings, each being its own utterance and then any degraded copies of it.
Voices = dict[Any, list[list]]

_EXCERPT_SECONDS = 4


def group_voices(items: Sequence, labels: np.ndarray, origin: np.ndarray) -> Voices:
    return {
        label: list(group_by_label([items[i] for i in own], origin[own]).values())
        for label, own in group_by_label(range(len(items)), labels).items()
    }


def split_off(voices: Voices, impostor_labels: np.ndarray) -> tuple[Voices, Voices]:
    """The voices that are impostors only, and the rest."""
    impostors = subset(voices, impostor_labels.tolist())
    enrolment = without(voices, impostors)
    if len(impostors) == 1:  # one label does not tell impostors apart, but recordings do
        ((label, recordings),) = impostors.items()
        impostors = {f"{label}\0{i}": [copies] for i, copies in enumerate(recordings)}
    return impostors, enrolment


def subset(voices: Voices, keys: Iterable) -> Voices:
    return {key: voices[key] for key in keys}


def without(voices: Voices, keys: Iterable) -> Voices:
    unwanted = set(keys)
    return {key: own for key, own in voices.items() if key not in unwanted}


def owned(voices: Voices) -> Voices:
    """Copies, which neither change with the user's arrays nor keep other speakers' alive."""
    return {key: [[x.copy() for x in copies] for copies in own] for key, own in voices.items()}


def utterances(voices: Voices) -> dict[Any, list]:
    return {key: [item for copies in own for item in copies] for key, own in voices.items()}


def originals(voices: Voices, most: float) -> list[tuple[Any, Any]]:
    """At most `most` recordings without their copies, each after its voice."""
    return evenly([(key, copies[0]) for key, own in voices.items() for copies in own], most)


def evenly(items: Sequence[T], most: float) -> list[T]:
    """At most `most` items, spread over the sequence."""
    if len(items) <= most:
        return list(items)
    return [items[i] for i in np.linspace(0, len(items) - 1, int(most)).round().astype(int)]


def excerpt(item: np.ndarray) -> np.ndarray:
    """A copy of a few seconds of a long utterance: short tests scatter more, so set the bar."""
    step = getattr(item, "frame_step", None)
    spare = 0 if step is None else max(len(item) - round(_EXCERPT_SECONDS / step), 0)
    return np.array(item[spare // 2 : len(item) - (spare + 1) // 2])
