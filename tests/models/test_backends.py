"""GMM-UBM, cosine and PLDA scoring, normalisation, fusion and calibration, against references."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal, norm
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from spkrec import (
    CMVN,
    CalibratedVerifier,
    CosineVerifier,
    FusedVerifier,
    GMMSpeakerID,
    GMMUBMVerifier,
    PLDAVerifier,
    enroll,
    train_ubm,
)
from spkrec.metrics import cllr, min_cllr, verification_trials


@pytest.fixture
def vectors(rng):
    y = np.arange(40).repeat(6)
    return rng.normal(size=(40, 10))[y] + 0.8 * rng.normal(size=(240, 10)), y


def test_gmm_ubm_equals_naive_likelihood_ratios(frames, voices):
    ubm = train_ubm(frames, 16)

    def logs(x, means):
        return norm.logpdf(x[:, None], means, np.sqrt(ubm.covariances)).sum(axis=2) + np.log(
            ubm.weights
        )

    own = np.concatenate(frames[:6])
    posteriors = softmax(logs(own, ubm.means), axis=1)
    adapted = (posteriors.T @ own + 16 * ubm.means) / (posteriors.sum(axis=0)[:, None] + 16)
    expected = [
        np.mean(logsumexp(logs(x, adapted), 1) - logsumexp(logs(x, ubm.means), 1)) for x in frames
    ]
    for n_top, tolerance in ((16, 1e-4), (5, 0.03)):
        model = GMMUBMVerifier(ubm=ubm, n_top=n_top).fit(frames, voices.target)
        np.testing.assert_allclose(model.score_samples(frames)[:, 0], expected, atol=tolerance)


def test_a_ubm_is_reused_under_a_search_and_for_one_speaker(frames, voices):
    ubm = train_ubm(frames[:5], 4)
    search = GridSearchCV(GMMUBMVerifier(ubm=ubm), {"relevance": [4, 16]}, cv=2).fit(
        frames, voices.target
    )
    np.testing.assert_array_equal(search.best_estimator_.ubm_.means, ubm.means)
    alone = clone(search.best_estimator_).fit(frames[:6], voices.target[:6])
    np.testing.assert_allclose(
        alone.score_samples(frames)[:, 0], search.score_samples(frames)[:, 0], atol=1e-5
    )


def test_plda_recovers_a_known_model_and_scores_by_it(rng):
    between, within = (root @ root.T / 6 for root in rng.normal(size=(2, 3, 6)))
    y = np.arange(3000).repeat(rng.integers(1, 6, 3000))
    X = (
        5
        + rng.multivariate_normal([0] * 3, between, 3000)[y]
        + rng.multivariate_normal([0] * 3, within, len(y))
    )
    model = PLDAVerifier(length_norm=False, background=range(2, 3000), threshold=0).fit(X, y)
    back = np.linalg.inv(model.whitening_)
    B, W = back @ model.between_covariance_ @ back.T, back @ model.within_covariance_ @ back.T
    np.testing.assert_allclose([B, W], [between, within], atol=0.08)

    def joint(*rows):
        covariance = np.kron(np.ones((len(rows),) * 2), B) + np.kron(np.eye(len(rows)), W)
        return multivariate_normal(cov=covariance).logpdf(np.ravel(rows - model.mean_))

    expected = [joint(*X[y == 0], x) - joint(*X[y == 0]) - joint(x) for x in X[:9]]
    np.testing.assert_allclose(model.score_samples(X[:9])[:, 0], expected, atol=1e-8)


@pytest.mark.parametrize("model", [CosineVerifier(), PLDAVerifier()], ids=repr)
def test_mean_pooling_after_cmvn_is_refused(model, frames, voices):
    with pytest.raises(ValueError, match="CMVN after"):
        model.fit(CMVN().transform(frames), voices.target)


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


def test_fusion_is_the_weighted_mean(vectors):
    X, y = vectors
    members = [("a", CosineVerifier()), ("b", CalibratedVerifier(PLDAVerifier()))]
    fused = FusedVerifier(members, weights=[3, 1]).fit(X, y)
    a, b = (clone(member).fit(X, y).score_samples(X) for _, member in members)
    np.testing.assert_allclose(fused.score_samples(X), 0.75 * a + 0.25 * b)
    fused.set_params(b=CosineVerifier(), b__cohort_size=7).fit(X, y)
    assert fused.named_estimators_.b.cohort_size == 7
    assert fused.threshold_ == pytest.approx(CosineVerifier().fit(X, y).threshold_)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (FusedVerifier([CosineVerifier()]), "list of"),
        (FusedVerifier([("a", GMMSpeakerID())]), "end in a verifier"),
        (FusedVerifier([("a", CosineVerifier())], weights=[1, 1]), "1 numbers"),
        (
            FusedVerifier([("a", CosineVerifier()), ("b", CosineVerifier(background=0))]),
            "different backgrounds",
        ),
    ],
)
def test_bad_fusions(vectors, model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*vectors)


@pytest.mark.parametrize("how", ["folds", "sessions", "splitter", "frozen"])
def test_calibration_nears_min_cllr(vectors, how):
    X, y = vectors
    take = np.arange(len(y)) % 6
    train, test = take < 4, (take >= 4) & (y < 30)
    verifier = CosineVerifier(background=range(30, 40))
    raw = verification_trials(clone(verifier).fit(X[train], y[train]), X[test], y[test])
    if how == "frozen":
        frozen = FrozenEstimator(verifier.fit(X[take < 3], y[take < 3]))
        model = CalibratedVerifier(frozen).fit(X[take == 3], y[take == 3])
        enroll(model, X[:1], 99)
        assert 99 not in verifier.classes_
    else:
        model = CalibratedVerifier(verifier, cv=StratifiedKFold(4) if how == "splitter" else 3)
        model.fit(X[train], y[train], groups=take[train] // 2 if how == "sessions" else None)
    trials = verification_trials(model, X[test], y[test])
    assert cllr(*trials) < min(min_cllr(*trials) + 0.12, cllr(*raw) / 2)


def test_calibration_needs_targets_to_hold_out(vectors):
    with pytest.raises(ValueError, match="two recordings"):
        CalibratedVerifier(CosineVerifier()).fit(vectors[0][::6], vectors[1][::6])
