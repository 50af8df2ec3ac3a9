import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from spkrec import SpeakerClustering, load, save
from spkrec.models import _clustering


def voices(sizes, room=0.0, seed=0):
    """Cosines of about 0.7 within a voice. `room` is the length of what all voices share."""
    rng, y = np.random.default_rng(seed), np.arange(len(sizes)).repeat(sizes)
    shared, own = rng.normal(size=128), rng.normal(size=(len(sizes), 128))
    return room * shared + own[y] + 0.65 * rng.normal(size=(len(y), 128)), y


@pytest.mark.parametrize("room", [0, 0.8])
@pytest.mark.parametrize("sizes", [[1], [30], [2, 2], [20, 1, 5], [1] * 20, [4] * 300], ids=len)
def test_finds_the_voices(sizes, room):
    X, y = voices(sizes, room)
    model = SpeakerClustering().fit(X)
    assert model.labels_.tolist() == y.tolist()
    assert model.n_speakers_ == len(sizes)


@pytest.mark.parametrize(
    ("asked", "expected"), [(3, 3), ((7, 9), 7), (range(1, 5), 4), ((2, 9), 6)]
)
def test_a_stated_number_cuts_the_tree_of_average_linkage(asked, expected):
    X, _ = voices([5] * 6)
    theirs = AgglomerativeClustering(expected, metric="cosine", linkage="average").fit_predict(X)
    assert adjusted_rand_score(SpeakerClustering(asked).fit_predict(X), theirs) == 1


def test_equal_vectors_still_give_the_stated_number():
    assert SpeakerClustering(3).fit(np.ones((5, 4))).n_speakers_ == 3


def test_voices_that_the_sample_misses_are_found(monkeypatch):
    monkeypatch.setattr(_clustering, "_MOST_IN_TREE", 50)
    X, y = voices([100, 100, 100, 2, 1, 3])
    assert SpeakerClustering().fit_predict(X).tolist() == y.tolist()
    assert SpeakerClustering(3).fit(X).n_speakers_ == 3


def test_order_length_and_saving_change_nothing(rng):
    X = rng.normal(size=(60, 6))
    order, model = rng.permutation(60), SpeakerClustering().fit(X)
    shuffled = SpeakerClustering().fit_predict(X[order] * rng.uniform(1, 9, (60, 1)))
    assert adjusted_rand_score(shuffled, model.labels_[order]) == 1
    save(model, "clusters")
    assert load("clusters").labels_.tolist() == model.labels_.tolist()


@pytest.mark.parametrize("asked", [0, 2.5, (3, 2), (1, 2, 3), "2", 9])
def test_bad_counts(asked):
    with pytest.raises(ValueError, match=r"n_speakers must be|cannot hold 9 voices"):
        SpeakerClustering(asked).fit(np.eye(4))


def test_a_duplicate_splits_no_voice():
    X, _ = voices([2])
    assert SpeakerClustering().fit_predict(X[[0, 1, 0]]).tolist() == [0, 0, 0]
