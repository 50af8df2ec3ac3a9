import numpy as np
import onnxruntime
import pytest
from sklearn.pipeline import make_pipeline

from spkrec import CosineVerifier, MFCCExtractor, SileroVAD, load_audio, verify
from spkrec.features._silero import speech_probabilities
from spkrec.features._speech import at_usual_level
from tests.sounds import clicks, make_sound, modulated_noise


def test_streams_side_by_side_equal_the_makers_loop(shared, networks):
    samples = np.concatenate(
        [load_audio(shared / f"meetings/dev0{i}.flac").samples for i in (0, 1)]
    )
    session = onnxruntime.InferenceSession(networks / "silero_vad.onnx")
    state, padded, expected = (
        np.zeros((2, 1, 128), "f"),
        np.pad(at_usual_level(samples), (64, 512)),
        [],
    )
    for start in range(0, len(samples), 512):
        feed = {"input": padded[None, start : start + 576], "state": state, "sr": np.array(16000)}
        probability, state = session.run(None, feed)
        expected.append(probability.item())
    assert np.mean((speech_probabilities(samples) > 0.5) == (np.array(expected) > 0.5)) > 0.93


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_loud_noise_goes_and_speech_stays(speech, networks, rate):
    voice = load_audio(speech("chapters/test")[0][0]).samples
    parts = [make_sound(modulated_noise, 0).samples, voice, make_sound(clicks, 0).samples]
    (kept,) = SileroVAD().transform([load_audio((np.concatenate(parts), 16000), sample_rate=rate)])
    assert kept.sample_rate == rate
    assert 3 < kept.duration < 4.5


def test_it_rejects_in_a_decision_what_it_refuses_to_cut(voices, networks):
    with pytest.raises(ValueError, match=r"X\[0\]: it holds no speech"):
        SileroVAD().transform([make_sound(clicks, 0)])
    model = make_pipeline(SileroVAD(0.1), MFCCExtractor(), CosineVerifier(threshold=-1))
    model.fit(voices.data[:12], voices.target[:12])
    assert verify(model, [make_sound(clicks, 0), voices.data[0]], "s00").tolist() == [False, True]
