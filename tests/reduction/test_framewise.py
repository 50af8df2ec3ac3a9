import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import FastICA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.svm import LinearSVC

from spkrec import CMVN, Framewise, load, save

COMPARE_MEANS = [LinearDiscriminantAnalysis(), SelectKBest(k=3)]


@pytest.mark.parametrize("transformer", [FastICA(3, random_state=0), *COMPARE_MEANS], ids=repr)
def test_equals_the_transformer_on_stacked_frames(frames, voices, transformer):
    reference = clone(transformer).fit(
        np.concatenate(frames, dtype=float), voices.target.repeat(len(frames[0]))
    )
    save(Framewise(transformer).fit(frames, voices.target), "model")
    np.testing.assert_allclose(
        load("model").transform(frames)[5], reference.transform(frames[5]), atol=1e-4
    )


@pytest.mark.parametrize("transformer", [SelectFromModel(LinearSVC()), *COMPARE_MEANS], ids=repr)
def test_refuses_to_compare_means_after_cmvn(frames, voices, transformer):
    with pytest.raises(ValueError, match="CMVN after"):
        Framewise(transformer).fit(CMVN().transform(frames), voices.target)
