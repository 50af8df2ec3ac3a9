import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import rbf_kernel

from spkrec._numerics.kernel_grid import Grid, GridMap, GridStep
from spkrec._numerics.kernel_svm import NystroemSolver, Speaker
from spkrec._numerics.kernels import Kernel


@given(st.integers(1, 7), st.integers(1, 6), st.integers(1, 1100))
def test_means_equal_the_kernel_against_every_pair_of_halves(width, n_points, n_frames):
    rng = np.random.default_rng(n_frames)
    pool, frames = rng.normal(size=(50, width)), rng.normal(size=(n_frames, width))
    grid = Grid.of(pool, pool[:n_points])
    turned, is_first = grid.points @ grid.axes, np.arange(width) % 2 == 0
    pairs = np.array([np.where(is_first, a, b) for a in turned for b in turned]) @ grid.axes.T
    (means,) = GridMap(Kernel("rbf", 0.2), grid).means([frames])
    np.testing.assert_allclose(means, rbf_kernel(frames, pairs, gamma=0.2).mean(axis=0), atol=1e-9)


def test_the_step_brings_scores_to_those_with_every_frame_as_a_landmark(rng):
    def voice(n_frames):
        frames = rng.normal(size=(n_frames, 8))
        return frames + np.outer(np.sign(frames[:, 0] * frames[:, 1]), np.eye(8)[2])

    pool, own, tests = rng.normal(size=(1200, 8)), voice(400), voice(300)
    kernel, speakers = Kernel("rbf", 1 / 8), [Speaker([own], slice(0, 0))]

    def scores(landmarks, weights):
        return rbf_kernel(tests, landmarks, gamma=1 / 8) @ weights[:-1] + weights[-1]

    everything, few = np.vstack([pool, own]), pool[:40]
    exact = scores(everything, NystroemSolver(kernel, everything, pool, 0.3)(speakers)[0])
    grid = Grid.of(pool, few)
    solver = NystroemSolver(kernel, few, pool, 0.3)
    (weights,), (coefficients,) = solver.refined(GridStep(kernel, grid, few, pool), speakers)
    before = scores(few, weights)
    after = before + GridMap(kernel, grid).means(tests[:, None]) @ coefficients
    assert np.std(after - exact) < 0.6 * np.std(before - exact)
