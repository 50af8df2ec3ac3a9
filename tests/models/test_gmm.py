import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from spkrec import GMMSpeakerID, enroll, identify, verify


@pytest.mark.parametrize("covariance_type", ["diag", "full"])
def test_as_good_a_fit_as_scikit_learn(frames, voices, covariance_type):
    model = GMMSpeakerID(4, covariance_type=covariance_type).fit(frames, voices.target)
    own = np.concatenate(frames[:6], dtype=float)
    reference = GaussianMixture(4, covariance_type=covariance_type, random_state=0).fit(own)
    assert model.score_samples(frames[:6])[:, 0].mean() == pytest.approx(
        reference.score(own), abs=0.5
    )
    np.testing.assert_allclose(model.predict_proba(frames).sum(axis=1), 1)


@pytest.mark.parametrize("covariance_type", ["diag", "full"])
def test_more_speech_equals_training_on_all_of_it(frames, voices, covariance_type):
    y = voices.target
    whole = GMMSpeakerID(1, covariance_type=covariance_type).fit(frames, y)
    grown = GMMSpeakerID(1, covariance_type=covariance_type).fit(frames[::2], y[::2])
    enroll(grown, frames[1::2], y[1::2])
    np.testing.assert_allclose(grown.means_, whole.means_, atol=1e-3)
    np.testing.assert_allclose(grown.covariances_, whole.covariances_, rtol=2e-3, atol=1e-2)


def test_a_speaker_with_too_few_frames(frames):
    with pytest.raises(ValueError, match="'bob' has 5 frames"):
        GMMSpeakerID().fit([frames[0], frames[1][:5]], ["ann", "bob"])


def test_it_is_closed_set(frames, voices):
    model = GMMSpeakerID(1).fit(frames, voices.target)
    for decide in (lambda: verify(model, frames, "s00"), lambda: identify(model, frames)):
        with pytest.raises(TypeError, match=r"predict.*GMMUBMVerifier"):
            decide()
