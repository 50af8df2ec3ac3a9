import os
from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkrec import load_audio, recipes
from spkrec.datasets import (
    find_unusable,
    load_folder,
    load_kaldi,
    load_manifest,
    load_timit,
    make_speakers,
)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def test_folder_layouts():
    recordings = [
        "19/198/19-198-0000.flac",
        "Zoe\u0308/b.M4A",
        "Zoe\u0308/take.2",
        "id10001/1zcIwhmdeo4/00001.wav",
    ]
    clutter = [
        "19/198/19-198.trans.txt",
        ".DS_Store",
        "19/._a.wav",
        "19/Thumbs.db",
        "__MACOSX/a.wav",
        "README",
        ".git/a",
    ]
    write({f"root/{name}": "" for name in clutter + recordings[::-1]})
    voices = load_folder("root")
    assert [Path(item) for item in voices.data] == [
        Path("root", name).absolute() for name in recordings
    ]
    assert voices.target.tolist() == ["19", "Zoë", "Zoë", "id10001"]
    assert voices.session.tolist() == ["198", "", "", "1zcIwhmdeo4"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["ann/a.wav", "bob/notes.txt"], "bob is empty"),
        (["ann/a.wav", "b.wav"], "b.wav is in no speaker's folder"),
        (["dev-clean/19/198/19-198-0000.flac"], "Load that folder"),
        (["notes.txt"], "no speaker folders"),
    ],
)
def test_bad_folders(names, message):
    write({f"root/{name}": "" for name in names})
    with pytest.raises(ValueError, match=message):
        load_folder("root")


def test_a_cached_pipeline_notices_a_changed_file(voice_folder, voices):
    def first_mean():
        model = recipes.mfcc_gmm().set_params(memory="cache", gmm__n_components=1)
        return model.fit(*load_folder(voice_folder, return_X_y=True))[-1].means_[0]

    before = first_mean()
    soundfile.write(voice_folder / "s00/00.wav", *voices.data[-1])
    os.utime(voice_folder / "s00/00.wav", ns=(1, 1))
    assert abs(first_mean() - before).max() > 0.1


@pytest.mark.parametrize(
    "text",
    [
        'path,speaker,session\na/1.wav,007,x\n"b,é.wav",NA,y',
        "\ufeffPath;Speaker; Session \r\na\\1.wav;007;x\r\n;;\r\nb,é.wav;NA;y\r\n\r\n",
        "sep=\t\nMy voices\t\t\n\n\tsession\tspeaker\tpath\t\n"
        "0\tx\t007\ta/1.wav\t\n1\ty\tNA\tb,é.wav\n",
        'path, speaker, session\ra/1.wav, "007", x\r# a note\r'
        'path,speaker,session\r "b,é.wav", NA, y',
    ],
)
def test_manifests_as_people_save_them(text):
    write({"lists/m.csv": text})
    voices = load_manifest("lists/m.csv")
    assert [item.path for item in voices.data] == [
        Path("lists", n).absolute() for n in ("a/1.wav", "b,é.wav")
    ]
    assert (voices.target.tolist(), voices.session.tolist()) == (["007", "NA"], ["x", "y"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,who\na,b", "'path' and 'speaker'"),
        ("path,speaker\n", "no recordings"),
        ("path,speaker\na,b\nc,\n", "line 3 has no speaker"),
        ("path,speaker\na,Smith, J\n", "line 2 has more cells"),
        ('path,speaker\na,"b\nc,d\n', "quotes"),
        ("path,speaker,speaker\na,b,c", "twice"),
        ("path,speaker\na,é".encode("cp1252"), "UTF-8"),
        ("path,speaker\na,b".encode("utf-16-le"), "UTF-16"),
    ],
)
def test_bad_manifests(text, message):
    write({"m.csv": text})
    with pytest.raises(ValueError, match=message):
        load_manifest("m.csv")


def test_manifest_splits_and_encodings():
    write({"m.csv": "path,speaker,split\na,é,enrol\nb,c,test".encode("cp1252")})
    assert load_manifest("m.csv", split="enrol", encoding="cp1252").target.tolist() == ["é"]
    with pytest.raises(ValueError, match=r"\['enrol', 'test'\]"):
        load_manifest("m.csv", split="train", encoding="cp1252")


def test_timit(clip):
    names = ["SA1", "SA2", "SI1027", "SI1657", "SI648", "SX127", "SX217", "SX307", "SX37", "SX397"]
    for folder, case in (("TIMIT/TRAIN/DR1/FCJF0", str.upper), ("TIMIT/test/dr2/mabc0", str.lower)):
        write({f"{folder}/{case(name)}.PHN": "" for name in names} | {f"{folder}/SA1.WAV.wav": ""})
        for name in names:
            soundfile.write(f"{folder}/{case(name + '.wav')}", *clip, "PCM_16", format="NIST")
    timit = load_timit("TIMIT")
    assert timit.target.tolist() == ["FCJF0"] * 10 + ["MABC0"] * 10
    assert timit.sentence[timit.split == "test"].tolist() == ["SI1027", "SI1657"] * 2
    np.testing.assert_allclose(load_audio(timit.data[-1]).samples, clip.samples, atol=1e-4)
    Path("empty").mkdir()
    with pytest.raises(ValueError, match="no TIMIT"):
        load_timit("empty")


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


def test_find_unusable(clip):
    write({"text.wav": "hello"})
    X = [clip, "gone.wav", "text.wav", (np.zeros(9999), 8000), (clip.samples[:99], 8000), clip]
    found = find_unusable(X, n_jobs=2)
    assert [bad.index for bad in found] == [1, 2, 3, 4]
    for bad, words in zip(found, ("No such file", "not audio", "silent", "less than"), strict=True):
        assert words in bad.reason


def test_synthetic_voices_are_seeded_and_sessions_matter():
    voices = make_speakers(12, 4, duration=1.0)
    np.testing.assert_array_equal(
        make_speakers(2, 4, duration=1.0).data[5].samples, voices.data[5].samples
    )
    assert not np.array_equal(
        make_speakers(1, 4, duration=1.0, random_state=1).data[0].samples, voices.data[0].samples
    )
    X, y = voices.data, voices.target
    within, across = (
        recipes.mfcc_gmm().fit(X[train], y[train]).score(X[~train], y[~train])
        for train in (np.arange(48) % 2 == 0, voices.session == "0")
    )
    assert within > across > 1 / 12


def test_one_speaker_and_one_split_however_they_are_typed():
    write({"m.csv": "path,speaker,split\na,Ann Lee,test\nb,Ann\u00a0Lee,Test.\n"})
    assert load_manifest("m.csv", split="TEST").target.tolist() == ["Ann Lee"] * 2
