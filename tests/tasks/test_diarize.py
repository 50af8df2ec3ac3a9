import numpy as np
import pytest

from spkrec import diarize, recipes
from spkrec.metrics import diarization_error_rate
from tests.sounds import KINDS, in_one_room, make_sound, make_talk


@pytest.fixture(scope="module")
def readers(speech, networks):
    return speech("chapters/enrol")


@pytest.fixture(scope="module")
def talk(readers):
    return make_talk(*readers, 3, seed=1, gaps=False, seconds_each=12)


def test_the_enrolled_get_their_names_and_others_a_number(talk, speech):
    (audio, truth), (X, y) = talk, speech("chapters/test")
    first, second, third = dict.fromkeys(truth["speaker"])
    absent = np.setdiff1d(y, truth["speaker"])[0]
    clips = [X[np.argmax(y == name)] for name in (second, absent)]
    turns = diarize(recipes.pretrained().fit(clips, ["ann", "unknown_1"]), audio)
    found = diarization_error_rate(truth, turns, collar=0.25, details=True)
    assert found.pairing == {"unknown_2": first, "ann": second, "unknown_3": third}
    assert found.confusion < 0.02 * found.total
    assert found.rate < 0.12
    assert (turns.start[1:] >= turns.end[:-1]).all()
    assert turns.end[-1] <= audio.duration


@pytest.mark.parametrize(("asked", "expected"), [(None, 3), (2, 2), ((4, 6), 4)])
def test_the_count_in_one_room(talk, asked, expected):
    turns = diarize(recipes.pretrained(), in_one_room([talk[0]])[0], n_speakers=asked)
    assert list(dict.fromkeys(turns.speaker)) == [f"unknown_{i + 1}" for i in range(expected)]


def test_silence_and_music_get_no_turn(readers):
    voice = make_talk(*readers, 1, seed=2, seconds_each=8)[0].samples
    sounds = [np.append(make_sound(kind, 7).samples, np.zeros(8000)) for kind in KINDS]
    turns = diarize(recipes.pretrained(), (np.concatenate([voice, *sounds]), 16000))
    assert set(turns.speaker) == {"unknown_1"}
    assert turns.end.max() < len(voice) / 16000 + 0.5
    for samples in (np.zeros(48000), np.zeros(10), np.zeros(0), sounds[0]):
        assert len(diarize(recipes.pretrained(), (samples, 16000)).speaker) == 0


def test_a_word_is_one_turn_whatever_is_asked(talk):
    word = talk[0].samples[:16000], 16000
    assert diarize(recipes.pretrained(), word, n_speakers=3).speaker.tolist() == ["unknown_1"]


def test_wrong_arguments(talk):
    with pytest.raises(TypeError, match="the model first"):
        diarize("talk.wav", recipes.pretrained())
    with pytest.raises(TypeError, match="a vector per window"):
        diarize(recipes.lpcc_svm(), talk[0])
