import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from spkrec import CosineVerifier, PLDAVerifier, score_trials


@pytest.mark.parametrize("normalization", [None, "z", "t", "s", "as"])
def test_normalisation_equals_its_definition(rng, normalization):
    X, tests = rng.normal(size=(33, 6)), rng.normal(size=(5, 6))
    top = 10 if normalization == "as" else 30
    raw = cosine_similarity(tests, X[:3])
    by_model, by_test = (
        np.sort(cosine_similarity(side, X[3:]))[:, -top:] for side in (X[:3], tests)
    )
    z = (raw - by_model.mean(axis=1)) / by_model.std(axis=1)
    t = ((raw.T - by_test.mean(axis=1)) / by_test.std(axis=1)).T
    model = CosineVerifier(background=range(3, 33), normalization=normalization, cohort_size=10)
    expected = {None: raw, "z": z, "t": t}.get(normalization, (z + t) / 2)
    np.testing.assert_allclose(model.fit(X, np.arange(33)).score_samples(tests), expected)


def test_normalisation_needs_a_background(vectors):
    with pytest.raises(ValueError, match="background="):
        CosineVerifier(normalization="s").fit(*vectors)


@pytest.mark.parametrize("kind", [CosineVerifier, PLDAVerifier])
def test_adaptive_s_norm_uses_the_whole_cohort_on_both_sides(rng, kind):
    y = np.arange(1100).repeat(2)
    cohort, pair = (
        rng.normal(size=(1100, 8))[y] + rng.normal(size=(2200, 8)),
        rng.normal(size=(2, 8)),
    )
    items = {"a": pair[0], "b": pair[1]} | {str(i): x for i, x in enumerate(cohort)}
    plain = kind(background=y).fit(cohort, y)

    def scores(model, first, others):
        return score_trials(model, {"enrol": [first] * len(others), "test": others}, items)

    tops = [np.sort(scores(plain, side, list(items)[2:]))[-100:] for side in "ab"]
    naive = np.mean([(scores(plain, "a", ["b"]) - top.mean()) / top.std() for top in tops])
    model = kind(background=y, normalization="as").fit(cohort, y)
    found = [scores(model, "a", ["b"]), scores(model, "b", ["a"])]
    np.testing.assert_allclose(found, naive, rtol=1e-5)
