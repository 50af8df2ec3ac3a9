import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spkrec import Listener, enroll, recipes, remove_speaker, score_windows
from tests.sounds import make_talk


@pytest.fixture(scope="module")
def model(voices):
    return recipes.mfcc_gmm().fit(voices.data[:18], voices.target[:18])


@pytest.fixture(scope="module")
def pcm(voices):
    samples = np.concatenate([voices.data[row].samples for row in (0, 1, 6, 7)])
    return np.int16(32767 * samples)


@settings(max_examples=8)
@given(cuts=st.lists(st.integers(0, 192_000), max_size=20).map(sorted))
def test_chunks_of_any_size_and_kind_give_the_same(model, pcm, cuts):
    expected, content = Listener(model, 16000).feed(pcm / 32768), pcm.tobytes()
    in_bytes = [content[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    for chunks in (in_bytes, np.split(pcm, cuts), np.split(np.column_stack([pcm, pcm]), cuts)):
        listener = Listener(model, 16000)
        assert [decision for chunk in chunks for decision in listener.feed(chunk)] == expected


def test_it_decides_as_score_windows_does(model, pcm):
    heard = Listener(model, 16000, window=2.2, window_step=0.5).feed(pcm)
    whole = [decision for decision in heard if decision.end >= 2.2]
    windows = score_windows(model, (pcm, 16000), window=2.2, window_step=0.5)
    starts, ends, speakers, scores = zip(*whole, strict=True)
    assert (starts, ends) == (tuple(windows.start[:-1]), tuple(windows.end[:-1]))
    assert speakers == tuple(windows.speaker[:-1])
    np.testing.assert_allclose(scores, windows.scores.max(axis=1)[:-1], rtol=1e-4)
    assert (heard[0].start, heard[0].speaker, heard[-1].speaker) == (0, "s00", "s01")


def test_silence_gives_nothing_and_is_not_kept(model):
    listener = Listener(model, 16000)
    assert listener.feed(bytes(2 * 16000 * 30)) == []
    assert listener._latest.nbytes == 4 * 3 * 16000


def test_a_bad_chunk_loses_nothing(model, pcm):
    listener = Listener(model, 16000)
    for chunk in (np.full(9, np.nan), np.zeros((1, 1600)), [1, 2], "talk.wav"):
        with pytest.raises(ValueError, match=r"NaN|A chunk is|64-bit"):
            listener.feed(chunk)
    with pytest.raises(ValueError, match="polarity"):
        listener.feed(np.column_stack([pcm, -pcm]))
    assert listener.feed(memoryview(np.float32(pcm / 32768))) == Listener(model, 16000).feed(pcm)


def test_it_sees_the_gallery_change(speech, networks):
    X, y = speech("chapters/enrol")
    samples = make_talk(X[1:3], y[1:3], 1, 0, gaps=False)[0].samples
    model = recipes.pretrained().fit(X[8:9], ["bob"])
    listener = Listener(model, 16000, window=2)
    assert {x.speaker for x in listener.feed(samples[:32000])} == {None}
    enroll(model, X[:1], "ann")
    assert {x.speaker for x in listener.feed(samples[32000:48000])} == {"ann"}
    remove_speaker(model, "ann")
    assert {x.speaker for x in listener.feed(samples[48000:64000])} == {None}
