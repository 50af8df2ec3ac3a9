import numpy as np
import pytest

from spkrec import CosineVerifier, recipes, score_trials
from tests.models.helpers import BACKGROUND


def test_trial_lists_equal_enrolling_each_recording(make_verifier, population):
    X, y = population([0, 1, *range(100, 110)], 3)
    settings = {"background": BACKGROUND, "normalization": "s"}
    model = make_verifier(**settings).fit(X, y)
    (a, b, c), _ = population([5, 6, 7], 1)
    trials = {"enrol": ["a", "p001", "b", "a"], "test": ["b", "c", "c", "c"]}
    guests = make_verifier(**settings).fit([a, b, *X[6:]], ["a", "b", *y[6:]]).score_samples([b, c])
    expected = [guests[0, 0], model.score_samples([c])[0, 1], guests[1, 1], guests[1, 0]]
    np.testing.assert_allclose(
        score_trials(model, trials, {"a": a, "b": b, "c": c}), expected, atol=0.02
    )
    with pytest.raises(ValueError, match="1 ids, such as 'c'"):
        score_trials(model, trials, {"a": a, "b": b})


def test_each_file_of_a_trial_list_is_read_once(voice_folder, voices, monkeypatch):
    model = recipes.mfcc_gmm().set_params(gmm=CosineVerifier()).fit(voices.data, voices.target)
    read, transform = [], model[0].transform
    monkeypatch.setattr(model[0], "transform", lambda X: read.extend(X) or transform(X))
    names = np.array(["s00/00.wav", "s00/01.wav", "s01/06.wav"])
    scores = score_trials(
        model, {"enrol": names.repeat(3), "test": np.tile(names, 3)}, voice_folder
    )
    assert len(read) == 3
    np.testing.assert_allclose(scores.reshape(3, 3).diagonal(), 1)
