import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from spkrec import Audio, load_audio
from spkrec.channel import AddNoise, TelephoneChannel
from spkrec.features._speech import MIN_SPEECH, listen
from tests.sounds import KINDS, in_one_room, make_sound, street_siren, with_room_tone

INTERCOM = butter(4, 600, "high", fs=16000, output="sos")


def share_of_speech(recordings):
    return np.mean([listen(audio).speech >= MIN_SPEECH for audio in recordings])


@pytest.mark.parametrize("kind", KINDS)
def test_other_sounds_are_not_speech(kind):
    is_tonal = kind.__name__ in ("siren", "beeps", "chords")
    assert share_of_speech(make_sound(kind, seed) for seed in range(200, 260)) <= 0.1 * is_tonal


def test_nor_is_a_siren_with_an_echo():
    assert share_of_speech(in_one_room(make_sound(street_siren, seed) for seed in range(40))) == 0


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X,
        lambda X: [with_room_tone(audio, seed) for seed, audio in enumerate(X)],
        lambda X: [Audio(audio.samples / 100 + 0.1, 16000) for audio in X],
        lambda X: [load_audio(audio, sample_rate=44100) for audio in X],
        TelephoneChannel().transform,
        AddNoise(5).transform,
        in_one_room,
        lambda X: [Audio(sosfilt(INTERCOM, audio.samples), 16000) for audio in X],
    ],
    ids=[
        "clean",
        "room tone",
        "quiet and offset",
        "44.1 kHz",
        "telephone",
        "noise",
        "one room",
        "intercom",
    ],
)
def test_real_speech_is(speech, change):
    X = [load_audio(path) for path in speech("sentences/test", "chapters/test")[0][::8]]
    assert share_of_speech(change(X)) >= 0.98


def test_a_few_seconds_of_speech_in_minutes_of_noise(voices, rng):
    samples = 1e-3 * rng.normal(size=120 * 16000).astype(np.float32)
    assert listen(Audio(samples, 16000)).speech == 0
    samples[10**6 : 10**6 + 48000] += np.concatenate([audio.samples for audio in voices.data[:2]])
    assert 1.5 < listen(Audio(samples, 16000)).speech < 3.5
