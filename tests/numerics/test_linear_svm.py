import numpy as np
import pytest
from sklearn.svm import LinearSVC

from spkrec._numerics.elimination import LinearCriterion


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
