import numpy as np
import pytest
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import LinearSVC

from spkrec._numerics import kernel_svm
from spkrec._numerics.kernels import Kernel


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
