import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from spkrec import CosineVerifier, MFCCExtractor, SVMVerifier, identify, recipes, verify
from spkrec.audio import _load
from spkrec.models._decisions import best_match


def test_mistakes(population):
    X, y = population(range(2), 2)
    for model, labels, message in (
        (SVMVerifier(background="absent"), y, "No background label"),
        (SVMVerifier(background=y), y, "Add a speaker"),
        (SVMVerifier(), ["a"] * 4, "other voices"),
    ):
        with pytest.raises(ValueError, match=message):
            model.fit(X, labels)
    with pytest.raises(NotFittedError):
        verify(recipes.lpcc_svm(), X, y)
    with pytest.raises(TypeError, match="spkrec classifier"):
        verify(SVC(), X, y)
    with pytest.raises(ValueError, match="claimed has 3"):
        verify(SVMVerifier(threshold=0).fit(X, y), X, y[:3])


def test_only_speech_is_accepted_whatever_it_scores(voices, rng):
    model = recipes.lpcc_svm(sample_rate=16000).set_params(svm__threshold=-1e9, svm__n_landmarks=32)
    model.fit(voices.data, voices.target)
    time, white = np.arange(48000) / 16000, rng.normal(size=48000)
    snippet = voices.data[0].samples[3200:9600]
    sounds = [
        white,
        white.cumsum(),
        *(np.sin(2 * np.pi * frequency * time) for frequency in (50, 440, 6000)),
        np.sin(2 * np.pi * 700 * time) * (time % 1 < 0.5),
        np.sin(2 * np.pi * (200 + 500 * time) * time),
        snippet,
        np.pad(snippet, 16000),
    ]
    assert not verify(model, sounds, "s00").any()
    assert identify(model, sounds).tolist() == [None] * len(sounds)
    assert verify(model, voices.data, "s00").all()
    assert verify(
        model[-1], model[:-1].transform([white, snippet, voices.data[0]]), "s00"
    ).tolist() == [False, False, True]
    with pytest.raises(ValueError, match="silent"):
        verify(model, [np.zeros(48000)], "s00")


def test_nested_pipelines_reject_noise_too(voices, rng):
    front_end = make_pipeline(MFCCExtractor(sample_rate=16000))
    model = make_pipeline(front_end, CosineVerifier(threshold=-9)).fit(voices.data, voices.target)
    assert verify(model, [rng.normal(size=32000), voices.data[0].samples], "s00").tolist() == [
        False,
        True,
    ]


def test_a_claim_reads_its_file_once(voice_folder, voices, monkeypatch):
    model = recipes.mfcc_gmm().set_params(gmm=CosineVerifier(threshold=-1))
    model.fit(voices.data, voices.target)
    opened, open_recording = [], _load.open_recording
    monkeypatch.setattr(_load, "open_recording", lambda x: opened.append(x) or open_recording(x))
    path = voice_folder / "s00/00.wav"
    assert verify(model, [path], "s00").all()
    assert identify(model, [path]).tolist() == ["s00"]
    assert opened == [path, path]


@pytest.mark.parametrize(("min_speech", "accepted"), [(0.2, [True, True]), (2, [False, False])])
def test_min_speech(voices, min_speech, accepted):
    model = make_pipeline(MFCCExtractor(), CosineVerifier(threshold=-1)).fit(
        voices.data, voices.target
    )
    X = [(voices.data[0].samples[3200:12800], 16000), voices.data[0]]
    assert verify(model, X, "s00").tolist() == [False, True]
    assert verify(model, X, "s00", min_speech=min_speech).tolist() == accepted
    assert (identify(model, X, unknown="", min_speech=min_speech) != "").tolist() == accepted


def test_a_score_under_its_own_threshold_does_not_hide_one_that_passes():
    best, known = best_match(np.array([[5, 2, 3], [7, 2, 3], [5, 0, 0]]), np.array([6, 1, 1]))
    assert best[known].tolist() == [2, 0]
    assert known.tolist() == [True, True, False]
