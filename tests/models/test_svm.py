import numpy as np
import pytest
from sklearn.svm import SVC

from spkrec import CMVN, SVMVerifier


@pytest.fixture(scope="module")
def small(frames, voices):
    return [item[::3] / 30 for item in frames[::2]], voices.target[::2]


def svc_scores(X, is_target, tests, **settings):
    svc = SVC(class_weight="balanced", **settings)
    svc.fit(np.concatenate(X), np.repeat(is_target, [len(item) for item in X]))
    return [svc.decision_function(item).mean() for item in tests]


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("background", [None, ["s04", "s05"]])
def test_exact_equals_svc(small, kernel, background):
    X, y = small
    X = [item[: 50 - i] for i, item in enumerate(X)]
    settings = {"kernel": kernel, "C": 2, "gamma": 0.2, "coef0": 1}
    model = SVMVerifier(solver="exact", background=background, **settings).fit(X, y)
    for speaker, scores in zip(model.classes_, model.score_samples(X).T, strict=True):
        used = np.flatnonzero(np.isin(y, [speaker, *(background or y)]))
        expected = svc_scores([X[i] for i in used], y[used] == speaker, X, **settings)
        np.testing.assert_allclose(scores, expected, atol=5e-3)


def test_two_classes_equal_svc_at_its_defaults(small):
    X, y = small
    model = SVMVerifier(solver="exact", threshold=0).fit(X, y == "s01")
    np.testing.assert_allclose(
        model.score_samples(X)[:, 1], svc_scores(X, y == "s01", X), atol=5e-3
    )


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_nystroem_follows_exact(small, kernel):
    exact, approximate = (
        SVMVerifier(kernel=kernel, solver=solver, n_landmarks=300)
        .fit(*small)
        .score_samples(small[0])
        for solver in ("exact", "nystroem")
    )
    assert np.corrcoef(exact.ravel(), approximate.ravel())[0, 1] > 0.95


def test_refining_leaves_less_to_exact(small):
    X, y = small
    exact, plain, refined = (
        SVMVerifier(solver=solver, n_landmarks=40).fit(X[::2], y[::2]).score_samples(X[1::2])
        for solver in ("exact", "nystroem", "refined")
    )
    assert np.std(refined - exact) < np.std(plain - exact)


def test_the_impostor_cap_is_seeded(small):
    first, again, other = (
        SVMVerifier(max_impostor_frames=100, random_state=seed).fit(*small).impostor_frames_
        for seed in (1, 1, 2)
    )
    assert len(first) == 100
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_auto_solver(small):
    X, y = small
    assert SVMVerifier().fit(X, y).solver_ == "refined"
    assert SVMVerifier(kernel="poly", n_landmarks=9).fit(X, y).solver_ == "nystroem"
    assert SVMVerifier().fit([item[0] for item in X], y).solver_ == "exact"


def test_refusals(small, rng):
    with pytest.raises(ValueError, match="CMVN after"):
        SVMVerifier(kernel="linear").fit(CMVN().transform(small[0]), small[1])
    with pytest.raises(ValueError, match="kernel, with solver='refined'"):
        SVMVerifier(kernel="poly", solver="refined").fit(*small)
    lopsided = [rng.normal(size=(200_000, 2)), rng.normal(size=(50, 2))], ["a", "b"]
    with pytest.raises(ValueError, match=r"limit of 30000.*auto"):
        SVMVerifier(solver="exact").fit(*lopsided)
    with pytest.raises(ValueError, match="belongs to 'a'"):
        SVMVerifier(max_impostor_frames=5).fit(*lopsided)
