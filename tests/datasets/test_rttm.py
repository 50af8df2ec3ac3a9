from pathlib import Path

import pytest

from spkrec.datasets import read_rttm, write_rttm

LINE = "SPEAKER {} 1 {} 2.0 <NA> <NA> {} <NA> <NA>\n"


def read(text, **options):
    Path("talk.rttm").write_text(text, "utf-8")
    return {name: x.tolist() for name, x in read_rttm("talk.rttm", **options).items()}


def test_round_trip():
    write_rttm("my talk.rttm", {"start": [0.25, 3], "end": [3, 4.5], "speaker": ["Zoë Li", 7]})
    turns = read_rttm("my talk.rttm", "my_talk")
    assert [x.tolist() for x in turns.values()] == [[0.25, 3], [3, 4.5], ["Zoë_Li", "7"]]
    with pytest.raises(ValueError, match="like another"):
        write_rttm("x", {"start": [0, 1], "end": [1, 2], "speaker": ["a b", "a_b"]})


def test_other_lines_are_skipped_and_turns_sorted():
    other = ";; a comment\r\nSPKR-INFO a 1 <NA> <NA> <NA> unknown ann <NA>\n\n"
    text = "\ufeff" + other + LINE.format("a", 5, "bob") + LINE.format("a", 1, "ann")
    assert read(text) == {"start": [1, 5], "end": [3, 7], "speaker": ["ann", "bob"]}
    assert read("")["start"] == []


def test_several_recordings_are_never_mixed():
    text = LINE.format("a", 0, "ann") + LINE.format("b", 0, "bob")
    assert read(text, recording="b")["speaker"] == ["bob"]
    for recording in (None, "c"):
        with pytest.raises(ValueError, match=r"\['a', 'b'\]\. Set recording="):
            read(text, recording=recording)


@pytest.mark.parametrize(
    "line",
    [LINE.format("a", "1,5", "x"), LINE.format("a", -1, "x"), LINE.format("a", 1, "x y"), "0 1 x"],
)
def test_a_bad_line_is_named(line):
    with pytest.raises(ValueError, match="line 1: expected SPEAKER"):
        read(line)


def test_the_meetings(shared):
    turns = read_rttm(shared / "meetings/dev00.rttm")
    assert (turns.start[0], turns.end[0], turns.speaker[0]) == (
        1.44,
        pytest.approx(13.312),
        "MEE009",
    )
