"""Files of release 0.1.0 open whole. The answers are that release's own."""

from pathlib import Path

import numpy as np
import pytest

from spkrec import (
    TunedThresholdVerifierCV,
    enroll,
    identify,
    load,
    remove_speaker,
    save,
    top_speakers,
    verify,
)
from spkrec._base.composition import final_step

DATA = Path(__file__).parents[1] / "data"
ANSWERS = dict(np.load(DATA / "format1/answers.npz"))
NAMES = sorted(file.stem for file in DATA.glob("format1/*.spkrec"))
DECIDING = [name for name in NAMES if f"{name}.names" in ANSWERS]
LEARNED = ["fused_stock", "learned", "learned_late", "recognizer_alone"]


def opened(name):
    stage = ANSWERS[f"{name}.stage"]
    return load(DATA / f"format1/{name}.spkrec"), list(ANSWERS[f"X_{stage}"]), ANSWERS[f"y_{stage}"]


@pytest.mark.parametrize("name", NAMES)
def test_the_scores_are_the_same_and_survive_the_new_format(name):
    model, X, _ = opened(name)
    columns = slice(-1 if name.endswith("two_class") else 0, None)  # the rest mirror the threshold
    np.testing.assert_array_equal(model.classes_, ANSWERS[f"{name}.classes"])
    scores = model.score_samples(X)
    expected = ANSWERS[f"{name}.scores"]
    np.testing.assert_allclose(scores[:, columns], expected[:, columns], rtol=1e-3, atol=1e-3)
    save(model, "model")
    np.testing.assert_array_equal(load("model").score_samples(X), scores)


@pytest.mark.parametrize("name", DECIDING)
def test_the_decisions_are_much_the_same(name):
    model, X, y = opened(name)
    speakers = final_step(model).speakers_
    truth = np.where(y == "s00", "True", "") if name.endswith("two_class") else y
    is_member = np.isin(truth, speakers.astype(str))
    new, old = identify(model, X, unknown="").astype(str), ANSWERS[f"{name}.names"]
    if name != "learned_late":  # too few trials were saved to tell a stranger's best score
        assert np.mean((new == truth)[is_member]) >= np.mean((old == truth)[is_member]) / 2 - 0.15
    assert np.mean(new[~is_member] != "") <= np.mean(old[~is_member] != "") + 0.1
    assert np.mean(verify(model, X, speakers[0]) != ANSWERS[f"{name}.accepted"]) <= 1 / 6


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"cosine_two_class", "svm_two_class"}))
def test_the_gallery_can_change(name):
    model, X, y = opened(name)
    newcomer = [X[i] for i in np.flatnonzero(y == "s21")]
    if name in LEARNED:
        with pytest.raises(ValueError, match="Fit it again"):
            enroll(model, newcomer, "new")
    else:
        assert "new" in top_speakers(enroll(model, newcomer, "new"), newcomer, 2).speaker
    assert "s00" not in remove_speaker(model, "s00").classes_
    if name in DECIDING:
        assert "s00" not in identify(model, X).tolist()


def test_a_pipeline_that_learned_its_speakers_arrives_in_the_wrapper():
    model = opened("learned")[0]
    assert isinstance(model, TunedThresholdVerifierCV)
    assert model.threshold_ > model.set_params(false_accept_rate=0.3).threshold_


def test_a_model_of_every_part():
    model, expected = load(DATA / "format1.spkrec"), np.load(DATA / "format1_scores.npz")
    X = [(samples, 8000) for samples in expected["samples"]]
    np.testing.assert_allclose(model.score_samples(X), expected["scores"], atol=1e-3)
    assert np.isfinite(model.threshold_)
    assert enroll(model, X[1:], "new").predict(X).tolist() == ["s00", "new"]
    np.testing.assert_allclose(
        load(DATA / "format1_gmm.spkrec").score_samples(X), expected["gmm_scores"], atol=1e-2
    )
