import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from spkrec import (
    NAP,
    CosineVerifier,
    FusedVerifier,
    GMMUBMVerifier,
    PLDAVerifier,
    SupervectorEmbedder,
    SVMVerifier,
)

VERIFIERS = {
    "svm": SVMVerifier(n_landmarks=100),
    "exact-svm": SVMVerifier(solver="exact", max_impostor_frames=400),
    "gmm-ubm": GMMUBMVerifier(4),
    "cosine": CosineVerifier(),
    "plda": PLDAVerifier(),
    "fused": FusedVerifier([("a", CosineVerifier()), ("b", GMMUBMVerifier(4))]),
    "supervectors": make_pipeline(SupervectorEmbedder(1), NAP(2, ridge=10), SVMVerifier()),
}


@pytest.fixture(params=VERIFIERS)
def make_verifier(request):
    """Build each kind of verifier, with settings given to every step that has them."""

    def make(**settings):
        model = clone(VERIFIERS[request.param])
        names = {name: name.rpartition("__")[2] for name in model.get_params()}
        return model.set_params(
            **{name: settings[last] for name, last in names.items() if last in settings}
        )

    return make


@pytest.fixture
def population():
    """Utterances of Gaussian speakers: population(range(3), 4) gives X and y."""

    def draw(speakers, n_utterances, seed=0):
        X, y = [], []
        for speaker in speakers:
            voice = np.random.default_rng(speaker).normal(size=8)
            rng = np.random.default_rng([speaker, seed + 1])
            X += [rng.normal(rng.normal(voice, 0.2), 1, (20, 8)) for _ in range(n_utterances)]
            y += [f"p{speaker:03d}"] * n_utterances
        return X, np.array(y)

    return draw


@pytest.fixture
def vectors(rng):
    y = np.arange(40).repeat(6)
    return rng.normal(size=(40, 10))[y] + 0.8 * rng.normal(size=(240, 10)), y
