"""Scoring a list of trials."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.composition import ask, final_step, snapshot
from spkrec._base.types import FilePath, Item, Model
from spkrec.tasks._judge import fitted_verifier


def score_trials(
    model: Model, trials: Mapping[str, ArrayLike], recordings: Mapping[str, Item] | FilePath
) -> np.ndarray:
    """Score each trial of a list, processing each recording once.

    A trial's first id names an enrolled speaker, or else a recording, which is then enrolled
    just for its trials. The model is not changed.

    Parameters
    ----------
    model : fitted verifier, Pipeline or search
    trials : Bunch with ``enrol`` and ``test``, each of shape (n_trials,)
        As from `spkrec.datasets.read_trials`.
    recordings : path or mapping
        The folder that the ids are relative to, or a mapping from ids to items of X.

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
    fitted_verifier(model)
    verifier = final_step(model := snapshot(model))
    enrol, test = (np.asarray(trials[side]).astype(str) for side in ("enrol", "test"))
    speakers = {str(label): i for i, label in enumerate(verifier.speakers_.tolist())}
    ids = np.union1d(test, enrol[~np.isin(enrol, list(speakers))])
    if isinstance(recordings, Mapping):
        if missing := [name for name in ids.tolist() if name not in recordings]:
            raise ValueError(
                f"{len(missing)} ids, such as {missing[0]!r}, are neither enrolled speakers nor "
                "in recordings. Add them there."
            )
        X = [recordings[name] for name in ids.tolist()]
    else:
        X = [Path(recordings, name) for name in ids]
    # One numbering for both: the enrolled speakers, then the recordings.
    index = {name: len(speakers) + i for i, name in enumerate(ids.tolist())} | speakers
    modelled = np.array([index[name] for name in enrol.tolist()])
    guests = [(None, np.array([row])) for row in range(len(ids))]
    return ask(model, "score_pairs", X, modelled, ids.searchsorted(test), guests)
