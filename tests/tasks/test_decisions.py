import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVC

from spkrec import (
    CalibratedVerifier,
    CosineVerifier,
    GMMSpeakerID,
    MFCCExtractor,
    SupervectorEmbedder,
    SVMVerifier,
    enroll,
    identify,
    recipes,
    top_speakers,
    verify,
)
from spkrec.audio import _load
from spkrec.channel import AddNoise
from spkrec.datasets import find_unusable
from tests import sounds as made


def test_mistakes(population):
    X, y = population(range(2), 2)
    for model, labels, message in (
        (SVMVerifier(background="absent"), y, "No background label"),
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
    batch = [np.zeros(48000), voices.data[0].samples, np.ones(9), np.zeros(0)]
    assert verify(model, batch, "s00").tolist() == [False, True, False, False]
    assert identify(model, batch).tolist() == [None, "s00", None, None]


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


TWO_CLASS = {
    "frames": recipes.lpcc_svm().set_params(svm__threshold=-1e9, svm__n_landmarks=32),
    "vectors": make_pipeline(MFCCExtractor(), SupervectorEmbedder(2), CosineVerifier(threshold=-9)),
    "recognizer": recipes.recognizer(threshold=-1e9),
}


@pytest.mark.parametrize("name", TWO_CLASS)
def test_two_class_predict_checks_for_speech(voices, name):
    model = TWO_CLASS[name].fit(voices.data[:18], voices.target[:18] == "s00")
    X = [voices.data[0], *(made.make_sound(kind, 0) for kind in made.KINDS)]
    assert model.predict(X).tolist() == [True] + [False] * len(made.KINDS)


@pytest.mark.parametrize("kind", made.KINDS)
@pytest.mark.parametrize(
    "model",
    [recipes.mfcc_gmm(), make_pipeline(AddNoise(), MFCCExtractor(), GMMSpeakerID(2))],
    ids=["plain", "through a channel"],
)
def test_only_speech_is_enrolled(voices, model, kind):
    X, y, sound = list(voices.data[:12]), list(voices.target[:12]), made.make_sound(kind, 0)
    with pytest.raises(ValueError, match=r"X\[12\].*speech"):
        model.fit([*X, sound], [*y, "new"])
    with pytest.raises(ValueError, match=r"X\[0\].*speech"):
        enroll(model.fit(X, y), [sound], "new")
    assert [bad.index for bad in find_unusable([*X, sound])] == [12]


@pytest.mark.parametrize("kind", [int, float])
def test_identify_refuses_two_people_who_are_numbered_0_and_1(vectors, kind):
    X, y = vectors[0][:12], vectors[1][:12].astype(kind)
    with pytest.raises(ValueError, match="never name 0"):
        identify(CosineVerifier(threshold=0).fit(X, y), X)


@pytest.mark.parametrize("hide", [lambda x: FrozenEstimator(make_pipeline(x)), make_union])
def test_enroll_listens_through_a_frozen_pipeline_or_a_union(voices, hide):
    model = make_pipeline(hide(MFCCExtractor().fit(voices.data)), GMMSpeakerID(2))
    model.fit(voices.data[:12], voices.target[:12])
    with pytest.raises(ValueError, match=r"X\[1\].*no speech"):
        enroll(model, [voices.data[12], made.make_sound(made.noise, 0)], ["ann", "fan"])
    assert "ann" in enroll(model, voices.data[12:14], "ann").classes_


def test_fit_takes_words_and_drowned_speech_but_enroll_no_snippet(voices):
    words = [(audio.samples[3200:11200], 16000) for audio in voices.data[:12]]
    model = recipes.mfcc_gmm().fit(words, voices.target[:12])
    with pytest.raises(ValueError, match=r"needs 0\.75 s"):
        enroll(model, words[:1], "new")
    assert len(model.fit(AddNoise(-20).transform(voices.data), voices.target).classes_) == 6


def test_an_offset_changes_no_score(voices):
    model = recipes.lpcc_svm().set_params(svm__n_landmarks=64).fit(voices.data, voices.target)
    shifted = [(audio.samples + 0.1, 16000) for audio in voices.data]
    np.testing.assert_allclose(
        model.score_samples(shifted), model.score_samples(voices.data), atol=0.01
    )


@pytest.mark.parametrize("k", [1, 3, 99])
def test_top_speakers_equals_a_sort(make_verifier, population, k):
    X, y = population(range(8), 3)
    model = CalibratedVerifier(make_verifier()).fit(X, y)
    scores, top = model.score_samples(X), top_speakers(model, X, k)
    np.testing.assert_array_equal(top.speaker, model.classes_[np.argsort(-scores)[:, :k]])
    np.testing.assert_allclose(top.score, -np.sort(-scores)[:, :k])
