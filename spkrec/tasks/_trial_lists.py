"""Scoring a list of trials."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from spkrec._base.composition import ask, classifier_input, final_step, snapshot
from spkrec._base.items import AudioFile
from spkrec._base.labels import group_by_label
from spkrec._base.types import FilePath, Item, Model
from spkrec.models import CosineVerifier
from spkrec.tasks._judge import fitted_verifier

type Recordings = Mapping[str, Item] | Bunch | FilePath


def _is_corpus(value: object) -> bool:
    return isinstance(value, Bunch) and {"data", "target"} <= value.keys()


def _by_id(corpus: Bunch) -> dict[str, Item | None]:
    """By the id of its own, or else by any end of its path. None marks an ambiguous id."""
    found: dict[str, Item | None] = {}
    for item in corpus.data:
        parts = Path(item).parts if isinstance(item, str | os.PathLike) else ()
        for end in ("/".join(parts[start:]) for start in range(1, len(parts))):
            for name in {end, posixpath.splitext(end)[0]}:
                found[name] = None if name in found else item
    for column in {"id", "utterance"} & corpus.keys():
        groups = group_by_label(corpus.data, corpus[column]).items()
        found |= {str(name): items[0] if len(items) == 1 else None for name, items in groups}
        for name, item in zip(corpus[column].tolist(), corpus.data, strict=True):
            if getattr(item, "channel", None) in (0, 1):
                found[f"{name}:{'ab'[item.channel]}"] = item
    return found


def _item(recordings: Recordings, name: str) -> Item | None:
    """An id that ends in :a or :b is that side of a call."""
    if isinstance(recordings, Mapping) and name in recordings:
        return recordings[name]
    if name[-2:] not in (":a", ":b"):
        return None if isinstance(recordings, Mapping) else Path(recordings, name)
    call = _item(recordings, name[:-2])
    call = AudioFile.at(call) if isinstance(call, str | Path) else call
    return replace(call, channel="ab".index(name[-1])) if isinstance(call, AudioFile) else None


def _check_sources(trials: object, recordings: object) -> None:
    if isinstance(trials, str | os.PathLike):
        raise TypeError(f"trials must be read first: datasets.read_trials({str(trials)!r}).")
    if isinstance(recordings, str | os.PathLike):
        if not Path(recordings).is_dir():
            raise ValueError(f"{recordings} is no folder. For an ark or scp, use read_vectors.")
    elif not isinstance(recordings, Mapping):
        raise TypeError("recordings needs the ids. Pass dict(zip(ids, items)), or a folder.")


def _with_gallery(model: Model, X: list[Item]) -> Model:
    """Plain cosines learn nothing from these two speakers, whom no trial names."""
    model = deepcopy(model)
    verifier = final_step(model).set_params(background=None, whiten=0)
    verifier.fit(classifier_input(model, X[:1] * 2), ["a", "b"])
    return model


def _look_up(recordings: Recordings, ids: Sequence[str]) -> list[Item]:
    items = [_item(recordings, name) for name in ids]
    if missing := [name for name, item in zip(ids, items, strict=True) if item is None]:
        raise ValueError(
            f"{len(missing)} ids, such as {missing[0]!r}, are neither enrolled speakers nor name "
            "one item in recordings. Add them there, or to enrolments."
        )
    return cast(list[Item], items)


def _enrolment_items(
    enrolments: Mapping[str, Sequence[str]] | Bunch, recordings: Recordings
) -> dict[str, list[Item]]:
    if isinstance(enrolments, Bunch) and _is_corpus(enrolments):
        groups = group_by_label(enrolments.data, enrolments.target)
        return {str(name): items for name, items in groups.items()}
    if bad := [name for name, ids in enrolments.items() if isinstance(ids, str) or not len(ids)]:
        raise ValueError(f"enrolments[{bad[0]!r}] must be a list of one or more ids.")
    return {str(name): _look_up(recordings, ids) for name, ids in enrolments.items()}


def score_trials(
    model: Model,
    trials: Mapping[str, ArrayLike],
    recordings: Recordings,
    *,
    enrolments: Mapping[str, Sequence[str]] | Bunch | None = None,
) -> np.ndarray:
    """Score each trial of a list, processing each recording once.

    A trial's first id names one of `enrolments`, an enrolled speaker, or else a recording. The
    first and the last kind are enrolled just for their trials: the model is not changed.

    Parameters
    ----------
    model : fitted verifier, Pipeline or search
        `recipes.pretrained` and `CosineVerifier` need no fit.
    trials : Bunch with ``enrol`` and ``test``, each of shape (n_trials,)
        As from `spkrec.datasets.read_trials`.
    recordings : path, mapping or a loader's Bunch
        The folder of audio that the ids are relative to, or a mapping from ids to items of X, such
        as vectors. In a Bunch, an id is in its column ``utterance`` or ``id``, or is the end of a
        path, with or without the extension.
    enrolments : mapping or a loader's Bunch, default=None
        Models of several recordings: each one's ids in `recordings`, or a corpus whose speakers
        they are.

    Returns
    -------
    ndarray of shape (n_trials,)

    Examples
    --------
    >>> from spkrec import CosineVerifier, score_trials
    >>> model = CosineVerifier().fit([[1, 0], [0, 1]], ["ann", "bob"])
    >>> trials = {"enrol": ["ann", "u1"], "test": ["u1", "u2"]}
    >>> score_trials(model, trials, {"u1": [3, 4], "u2": [4, 3]}).round(2)
    array([0.6 , 0.96])
    """
    verifier = final_step(model := snapshot(model))
    is_plain = isinstance(verifier, CosineVerifier) and verifier.normalization is None
    is_empty = is_plain and not hasattr(verifier, "classes_")
    _check_sources(trials, recordings)
    enrolled = [] if is_empty else fitted_verifier(model).speakers_.tolist()
    enrol, test = (np.asarray(trials[side]).astype(str) for side in ("enrol", "test"))
    speakers = {str(label): i for i, label in enumerate(enrolled)}
    if isinstance(recordings, Bunch) and _is_corpus(recordings):
        recordings = _by_id(recordings)
    own = {} if enrolments is None else _enrolment_items(enrolments, recordings)
    names = np.unique(enrol).tolist()
    guests = [name for name in names if name in own or name not in speakers]
    ids = np.union1d(test, np.array([name for name in guests if name not in own], str))
    X, rows = _look_up(recordings, ids.tolist()), []
    for name in guests:
        rows.append(len(X) + np.arange(len(own[name])) if name in own else ids.searchsorted([name]))
        X += own.get(name, [])
    # One numbering for both: the enrolled speakers, then the guests.
    model = _with_gallery(model, X) if is_empty else model
    index = speakers | dict(zip(guests, count(len(final_step(model).speakers_))))
    modelled = np.array([index[name] for name in enrol.tolist()])
    return ask(model, "score_pairs", X, modelled, ids.searchsorted(test), [(None, x) for x in rows])
