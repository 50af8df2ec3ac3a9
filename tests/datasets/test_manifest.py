from pathlib import Path

import pytest

from spkrec.datasets import load_manifest
from tests.datasets.helpers import write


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


def test_one_speaker_and_one_split_however_they_are_typed():
    write({"m.csv": "path,speaker,split\na,Ann Lee,test\nb,Ann\u00a0Lee,Test.\n"})
    assert load_manifest("m.csv", split="TEST").target.tolist() == ["Ann Lee"] * 2


def test_a_folder_for_a_manifest(tmp_path):
    with pytest.raises(IsADirectoryError, match="load_folder"):
        load_manifest(tmp_path)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (['"One', "two", 'three."'], ['"One', "two", 'three."']),
        (['"One," he said.', '"a ""b"""', '"'], ['"One," he said.', 'a "b"', '"']),
        (['"two\nlines"', "b", "c"], ["two\nlines", "b", "c"]),
    ],
)
def test_quotation_marks_in_a_tsv_lose_no_row(cells, expected):
    rows = [f"s{i}\t{i}.mp3\t{cell}\t2\n" for i, cell in enumerate(cells)]
    Path("clips.tsv").write_text("speaker\tpath\tsentence\tvotes\n" + "".join(rows))
    assert load_manifest("clips.tsv").sentence.tolist() == expected


def test_a_quote_that_swallows_rows_is_an_error():
    Path("a.csv").write_text('path,speaker,text\na,ann,"one\nb,bob,two"\n')
    with pytest.raises(ValueError, match=r"line 3.*whole rows"):
        load_manifest("a.csv")


def test_start_end_and_channel_are_applied():
    rows = "path;speaker;Start;End;Channel\nc;ann;0.5;2;B\nc;bob;;;0\nc;cy;3;;phone\n"
    Path("a.csv").write_text(rows)
    found = [(x.start, x.end, x.channel) for x in load_manifest("a.csv").data]
    assert found == [(0.5, 2, 1), (0, None, 0), (3, None, None)]
    Path("a.csv").write_text(rows.replace("0.5", "0:05"))
    with pytest.raises(ValueError, match=r"line 2.*in seconds"):
        load_manifest("a.csv")
