import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import pairwise_kernels

from spkrec._numerics.kernels import Kernel, KernelMap
from tests.numerics.helpers import LENGTHS, utterances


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
