from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spkrec.datasets import read_scores, read_trials, write_scores

KEY = {"enrol": ["1", "1"], "test": ["b", "c"]}


def file_with(text):
    Path("list.txt").write_bytes(text.encode())
    return "list.txt"


@pytest.mark.parametrize(
    "text",
    [
        "1 1 b\n0 1 c",
        "1 b target\n1 c nontarget\n",
        "\ufeff1\tb  TGT\r\n\r\n1 c imp \r\n",
        "# key\n1 1 b\r0 1 c",
        "enrol,test,is_same\n1,b,1\n1,c,0",
        "label enroll test\n1 1 b\n0 1 c",
        "Our key,,\n,,\nenrol,test,label,\n1,b,1,\n1,c,0",
        '"1","b","target"\n1, c, nontarget\n,,\n',
        "Enrol_ID;Test_ID;Label\n1;b;TRUE\n1;c;FALSE",
        "modelid\tsegmentid\tside\ttargettype\tgender\n1\tb\ta\ttarget\t\n1\tc\ta\tnontarget\tf",
    ],
)
def test_layouts_give_the_same_trials(text):
    trials = read_trials(file_with(text))
    assert {name: values.tolist() for name, values in trials.items()} == KEY | {
        "target": [True, False]
    }


@pytest.mark.parametrize(
    "text", ["utt1 utt2 target\nutt1 x imp", "0 a b\n1 utt1 utt2", "id1 id2\nx y"]
)
def test_ids_are_not_taken_for_a_header(text):
    assert len(read_trials(file_with(text)).test) == 2


def test_a_label_beside_scores_of_0_and_1_is_ambiguous():
    with pytest.raises(ValueError, match="name the columns"):
        read_scores(file_with("1 b 1 0\n1 c 0 1"), KEY)


def test_a_list_without_labels():
    assert read_trials(file_with("a b\na c")).target is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 a 0", "line 1.* is ambiguous"),
        ("a b target\n\na c maybe", "line 3.*: unknown label"),
        ("1 a b\na c target", "line 2.*: unknown label"),
        ("1 a b\n1 my file c", "line 2.* has 4 fields"),
        ("a,b,target\na,,target", "line 2.* has 2 fields"),
        ("\n", "no trials"),
    ],
)
def test_bad_lists(text, message):
    with pytest.raises(ValueError, match=message):
        read_trials(file_with(text))


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=2))
def test_scores_round_trip(scores):
    write_scores("scores.txt", KEY, scores)
    assert read_scores("scores.txt", KEY).tolist() == scores


@pytest.mark.parametrize(
    "text",
    [
        "1 c 2\nx y 9\n1 b -1e-1",
        "2 1 c\n-0.1 1 b\n2 1 c",
        "1 c 2 nontarget\n1 b -0.1 target",
        "1 c 2.0000001\n1 b -0.1\n1 c 2",
        "1,c,2\n1,b,-0.1",
        "1 b 1 -0.1\n1 c 0 2",
        "1;c;2,0\n1;b;\N{MINUS SIGN}0,1",
        "modelid\tsegmentid\tside\tLLR\n1\tb\ta\t-0.1\n1\tb\tb\t7\n1\tc\ta\t2",
    ],
)
def test_scores_are_joined_on_the_ids(text):
    np.testing.assert_array_equal(read_scores(file_with(text), KEY), [-0.1, 2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 b 2", "1 of 2 trials have no score"),
        ("1 b 2\n1 c 2,5", "line 2"),
        ("1 b 2\n1 c nan", "line 2"),
        ("1 b 2,5\n1 c 2", "line 1"),
        ("1 b 2\n1 c 2\n1 b 3", "line 3.*two scores"),
    ],
)
def test_bad_scores(text, message):
    with pytest.raises(ValueError, match=message):
        read_scores(file_with(text), KEY)


def test_a_repeated_trial_keeps_each_score():
    key = {"enrol": ["a", "a"], "test": ["b", "b"]}
    write_scores("scores.txt", key, [1, 2])
    assert read_scores("scores.txt", key).tolist() == [1, 2]


def test_unwritable_scores():
    with pytest.raises(ValueError, match="white space"):
        write_scores("scores.txt", {"enrol": ["a b"], "test": ["c"]}, [1])
    with pytest.raises(ValueError, match="2 trials"):
        write_scores("scores.txt", KEY, [1])


IDS = st.text("abc/._", min_size=1, max_size=4)
GAPS = st.text(" \t", min_size=1, max_size=2)


@given(
    scores=st.dictionaries(st.tuples(IDS, IDS), st.floats(allow_nan=False), min_size=1),
    gap=GAPS,
    order=st.randoms(),
)
def test_scores_are_joined_as_a_dict_would(tmp_path_factory, scores, gap, order):
    lines = [f"{a}{gap}{b}{gap}{score!r}" for (a, b), score in scores.items()]
    lines += order.sample(lines, len(lines) // 3)  # a repeated line is harmless
    order.shuffle(lines)
    (path := tmp_path_factory.getbasetemp() / "joined.txt").write_text("\n".join(lines))
    wanted = order.sample(list(scores), 1 + len(scores) // 2)
    key = dict(zip(("enrol", "test"), zip(*wanted, strict=True), strict=True))
    assert read_scores(path, key).tolist() == [scores[pair] for pair in wanted]
