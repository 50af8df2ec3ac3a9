from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkrec import load_audio
from spkrec.datasets import load_kaldi
from tests.datasets.helpers import write

KALDI = {
    "wav.scp": "call my call.wav\r\n",
    "segments": "u1 call 0.25 0.75\nu2\tcall 1 -1",
    "utt2spk": "u1 007\nu2 bob\n",
}


def test_kaldi(clip):
    soundfile.write("my call.wav", *clip, "FLOAT")
    write({f"data/{name}": text for name, text in KALDI.items()})
    voices = load_kaldi("data")
    assert (voices.target.tolist(), voices.session.tolist()) == (["007", "bob"], ["call"] * 2)
    for item, part in zip(voices.data, (slice(4000, 12000), slice(16000, None)), strict=True):
        np.testing.assert_array_equal(load_audio(item).samples, clip.samples[part])
    write({"whole/wav.scp": "u1 my call.wav", "whole/utt2spk": "u1 ann"})
    assert load_audio(load_kaldi("whole").data[0]).duration == 1.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"wav.scp": "call touch ran |"}, "line 1 is a shell pipe"),
        ({"wav.scp": "other a.wav"}, "'call' is not in wav.scp"),
        ({"wav.scp": ""}, "empty"),
        ({"utt2spk": "u1 ann"}, "'u2' is not in utt2spk"),
        ({"utt2spk": "u1 ann\nu1 bob"}, "line 2.*twice"),
        ({"utt2spk": "u1 ann smith"}, "expected '<utterance> <speaker>'"),
        ({"segments": "u1 call 0,5 1,5\nu2 call 2 3"}, "line 1: '0,5 1,5'"),
    ],
)
def test_bad_kaldi(change, message):
    write(KALDI | change)
    with pytest.raises(ValueError, match=message):
        load_kaldi(".")
    assert not Path("ran").exists()


def test_lhotses_pipes_are_refused(shared):
    with pytest.raises(ValueError, match="shell pipe"):
        load_kaldi(shared / "formats/lhotse/kaldi_data_dir")


def test_the_two_sides_of_a_call(rng):
    call = rng.uniform(-1, 1, (8000, 2)).astype(np.float32)
    soundfile.write("call.wav", call, 8000, "FLOAT")
    Path("wav.scp").write_text("call call.wav")
    Path("segments").write_text("u1 call 0 0.5 1\nu2 call 0.5 1")
    Path("utt2spk").write_text("u1 ann\nu2 bob")
    first, second = load_kaldi(".").data
    np.testing.assert_array_equal(load_audio(first).samples, call[:4000, 1])
    with pytest.raises(ValueError, match="fifth field"):
        load_audio(second)
