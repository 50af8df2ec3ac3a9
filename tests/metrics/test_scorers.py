import numpy as np
import pytest
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import cross_val_score

from spkrec import GMMSpeakerID, GMMUBMVerifier, SVMVerifier
from spkrec.metrics import cir_scorer, equal_error_rate, min_dcf, neg_eer_scorer, neg_min_dcf_scorer


def test_background_recordings_are_non_targets_and_no_part_of_cir(frames, voices):
    y = voices.target
    model = GMMUBMVerifier(4, background=["s04", "s05"]).fit(frames[::6], y[::6])
    trials = y[:, None] == model.classes_, model.score_samples(frames)
    assert trials[1].shape == (36, 4)
    assert (
        neg_eer_scorer(model, frames, y)
        == -equal_error_rate(*trials)
        == pytest.approx(model.score(frames, y) - 1)
    )
    assert neg_min_dcf_scorer(model, frames, y) == -min_dcf(*trials)
    assert cir_scorer(model, frames, y) == np.mean(model.predict(frames[:24]) == y[:24])
    with pytest.raises(ValueError, match="all are background"):
        cir_scorer(model, frames[24:], y[24:])


@pytest.mark.parametrize(
    ("model", "labels"),
    [
        (GMMSpeakerID(1), [0, 1]),
        (SVMVerifier(), [False, True]),
        (SVMVerifier(), [-1, 1]),
        (SVMVerifier(background="world"), ["world", "ann"]),
    ],
)
def test_two_classes_make_one_trial_a_recording(model, labels, rng):
    is_target = np.arange(200) % 2
    X, y = rng.normal(is_target[:, None], size=(200, 2)), np.array(labels)[is_target]
    model.fit(X, y)
    towards_target = model.decision_function(X) * (1 if model.classes_[1] == labels[1] else -1)
    assert -neg_eer_scorer(model, X, y) == pytest.approx(
        equal_error_rate(is_target, towards_target)
    )
    assert get_scorer("roc_auc")(model, X, y) == pytest.approx(
        roc_auc_score(is_target, towards_target)
    )
    assert roc_auc_score(is_target, towards_target) > 0.75


@pytest.mark.parametrize("model", [GMMSpeakerID(2), SVMVerifier(n_landmarks=64)], ids=repr)
def test_shuffled_labels_give_chance(model, frames, voices, rng):
    assert cross_val_score(model, frames, voices.target, cv=3, scoring=cir_scorer).mean() > 0.6
    shuffled = [
        cross_val_score(model, frames, rng.permutation(voices.target), cv=3, scoring=cir_scorer)
        for _ in range(4)
    ]
    assert np.mean(shuffled) < 0.3


@pytest.mark.parametrize("scorer", [cir_scorer, neg_eer_scorer, neg_min_dcf_scorer])
def test_a_split_that_keeps_speakers_apart_names_the_fix(frames, voices, scorer):
    model = GMMSpeakerID(1).fit(frames[:18], voices.target[:18])
    with pytest.raises(ValueError, match="each speaker on both sides"):
        scorer(model, frames[18:], voices.target[18:])
