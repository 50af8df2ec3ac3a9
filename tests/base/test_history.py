import pickle
import weakref

import numpy as np

from spkrec import NAP, PCAReducer, SupervectorEmbedder
from spkrec._base.history import history_of


def test_the_steps_make_the_same_vectors_again(frames, voices):
    vectors = NAP(1).fit_transform(SupervectorEmbedder(2).fit_transform(frames), voices.target)
    (embedder, nap), X = history_of(vectors)
    assert X is frames
    assert not hasattr(nap, "components_")
    again = nap.fit_transform(embedder.fit_transform(X), voices.target)
    np.testing.assert_array_equal(again, vectors)


def test_only_steps_that_learned_the_voices_leave_one(frames, voices):
    for step in (PCAReducer(), SupervectorEmbedder(2, background="s00")):
        assert history_of(step.fit_transform(frames, voices.target)).steps == ()


def test_the_input_is_neither_pickled_with_the_vectors_nor_kept_after_them(rng):
    X = rng.normal(size=(100, 50))
    vectors, alive = PCAReducer(1).fit_transform(X), weakref.ref(X)
    assert pickle.dumps(vectors) == pickle.dumps(vectors.copy())
    del X
    assert alive() is not None
    del vectors
    assert alive() is None
