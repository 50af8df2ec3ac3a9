import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from spkrec.metrics import TurnsDisplay, diarization_error_rate


@st.composite
def turns(draw):
    rows = []
    for speaker in "abcd"[: draw(st.integers(1, 4))]:
        edges = sorted(draw(st.sets(st.integers(0, 300), min_size=2, max_size=8)))
        rows += [(a / 10, b / 10, speaker) for a, b in zip(edges[::2], edges[1::2], strict=False)]
    return pd.DataFrame(rows, columns=["start", "end", "speaker"])


@given(turns(), turns(), st.sampled_from([0, 0.25]))
def test_equals_pyannote(reference, hypothesis, collar):
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.metrics.diarization import DiarizationErrorRate

    sides = [
        Annotation.from_records((Segment(a, b), i, who) for i, a, b, who in side.itertuples())
        for side in (reference, hypothesis)
    ]
    theirs = DiarizationErrorRate(2 * collar)(*sides, uem=Timeline([Segment(0, 30)]), detailed=True)
    assume(theirs["total"] > 1e-6)
    ours = diarization_error_rate(reference, hypothesis, collar=collar, details=True)
    names = "missed detection", "false alarm", "confusion", "total", "diarization error rate"
    assert [ours.missed, ours.false_alarm, ours.confusion, ours.total, ours.rate] == pytest.approx(
        [theirs[name] for name in names], abs=1e-6
    )


def test_empty_and_bad_turns():
    some = {"start": [0, 1], "end": [1, 2], "speaker": ["ann", None]}
    nothing = {"start": [], "end": [], "speaker": []}
    assert diarization_error_rate(some, nothing) == 1
    with pytest.raises(ValueError, match="no speech"):
        diarization_error_rate(nothing, some)
    with pytest.raises(ValueError, match=r"Turn 1 of hypothesis is from 1\.0 to 0\.5"):
        diarization_error_rate(some, some | {"end": [1, 0.5]})
    with pytest.raises(TypeError, match="needs the columns"):
        diarization_error_rate(some, [(0, 1, "ann")])


def test_the_display_pairs_rows_and_keeps_names_as_text():
    found = {"start": [0, 4, 9], "end": [4, 9, 10], "speaker": ["$x^$", "_y", "z"]}
    true = {"start": [0, 5, 11], "end": [5, 10, 12], "speaker": ["ann", "bob", "cy"]}
    display = TurnsDisplay.from_predictions(found, reference=true, name="$a^$")
    display.figure_.savefig("turns.png")
    labels = [label.get_text() for label in display.ax_.get_yticklabels()]
    assert labels == ["$x^$ / ann", "_y / bob", "z / nobody", "nobody / cy"]
    bars = [
        (bar.get_x(), bar.get_width(), round(bar.get_center()[1])) for bar in display.ax_.patches
    ]
    assert bars == [(0, 4, 0), (4, 5, 1), (9, 1, 2), (0, 5, 0), (5, 5, 1), (11, 1, 3)]
