"""The contract for y: speaker labels, and which of them are impostors."""

import os
import unicodedata
from collections.abc import Collection, Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from spkrec._base.recoding import require_own_labels
from spkrec._base.types import Background, Label, Utterances
from spkrec._base.validation import count_utterances, is_pair


def check_labels(y: ArrayLike | None, n_utterances: int, name: str = "y") -> np.ndarray:
    """One speaker label per utterance."""
    if y is None:
        raise ValueError("This step requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        raise ValueError(f"{name} needs a label per utterance. Pass [{y!r}] * len(X).")
    if isinstance(y, list | tuple):  # NumPy would turn a NaN among names into the name "nan"
        has_nan = any(label != label for label in y if np.isscalar(label))
        y = np.array(y, dtype=object if has_nan else None)
    labels = column_or_1d(np.asarray(y), warn=True)
    if len(labels) != n_utterances:
        raise ValueError(
            f"X has {n_utterances} utterances but {name} has {len(labels)} labels. "
            "Give one label per utterance, not per frame or per speaker."
        )
    if labels.dtype == object:
        labels = _plain_labels(labels, name)
    if labels.dtype.kind not in "Uib":
        if labels.dtype.kind == "f" and not np.isfinite(labels).all():
            raise ValueError(f"Input {name} contains NaN or infinity. Label every utterance.")
        check_classification_targets(labels)
    return composed(labels)


def composed(labels: np.ndarray) -> np.ndarray:
    """Names with each accent in one spelling: macOS file names and keyboards differ in that."""
    if labels.dtype.kind != "U" or labels.copy().view(np.uint32).max(initial=0) < 128:
        return labels
    return np.array([unicodedata.normalize("NFC", name) for name in labels.tolist()])


def check_names(y: ArrayLike | None, n_utterances: int) -> np.ndarray:
    """Labels to enrol."""
    labels = check_labels(y, n_utterances)
    if labels.dtype.kind == "U" and (blank := (labels == "") | np.strings.isspace(labels)).any():
        raise ValueError(f"y[{blank.argmax()}] is an empty name. Give every speaker a name.")
    return labels


def _plain_labels(labels: np.ndarray, name: str) -> np.ndarray:
    kind = str if isinstance(labels[0], str) else Real
    for index, label in enumerate(labels):
        if not isinstance(label, kind) or label != label:
            raise ValueError(
                f"Unknown label type: {name}[{index}] is {label!r}. Label every utterance, all "
                "with strings or all with integers."
            )
    return np.array(labels.tolist())


def _are_text(labels: np.ndarray) -> set[bool]:
    """True among them means strings, and False numbers. None, for a stranger, is neither."""
    sample = labels.flat if labels.dtype == object else labels.flat[:1]
    return {isinstance(label, str) for label in sample if label is not None}


def differ_in_kind(labels: np.ndarray, others: np.ndarray) -> bool:
    """Whether one holds only strings and the other only numbers, so that none could match."""
    return (_are_text(labels), _are_text(others)) in (({True}, {False}), ({False}, {True}))


def check_same_kind(speakers: np.ndarray, labels: np.ndarray) -> None:
    if differ_in_kind(labels, speakers):
        raise ValueError(
            f"The new label {labels[0].item()!r} is not of the type of the enrolled ones, such "
            f"as {speakers[0].item()!r}. Use strings for all speakers, or numbers for all."
        )


def group_by_label[T](items: Iterable[T], labels: np.ndarray) -> dict[Label, list[T]]:
    """The items of each label, in sorted label order."""
    groups: dict[Label, list[T]] = {label: [] for label in np.unique(labels).tolist()}
    for item, label in zip(items, labels.tolist(), strict=True):
        groups[label].append(item)
    return groups


def has_label(wanted: Background, labels: np.ndarray) -> np.ndarray:
    """Which labels are `wanted`: one label, or a collection of them."""
    given = wanted if isinstance(wanted, Collection) and not isinstance(wanted, str) else [wanted]
    names = {
        unicodedata.normalize("NFC", name) if isinstance(name, str) else name
        for name in given
        if isinstance(name, str | Real | np.generic)
    }
    if labels.dtype != bool:  # or a mask would pass for the labels 0 and 1
        names = {name for name in names if not isinstance(name, bool | np.bool_)}
    return np.array([label in names for label in labels.tolist()], dtype=bool)


def find_impostors(background: Background, labels: np.ndarray) -> np.ndarray:
    """Which labels are impostors only: the background, which must occur, or the lower of two."""
    require_own_labels(labels, has_background=background is not None)
    if background is None:
        return (labels != 1) if is_two_class(np.unique(labels)) else np.zeros(len(labels), bool)
    found = has_label(background, labels)
    if not found.any():
        raise ValueError(
            f"No background label occurs in y, whose labels include "
            f"{np.unique(labels)[:3].tolist()}. Add the impostors' recordings to X and their "
            "labels to y, and pass those labels, not recordings or a mask, as background=."
        )
    return found


def is_two_class(classes: np.ndarray) -> bool:
    """Whether the sorted labels say impostor and target: 0 and 1, -1 and 1, or booleans."""
    return classes.tolist() in ([0, 1], [-1, 1])


def may_be_two_people(classes: np.ndarray) -> bool:
    """Whether two-class labels could as well be the first two speakers' numbers."""
    return classes.dtype != bool and classes.tolist() == [0, 1]


def labels_for(X: Utterances, y: ArrayLike, name: str = "y") -> np.ndarray:
    """One label per utterance of X, from as many, or from one for all."""
    first = next(iter(y), None) if np.iterable(y) else y
    if isinstance(first, os.PathLike) or is_pair(first):
        raise ValueError(f"{name} holds recordings. The order is (model, X, {name}).")
    count = count_utterances(X)
    return check_labels(np.full(count, y) if np.ndim(y) == 0 else y, count, name)


def background_items(items: np.ndarray, y: ArrayLike | None, background: Background) -> np.ndarray:
    """The items that a shared step learns from: the background's, or else all."""
    if background is None:
        return items
    return items[find_impostors(background, check_labels(y, len(items)))]


def is_outside(background: Background, speakers: np.ndarray) -> bool:
    """Whether a step with this `background` setting has learned from none of the speakers."""
    return background is not None and not has_label(background, speakers).any()
