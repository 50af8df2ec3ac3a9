from pathlib import Path

import numpy as np
import pytest
import soundfile
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import Bunch

from spkrec import CosineVerifier, MFCCExtractor, recipes, score_trials
from spkrec.datasets import load_folder, load_manifest, read_trials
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


def test_a_corpus_and_models_of_several_recordings(voice_folder):
    corpus = load_folder(voice_folder)
    front = make_pipeline(MFCCExtractor(), CosineVerifier())
    model = clone(front).fit(corpus.data[24:], corpus.target[24:])
    expected = front.fit(corpus.data[[0, 1, 6]], ["m", "m", "n"]).score_samples(corpus.data[2:3])[0]
    trials = {"enrol": ["m", "s01/06.wav"], "test": ["02", "s00/02"]}
    enrolled = Bunch(data=corpus.data[:2], target=np.array(["m", "m"]))
    for enrolments in ({"m": ["00", "01.wav"]}, enrolled):
        scores = score_trials(model, trials, corpus, enrolments=enrolments)
        np.testing.assert_allclose(scores, expected, atol=1e-6)
    twice = Bunch(data=[*corpus.data, Path("/other/02.wav")], target=None)
    with pytest.raises(ValueError, match="'02', are neither"):
        score_trials(model, trials, twice, enrolments=enrolled)


def test_the_sides_of_a_nist_call(voices):
    sides = voices.data[0].samples, voices.data[6].samples
    soundfile.write("call.wav", np.column_stack(sides), 16000, "FLOAT")
    Path("key").write_text("modelid segmentid side\ns00 call.wav a\ns00 call.wav b")
    Path("m.csv").write_text(
        "path,speaker,channel,id\ncall.wav,x,A,call.wav\ncall.wav,y,B,call.wav"
    )
    model = make_pipeline(MFCCExtractor(), CosineVerifier()).fit(voices.data, voices.target)
    expected = model.score_samples(voices.data[[0, 6]])[:, 0]
    for recordings in (".", load_manifest("m.csv")):
        np.testing.assert_allclose(
            score_trials(model, read_trials("key"), recordings), expected, 1e-6
        )


def test_an_unread_list_and_vectors_without_ids_are_told_the_fix():
    with pytest.raises(TypeError, match=r"read_trials\('key.txt'\)"):
        score_trials(CosineVerifier(), "key.txt", {})
    with pytest.raises(TypeError, match=r"dict\(zip"):
        score_trials(CosineVerifier(), {"enrol": ["0"], "test": ["1"]}, np.eye(2))
