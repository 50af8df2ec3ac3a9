"""The likely mistakes, each of which must name its fix."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from spkrec import (
    CMVN,
    NAP,
    EnergyVAD,
    GMMSpeakerID,
    MFCCExtractor,
    PCAReducer,
    SVMVerifier,
    verify,
)
from spkrec.channel import AddNoise


def test_a_lone_utterance(clip, frames):
    stereo = np.column_stack([clip.samples] * 2)
    for X in ("a.wav", clip, tuple(clip), clip.samples, clip.samples.tolist(), stereo):
        with pytest.raises(ValueError, match="Wrap it in a list"):
            MFCCExtractor(sample_rate=16000).fit(X)
    for step in (CMVN(), EnergyVAD(), EnergyVAD(energy_column=0)):
        with pytest.raises(ValueError, match="Wrap it in a list"):
            step.transform(np.array(frames[0]))
    with pytest.raises(ValueError, match="Wrap it in a list"):
        GMMSpeakerID(1).fit(frames[:2], ["a", "b"]).predict(np.array(frames[0]))


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([GMMSpeakerID()], "Put an extractor"),
        ([CMVN(), MFCCExtractor(), GMMSpeakerID()], "Put an extractor"),
        ([EnergyVAD(), PCAReducer(), GMMSpeakerID()], "Put an extractor"),
        ([MFCCExtractor(), AddNoise(), GMMSpeakerID()], "put channels before"),
        ([MFCCExtractor(), MFCCExtractor(), GMMSpeakerID()], "one extractor"),
        ([MFCCExtractor(), NAP(), SVMVerifier()], "SupervectorEmbedder"),
    ],
)
def test_steps_out_of_order(voices, steps, message):
    with pytest.raises(ValueError, match=message):
        make_pipeline(*steps).fit(voices.data, voices.target)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([np.ones((3, 2)), np.ones((0, 2))], r"X\[1\].*no frames"),
        ([np.ones((3, 2)), np.ones((3, 4))], r"X\[1\].*4 features"),
        ([np.ones((3, 2)), np.full((3, 2), np.nan)], r"X\[1\].*NaN"),
        ([np.ones(300), np.ones(400)], "waveforms"),
        ([np.ones((3, 2))] * 3, "3 utterances but y has 2 labels"),
    ],
)
def test_bad_frames(X, message):
    with pytest.raises(ValueError, match=message):
        GMMSpeakerID(1).fit(X, ["a", "b"])


def test_things_that_are_no_x(voices):
    with pytest.raises(ValueError, match="empty"):
        MFCCExtractor().fit([])
    with pytest.raises(TypeError, match=r"\.data"):
        MFCCExtractor().fit(voices)
    with pytest.raises(ValueError, match="only once"):
        MFCCExtractor().fit([io.RawIOBase()])


def test_regular_arrays(voices, frames):
    waveforms = np.array([audio.samples for audio in voices.data[:3]])
    extracted = MFCCExtractor(12, deltas=0, sample_rate=16000).fit_transform(waveforms)
    np.testing.assert_array_equal(extracted, frames[:3])
    pairs = np.array(list(voices.data[:3]), dtype=object)
    np.testing.assert_array_equal(MFCCExtractor(12, deltas=0).fit_transform(pairs), frames[:3])
    np.testing.assert_array_equal(
        CMVN().transform(np.array(frames[:3])), CMVN().transform(frames[:3])
    )


def test_tables_and_swapped_pairs(clip, frames):
    table = pd.DataFrame({"audio": [clip, clip], "speaker": pd.Series([3, 7], dtype=object)})
    model = make_pipeline(MFCCExtractor(), GMMSpeakerID(1)).fit(table[["audio"]], table.speaker)
    assert model.classes_.tolist() == [3, 7]
    with pytest.raises(ValueError, match="Swap"):
        model.predict([clip[::-1]])


def test_a_folder_for_x(tmp_path):
    for folder in (tmp_path, str(tmp_path)):
        with pytest.raises(ValueError, match="load_folder"):
            MFCCExtractor().fit(folder)


def test_a_rate_in_kilohertz(clip):
    for step in (MFCCExtractor(sample_rate=16), AddNoise(sample_rate=16)):
        with pytest.raises(ValueError, match="such as 16000"):
            step.fit_transform([clip.samples])


@pytest.mark.parametrize("step", [PCA(2), StandardScaler(), SVC()], ids=repr)
def test_a_stock_step_on_frames(clip, step):
    X = [clip, (clip.samples[:8000], clip.sample_rate)]
    with pytest.raises(ValueError, match=r"Framewise.*SupervectorEmbedder"):
        make_pipeline(MFCCExtractor(), CMVN(), step).fit(X, ["ann", "bob"])


def test_frames_of_different_lengths_go_into_tables_and_object_arrays(clip):
    frames = MFCCExtractor().transform([clip, (clip.samples[:8000], clip.sample_rate)])
    for holder in (pd.Series(frames), pd.DataFrame({"x": frames}).x, np.array(frames, object)):
        assert [item.shape for item in holder] == [item.shape for item in frames]


def test_swapped_arguments(frames, voices, clip):
    model = SVMVerifier(threshold=0).fit(frames[::6], voices.target[::6])
    for recordings in ([clip], [Path("a.wav")], Path("a.wav")):
        with pytest.raises(ValueError, match=r"order is \(model, X, claimed\)"):
            verify(model, "s00", recordings)
    with pytest.raises(TypeError, match="first argument"):
        verify(frames, model, "s00")
