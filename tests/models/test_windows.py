import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from spkrec import (
    CosineVerifier,
    MFCCExtractor,
    PCAReducer,
    SupervectorEmbedder,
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
    np.testing.assert_allclose(windows.scores[0], model.score_samples(crowd.X[:1])[0], atol=1e-5)
    assert np.isnan(windows.scores[1]).all()


def test_windows_name_nobody_where_the_trials_failed(crowd):
    steps = MFCCExtractor(), SupervectorEmbedder(2), PCAReducer(100), CosineVerifier()
    model = make_pipeline(*steps).fit(crowd.X, crowd.y)
    with pytest.raises(ValueError, match="cannot be refitted"):
        score_windows(model, crowd.strangers[0])
