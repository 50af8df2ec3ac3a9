"""The trials that a threshold is learned from, with voices that the scored model has not heard."""

from collections.abc import Iterator
from itertools import product, zip_longest
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from spkrec._base.composition import classifier_input, final_step
from spkrec._base.history import History
from spkrec._base.splitting import fit_with_origin, take
from spkrec.models._shared_voice import warn_of_outlying_pair, warn_of_shared_voice
from spkrec.models._threshold import FEWEST_VOICES, TrialScores, is_enough
from spkrec.models._voices import (
    Voices,
    evenly,
    excerpt,
    group_voices,
    originals,
    split_off,
    subset,
    utterances,
    without,
)

_N_FOLDS = 3
_MOST_HELD_OUT_MODELS = 32
_OWN_TRIALS_PER_SPEAKER = 3


def without_threshold(model: Any) -> Any:
    """An unfitted copy that is only to score, and so spends nothing on learning a threshold."""
    rates = [name for name in model.get_params() if name.endswith("false_accept_rate")]
    thresholds = [name.replace("false_accept_rate", "threshold") for name in rates]
    return clone(model).set_params(**dict.fromkeys(thresholds, 0))


def _labelled_probes(voices: Voices, rate: float) -> list[tuple[Any, Any]]:
    return originals(voices, max(3 / rate, 100))


def _probes(voices: Voices, rate: float) -> list:
    return [item for _, item in _labelled_probes(voices, rate)]


def _folds(voices: Voices, n_models: float, rate: float) -> Iterator[Voices]:
    """The voices to hold out, a third at a time, until they give enough trials."""
    n_voices = n_probes = 0
    for fold in range(min(_N_FOLDS, len(voices))):
        unseen = subset(voices, list(voices)[fold::_N_FOLDS])
        yield unseen
        n_voices, n_probes = n_voices + len(unseen), n_probes + len(_probes(unseen, rate))
        # With room to spare, for speakers who are removed later.
        if n_voices >= 10 and is_enough(n_probes * n_models / 1.5, n_voices * n_models / 1.5, rate):
            return


def _n_rivals(enrolment: Voices) -> float:
    """How many models a held-out enrolled speaker is scored against."""
    return min(len(enrolment) * (1 - 1 / _N_FOLDS), _MOST_HELD_OUT_MODELS)


def _is_small_gallery(verifier: Any, enrolment: Voices) -> bool:
    return len(verifier.background_) > 0 and len(enrolment) < FEWEST_VOICES


def hold_out(
    verifier: Any, impostors: Voices, enrolment: Voices, rate: float
) -> list[dict[str, Any]]:
    """Copies of a verifier that each lack a third of the impostors, with speech of those.

    Without a background, the impostors are the enrolled speakers.
    """
    voices = impostors or enrolment
    if len(voices) < FEWEST_VOICES:
        return []
    n_models = 1 if impostors else _n_rivals(enrolment)
    n_trials = sum(map(len, voices.values())) * n_models
    # A background's copies are kept in any case, since later speakers will add trials.
    if not impostors and not is_enough(n_trials, len(voices) * n_models, rate):
        return []
    folds = []
    for unseen in _folds(voices, n_models, rate):
        copy, seen = clone(verifier.template_), without(voices, unseen)
        copy.vector_input_ = verifier.vector_input_
        try:
            copy._fit_basis(*((seen, enrolment) if impostors else ({}, seen)))
        except ValueError:  # too little speech is left for a model that all of it could train
            return []
        probes = list(map(excerpt, _probes(unseen, rate)))
        folds.append({"verifier": copy, "voices": list(unseen), "utterances": probes})
    return folds


def run_trials(verifier: Any, folds: list[dict[str, Any]], rate: float) -> TrialScores:
    """The trials of today's gallery, given the folds of `hold_out`."""
    if not folds:
        return {}
    enrolment, scores, n_pairs = verifier.enrolment_, [], 0
    pairs: list[tuple[Any, Any]] = []
    for fold in folds:
        modelled = evenly(list(without(enrolment, fold["voices"])), _MOST_HELD_OUT_MODELS)
        models = fold["verifier"]._enrol(subset(enrolment, modelled))
        scores.append(fold["verifier"]._scores(fold["utterances"], models).ravel())
        n_pairs += len(fold["voices"]) * len(models)
        if not len(verifier.impostor_labels_):
            probes = _labelled_probes(subset(enrolment, fold["voices"]), rate)
            pairs += product([speaker for speaker, _ in probes], modelled)
    held_out = np.concatenate(scores)
    if pairs:
        warn_of_outlying_pair(held_out, pairs)
    trials = {"held_out": {"scores": held_out, "n_pairs": n_pairs}}
    if len(verifier.background_) and len(enrolment) > 1:
        trials["enrolled"] = _against_each_other(verifier, rate)
    if _is_small_gallery(verifier, enrolment):
        trials["own"] = {"scores": _own_scores(verifier)}
    return trials


def _against_each_other(verifier: Any, rate: float) -> dict[str, Any]:
    """These impostors share the users' microphones and rooms; the background may not."""
    owners, items = zip(*originals(verifier.enrolment_, max(6 / rate, 100)), strict=True)
    scores = verifier._scores(list(map(excerpt, items)), verifier.models_)
    is_own = np.array(owners)[:, None] == verifier.speakers_
    warn_of_shared_voice(scores, is_own, verifier.speakers_)
    return {"scores": scores[~is_own], "n_pairs": len(set(owners)) * (len(verifier.speakers_) - 1)}


def _own_scores(verifier: Any) -> np.ndarray:
    """Each speaker's mean score for a few recordings, each against a model of their others."""
    means = []
    for key, own in verifier.enrolment_.items():
        if len(own) > 1:
            tried = evenly(range(len(own)), _OWN_TRIALS_PER_SPEAKER)
            models = verifier._enrol({(key, i): own[:i] + own[i + 1 :] for i in tried})
            scores = verifier._scores([excerpt(own[i][0]) for i in tried], models)
            means.append(scores.diagonal().mean())
    return np.array(means)


def refit_trials(
    verifier: Any, history: History, labels: np.ndarray, origin: np.ndarray
) -> TrialScores:
    """Trials for which the steps that learned the voices are fitted again too.

    Such steps set the speakers whom they know further apart than they will set a stranger.
    """
    rate = verifier.false_accept_rate
    voices = group_voices(range(len(labels)), labels, origin)
    impostors, enrolment = split_off(voices, verifier.impostor_labels_)
    if len(impostors or enrolment) < FEWEST_VOICES:
        raise ValueError(f"fit had too few impostors: {len(impostors or enrolment)}")
    rivals = enrolment if len(enrolment) > 1 else {}
    folds = _folds(impostors, 1, rate), _folds(rivals, _n_rivals(rivals), rate)
    few = _is_small_gallery(verifier, enrolment)
    trials: TrialScores = {"own": {"scores": np.empty(0), "n_pairs": 0}} if few else {}
    for held_out, enrolled in zip_longest(*folds, fillvalue=Voices()):
        staying = without(enrolment, enrolled)
        own = {key: takes[-1:] for key, takes in staying.items() if few and len(takes) > 1}
        seen = np.setdiff1d(np.arange(len(labels)), _rows(held_out | enrolled | own))
        model = make_pipeline(*map(clone, history.steps), without_threshold(verifier))
        fit_with_origin(model, take(history.X, seen), labels[seen], origin[seen])
        for kind, group in {"held_out": held_out, "enrolled": enrolled, "own": own}.items():
            if group:
                probes = classifier_input(model, take(history.X, _probes(group, rate)))
                scores = final_step(model)._speaker_scores(probes)
                if kind == "own":
                    scores = scores[np.array(list(own))[:, None] == list(staying)]
                _add(trials, kind, scores, len(group) * len(staying))
        # A background under one label has no speakers to enrol.
        late = (held_out if len(verifier.impostor_labels_) > 1 else {}) | enrolled
        late = subset(late, evenly(list(late), _MOST_HELD_OUT_MODELS))
        if len(late) > 1:
            rows = _rows(late)
            X = classifier_input(model, take(history.X, rows))
            scores = _among_newcomers(final_step(model), X, labels[rows], origin[rows], rate)
            _add(trials, "newcomers", scores, len(late) * (len(late) - 1))
    return trials


def _rows(voices: Voices) -> list[int]:
    return [row for rows in utterances(voices).values() for row in rows]


def _add(trials: TrialScores, kind: str, scores: np.ndarray, n_pairs: int) -> None:
    so_far = trials.setdefault(kind, {"scores": np.empty(0), "n_pairs": 0})
    so_far["scores"] = np.append(so_far["scores"], scores)
    so_far["n_pairs"] += n_pairs


def _among_newcomers(
    verifier: Any, X: Any, labels: np.ndarray, origin: np.ndarray, rate: float
) -> np.ndarray:
    """Enrol voices that the front end has not learned. To it they are alike, as strangers are."""
    verifier._enroll(X, labels, origin)
    tried = _probes(group_voices(range(len(labels)), labels, origin), rate)
    rivals = np.isin(verifier.speakers_, labels) & (labels[tried, None] != verifier.speakers_)
    return verifier._speaker_scores(take(X, tried))[rivals]
