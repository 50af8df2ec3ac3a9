import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from spkrec import (
    CalibratedVerifier,
    CosineVerifier,
    SVMVerifier,
    TunedThresholdVerifierCV,
    compare,
    recipes,
)
from tests.models.helpers import BACKGROUND


@pytest.mark.parametrize("n_enrolled", [0, 3])
def test_any_verifier_with_a_background_judges_strangers(make_verifier, population, n_enrolled):
    model = make_verifier(background=BACKGROUND, false_accept_rate=0.05)
    model.fit(*population([*range(n_enrolled), *range(100, 160)], 3))
    a, b = (population(range(200, 210), 1, seed)[0] for seed in (0, 1))
    same, different = compare(model, a, b), compare(model, a, b[::-1])
    assert same.score.mean() > different.score.mean() + different.score.std()
    assert different.same.mean() <= 0.1
    assert same.same.mean() >= different.same.mean()
    np.testing.assert_allclose(compare(model, b, a).score, same.score, atol=0.02)
    assert len(model.classes_) == n_enrolled


@pytest.mark.parametrize("background", [None, range(20, 60)])
def test_cosines_of_any_tools_vectors(rng, background):
    voices, y = rng.normal(size=(260, 100)), np.arange(60).repeat(3)
    model = CosineVerifier(background=background).fit(
        voices[y] + 0.5 * rng.normal(size=(180, 100)), y
    )
    a, b = voices[60:] + 0.5 * rng.normal(size=(2, 200, 100))
    assert compare(model, a, b).same.all()
    assert compare(model, a, b[::-1]).same.mean() < 0.03
    one = compare(model, a[0], b[0])
    assert one.same is True
    assert one.score == pytest.approx(a[0] @ b[0] / np.linalg.norm(a[0]) / np.linalg.norm(b[0]))


def test_a_calibrated_model_gives_its_own_scale(vectors):
    X, model = vectors[0], CalibratedVerifier(CosineVerifier()).fit(*vectors)
    raw = compare(model.estimator_, X[0], X[1]).score
    assert compare(model, X[0], X[1]).score == pytest.approx(model.slope_ * raw + model.offset_)


@pytest.mark.parametrize(
    "model",
    [
        SVMVerifier(),
        CosineVerifier(whiten=1),
        make_pipeline(PCA(5), CosineVerifier()),
        TunedThresholdVerifierCV(make_pipeline(PCA(5), CosineVerifier())),
    ],
    ids=["svm", "whitened", "pca", "tuned"],
)
def test_a_model_that_has_learned_its_speakers_is_refused(vectors, model):
    with pytest.raises(ValueError, match=r"learned from its enrolled speakers.*pretrained"):
        compare(model.fit(*vectors), *vectors[0][:2])


@pytest.mark.parametrize("impostor", [0, -1])
def test_a_two_class_model_with_a_prior(rng, impostor):
    X = rng.normal(size=(4, 192))
    model = CosineVerifier(prior="campplus").fit(X[:2], [impostor, 1])
    assert compare(model, X[[2, 2]], X[[2, 3]]).same.tolist() == [True, False]


def test_mistakes(vectors, clip):
    with pytest.raises(NotFittedError):
        compare(recipes.lpcc_svm(), clip, clip)
    with pytest.raises(ValueError, match="a has 2 items and b has 3"):
        compare(CosineVerifier().fit(*vectors), vectors[0][:2], vectors[0][:3])
