import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.feature_selection import RFE
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

from spkrec import CMVN, EnergyVAD, MFCCExtractor, SVMRFESelector


@pytest.mark.parametrize("step", [1, 3])
def test_linear_ranking_equals_scikit_learn(frames, voices, step):
    ours = SVMRFESelector(4, step=step).fit(frames, voices.target)
    stacked = scale(np.concatenate(frames, dtype=float)), voices.target.repeat(len(frames[0]))
    assert ours.kernel_ == "linear"
    assert sorted(ours.ranking_) == list(range(1, 14))
    np.testing.assert_array_equal(
        ours.support_, RFE(LinearSVC(), n_features_to_select=4, step=step).fit(*stacked).support_
    )
    if step == 1:
        assert (
            spearmanr(
                ours.ranking_, RFE(LinearSVC(), n_features_to_select=1).fit(*stacked).ranking_
            )[0]
            > 0.98
        )


def test_planted_means_whatever_their_scale(rng):
    X = [
        rng.normal(np.r_[np.zeros(7), mean], size=(300, 10)) * np.logspace(3, -3, 10)
        for mean in 2 * np.eye(3)
    ]
    selector = SVMRFESelector(0.3).fit(X, list("abc"))
    assert selector.get_support(indices=True).tolist() == [7, 8, 9]
    np.testing.assert_array_equal(selector.transform(X)[0], np.float32(X[0][:, 7:]))


def test_planted_shapes_after_cmvn(rng):
    def utterance(speaker):
        x = rng.normal(size=(400, 13))
        x[:, 10 + speaker] = 0.9 * x[:, 10 + (speaker + 1) % 3] + 0.4 * x[:, 10 + speaker]
        return x

    y = np.repeat([0, 1, 2], 4)
    X = CMVN().transform([utterance(speaker) for speaker in y])
    selector = SVMRFESelector(3).fit(X, y)
    assert selector.kernel_ == "rbf"
    assert selector.get_support(indices=True).tolist() == [10, 11, 12]
    with pytest.raises(ValueError, match="CMVN after"):
        SVMRFESelector(kernel="linear").fit(X, y)


@pytest.mark.parametrize("steps", [[EnergyVAD(), CMVN()], [CMVN(window=1)]], ids=repr)
def test_names_and_criterion_in_a_pipeline(voices, steps):
    pipeline = make_pipeline(MFCCExtractor(5, deltas=1), *steps, SVMRFESelector(step=6))
    names = pipeline.fit(voices.data, voices.target).get_feature_names_out()
    assert pipeline[-1].kernel_ == "rbf"
    assert names.tolist() == pipeline[0].get_feature_names_out()[pipeline[-1].support_].tolist()


def test_bad_input(frames, voices):
    with pytest.raises(ValueError, match="more than n_features=13"):
        SVMRFESelector(14).fit(frames, voices.target)
    with pytest.raises(ValueError, match="two speakers"):
        SVMRFESelector().fit(frames[:2], ["a", "a"])
