import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.mixture import GaussianMixture
from sklearn.svm import LinearSVC

from spkrec._numerics import kernel_svm
from spkrec._numerics.elimination import LinearCriterion
from spkrec._numerics.em import fit_mixture
from spkrec._numerics.gmm import Mixture, centre_of, densities, mean_log_likelihoods
from spkrec._numerics.kernels import Kernel, KernelMap
from spkrec._numerics.pooling import frame_blocks, pooled_moments, sample_frames, utterance_averages

LENGTHS = st.lists(st.integers(1, 1500), min_size=1, max_size=6)


def utterances(lengths, mean=0.0):
    rng = np.random.default_rng(lengths)
    return [rng.normal(mean, 1, (n, 3)).astype(np.float32) for n in lengths]


@given(LENGTHS, st.sampled_from([0, 1e4]))
def test_pooled_statistics(lengths, mean):
    items = utterances(lengths, mean)
    stacked = np.concatenate(items).astype(float)
    np.testing.assert_allclose(pooled_moments(items), [stacked.mean(0), stacked.var(0)], atol=1e-4)
    np.testing.assert_allclose(
        pooled_moments(items, full=True)[1], np.cov(stacked.T, bias=True), atol=1e-5
    )
    averages = utterance_averages(frame_blocks(items, 100), items)
    np.testing.assert_allclose(averages, [item.mean(0, dtype=float) for item in items], atol=1e-9)


@given(LENGTHS, st.integers(1, 2000))
def test_a_sample_knows_where_its_frames_are_from(lengths, most):
    items = [np.column_stack([np.full(n, i), np.arange(n)]) for i, n in enumerate(lengths)]
    sample, source = sample_frames(items, most, 0)
    assert len(np.unique(sample, axis=0)) == min(most, sum(lengths))
    np.testing.assert_array_equal(sample[:, 0], source)


@given(LENGTHS, st.booleans(), st.sampled_from([1, 1e4]))
def test_log_likelihoods_equal_scipy(lengths, full, distance):
    rng, items = np.random.default_rng(0), utterances(lengths)
    means, roots = rng.normal(size=(2, 4, 3)), rng.normal(size=(2, 4, 3, 6))
    means[1] *= distance
    covariances = roots @ roots.mT if full else (roots**2).sum(-1)
    mixtures = Mixture(rng.dirichlet(np.ones(4), 2), means, covariances)
    expected = [
        [
            np.logaddexp.reduce(
                [
                    np.log(w) + multivariate_normal(m, c).logpdf(x)
                    for w, m, c in zip(*one, strict=True)
                ]
            ).mean()
            for one in zip(*mixtures, strict=True)
        ]
        for x in items
    ]
    prepared = densities(mixtures, centre_of(mixtures), np.dtype(np.float32))
    np.testing.assert_allclose(mean_log_likelihoods(items, prepared), expected, rtol=1e-4)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("n_frames", [1500, 40000])
def test_em_reaches_the_optimum_of_scikit_learn(full, n_frames, rng):
    centres = 1e4 + np.array([[0, 0], [6, 0], [0, 7]])
    x = (
        centres[rng.choice(3, n_frames, p=[0.2, 0.3, 0.5])] + rng.normal(size=(n_frames, 2))
    ).astype("f")
    ours, _ = fit_mixture(np.array_split(x, 7), 3, full=full, max_iter=50, tol=1e-6, seed=0)
    theirs = GaussianMixture(
        3, covariance_type="full" if full else "diag", tol=1e-6, random_state=0
    )
    theirs.fit(x.astype(float))
    for mine, reference in zip(
        ours, (theirs.weights_, theirs.means_, theirs.covariances_), strict=True
    ):
        np.testing.assert_allclose(
            mine[ours.weights.argsort()], reference[theirs.weights_.argsort()], atol=0.02
        )


def test_em_survives_identical_frames():
    mixture, _ = fit_mixture([np.ones((50, 2), np.float32)], 4, max_iter=5, tol=0, seed=0)
    np.testing.assert_allclose(mixture.means, 1)
    assert (mixture.covariances > 0).all()


@given(LENGTHS, st.sampled_from(["rbf", "linear", "poly"]))
def test_kernels_equal_scikit_learn(lengths, name):
    items, (points,) = utterances(lengths), utterances([700])
    kernel_map = KernelMap(Kernel(name, 0.3, 3, 1.0), points)
    expected = [
        pairwise_kernels(x, points, name, filter_params=True, gamma=0.3, degree=3, coef0=1)
        for x in items
    ]
    np.testing.assert_allclose(kernel_map(items[0]), expected[0], rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(
        kernel_map.means(items), [k.mean(0) for k in expected], atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize("n_speakers", [2, 5])
def test_linear_svms_equal_liblinear(n_speakers, rng):
    speakers = [
        rng.normal(rng.normal(size=6), size=(200, 6)).astype("f") for _ in range(n_speakers)
    ]
    criterion = LinearCriterion(speakers, 0.5)
    criterion.importances()
    reference = LinearSVC(C=0.5, tol=1e-8).fit(
        np.concatenate(speakers), np.arange(n_speakers).repeat(200)
    )
    np.testing.assert_allclose(
        criterion.weights, np.c_[reference.coef_, reference.intercept_], atol=0.02
    )


@pytest.mark.parametrize("kept_values", [2**26, 0])
def test_nystroem_equals_liblinear_on_whitened_features(kept_values, rng, monkeypatch):
    monkeypatch.setattr(kernel_svm, "KEPT_VALUES", kept_values)
    pool, own = rng.normal(size=(600, 8)), rng.normal(0.5, size=(150, 8))
    solver = kernel_svm.NystroemSolver(Kernel("rbf", 0.1), pool[:50], pool, 1.0)
    (weights,) = solver([kernel_svm.Speaker([own], slice(0, 0))], tol=1e-8)
    kernel = pairwise_kernels(np.vstack([pool, own]), pool[:50], "rbf", gamma=0.1)
    whitened = kernel @ np.linalg.inv(np.linalg.cholesky(kernel[:50])).T
    reference = LinearSVC(class_weight="balanced", intercept_scaling=100, tol=1e-9, max_iter=10000)
    reference.fit(whitened, np.arange(750) >= 600)
    np.testing.assert_allclose(
        kernel @ weights[:-1] + weights[-1], reference.decision_function(whitened), atol=0.01
    )
