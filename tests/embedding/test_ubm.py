import numpy as np
import pytest

from spkrec import SupervectorEmbedder, train_ubm


def test_background_alone_trains_the_ubm(frames, voices):
    embedder = SupervectorEmbedder(4, background=["s00", "s01"]).fit(frames, voices.target)
    np.testing.assert_array_equal(embedder.ubm_.means, train_ubm(frames[:12], 4).means)


def test_unsuitable_ubms(frames):
    with pytest.raises(ValueError, match="fewer Gaussians"):
        train_ubm(frames[:1], 256)
    with pytest.raises(ValueError, match="same front end"):
        SupervectorEmbedder(ubm=train_ubm([frames[0][:, :3]], 2)).fit(frames)
    with pytest.raises(ValueError, match="train_ubm"):
        SupervectorEmbedder(ubm="ubm.npz").fit(frames)
