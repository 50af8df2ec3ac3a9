import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from spkrec import (
    CosineVerifier,
    MFCCExtractor,
    identify,
    recipes,
    score_windows,
)


def test_windows(crowd):
    model = (
        recipes.lpcc_svm(crowd.background).set_params(svm__n_landmarks=256).fit(crowd.X, crowd.y)
    )
    parts = [
        crowd.X[0].samples,
        np.zeros(16000),
        crowd.X[6].samples,
        crowd.strangers[0].samples[:12000],
    ]
    windows = score_windows(
        model, (np.concatenate(parts), 8000), window=2, window_step=2, unknown="?"
    )
    assert windows.start.tolist() == [0, 2, 4, 5.5]
    assert windows.speaker.tolist() == ["s00", "?", "s01", "?"]
    np.testing.assert_allclose(windows.scores[0], model.score_samples(crowd.X[:1])[0], atol=3e-4)
    assert np.isnan(windows.scores[1]).all()


@pytest.mark.parametrize("rate", [0.2, 0.01, 1e-6])
def test_windows_decide_as_identify_does(crowd, rate):
    verifier = CosineVerifier(background=crowd.background, false_accept_rate=rate)
    model = make_pipeline(MFCCExtractor(), verifier).fit(crowd.X, crowd.y)
    X = [*crowd.X_test, *crowd.strangers[::4]]
    talk = np.concatenate([audio.samples for audio in X]), 8000
    if rate < 0.01:
        with pytest.raises(ValueError, match="no threshold"):
            score_windows(model, talk)
    else:
        windows = score_windows(model, talk, window=2, window_step=2)
        assert windows.speaker.tolist() == identify(model, X).tolist()
