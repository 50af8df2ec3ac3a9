"""What every estimator promises."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks, get_tags

import spkrec
from spkrec import (
    CMVN,
    NAP,
    Audio,
    CalibratedVerifier,
    CosineVerifier,
    EnergyVAD,
    FilterbankExtractor,
    Framewise,
    FusedVerifier,
    GMMSpeakerID,
    GMMUBMVerifier,
    IVectorEmbedder,
    LPCCExtractor,
    MFCCExtractor,
    ONNXEmbedder,
    PCAReducer,
    PLDAVerifier,
    SileroVAD,
    SpeakerClustering,
    SpeakerEmbedder,
    SupervectorEmbedder,
    SVMRFESelector,
    SVMVerifier,
    TunedThresholdVerifierCV,
    recipes,
)
from spkrec._base.items import object_array
from spkrec.channel import (
    AddNoise,
    AMRWBCodec,
    Augmented,
    RandomEqualizer,
    Reverberate,
    TelephoneChannel,
)

ON_RECORDINGS = [
    MFCCExtractor(),
    LPCCExtractor(),
    FilterbankExtractor(),
    EnergyVAD(20),
    AMRWBCodec(6.60, frame_loss=0.1),
    TelephoneChannel(),
    AddNoise(),
    Reverberate(),
    RandomEqualizer(),
    Augmented(recipes.mfcc_gmm(), [AddNoise()]),
    *(ON_NETWORKS := [SileroVAD(0.1), SpeakerEmbedder()]),
]
ON_FRAMES_ONLY = [EnergyVAD(), CMVN(), CMVN(window=0.5), ONNXEmbedder("network.onnx")]
ON_FRAMES_AND_VECTORS = [
    PCAReducer(1),
    PCAReducer(1, order_by="fisher", whiten=True),
    SVMRFESelector(1),
    SVMRFESelector(1, kernel="rbf", step=4),
    Framewise(PCA(1)),
    SupervectorEmbedder(1),
    IVectorEmbedder(1, n_gaussians=1),
    GMMSpeakerID(1),
    GMMSpeakerID(1, covariance_type="full"),
    SVMVerifier(n_landmarks=48),
    SVMVerifier(solver="nystroem", n_landmarks=64),
    GMMUBMVerifier(1),
    CosineVerifier(),
    CosineVerifier(whiten=0.5),
    PLDAVerifier(),
    FusedVerifier([("ubm", GMMUBMVerifier(1)), ("cosine", CosineVerifier())]),
    CalibratedVerifier(GMMUBMVerifier(1)),
    TunedThresholdVerifierCV(GMMUBMVerifier(1)),
]
ON_VECTORS_ONLY = [NAP(1)]
CASES = [
    *((estimator, "recordings") for estimator in ON_RECORDINGS),
    *((estimator, "frames") for estimator in ON_FRAMES_ONLY + ON_FRAMES_AND_VECTORS),
    *((estimator, "vectors") for estimator in ON_VECTORS_ONLY),
]


def test_every_public_estimator_is_covered():
    public = [
        getattr(module, name) for module in (spkrec, spkrec.channel) for name in module.__all__
    ]
    classes = {
        kind for kind in public if isinstance(kind, type) and issubclass(kind, BaseEstimator)
    }
    assert classes == {type(estimator) for estimator, _ in CASES} | {SpeakerClustering}


@estimator_checks.parametrize_with_checks(
    [*ON_FRAMES_AND_VECTORS, *ON_VECTORS_ONLY, SpeakerClustering()]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ON_RECORDINGS + ON_FRAMES_ONLY, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_params_invariance",
        "check_set_params",
    ],
)
def test_scikit_learn_checks_that_need_no_table(estimator, check):
    """The other checks fit on one small 2-D array, which these steps must refuse."""
    getattr(estimator_checks, check)(type(estimator).__name__, clone(estimator))


def test_metadata_routing_does_not_change_a_search(case):
    estimator, X, y = case
    last = [] if is_classifier(estimator) else [FunctionTransformer(rows), CosineVerifier()]
    expected = make_pipeline(clone(estimator), *last).fit(X, y).score(X[1::2], y[1::2])
    with config_context(enable_metadata_routing=True):
        split = [(np.arange(18), np.arange(1, 18, 2))]
        search = GridSearchCV(make_pipeline(estimator, *last), {}, cv=split, refit=False)
        assert search.fit(X, y).best_score_ == expected


def rows(X):
    """Any vector per utterance."""
    items = [np.ravel(item.samples if isinstance(item, Audio) else item) for item in X]
    return np.array([np.resize(np.abs(item), 64) + 1 for item in items])


@pytest.fixture(params=CASES, ids=lambda case: f"{case[0]!r}-{case[1]}"[:70])
def case(request, voices, frames, onnx_network):
    estimator, stage = request.param
    onnx_network(frames[0].shape[1])
    if estimator in ON_NETWORKS:
        request.getfixturevalue("networks")
    ragged = [
        Audio(a.samples[: 12000 + 300 * i], a.sample_rate) for i, a in enumerate(voices.data[:18])
    ]
    X = {
        "recordings": ragged,
        "frames": MFCCExtractor(12, deltas=0).transform(ragged),
        "vectors": np.array([item.mean(axis=0) for item in frames[:18]]),
    }[stage]
    return clone(estimator), X, voices.target[:18]


def output(estimator, X):
    result = estimator.score_samples(X) if is_classifier(estimator) else estimator.transform(X)
    items = result.to_numpy() if isinstance(result, pd.DataFrame) else result
    return [item.samples if isinstance(item, Audio) else np.asarray(item) for item in items]


def assert_same(first, second, tolerance=0):
    assert len(first) == len(second)
    for a, b in zip(first, second, strict=True):
        np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance)


def test_refit_pickle_and_save_give_the_same(case):
    estimator, X, y = case
    expected = output(estimator.fit(X, y), X)
    assert len(expected) == len(X)
    assert_same(output(pickle.loads(pickle.dumps(estimator)), X), expected)
    spkrec.save(estimator, "model")
    assert_same(output(spkrec.load("model"), X), expected)
    estimator.fit(X[:12], y[:12])
    assert_same(output(estimator.fit(X, y), X), expected)
    if "n_jobs" in estimator.get_params(deep=False):
        assert_same(output(clone(estimator).set_params(n_jobs=2, verbose=1).fit(X, y), X), expected)


def test_batch_and_container_do_not_matter_and_inputs_stay(case):
    estimator, X, y = case
    before = pickle.dumps(X)
    expected = output(estimator.fit(X, y), X)
    assert pickle.dumps(X) == before
    assert_same(output(estimator, X[7:8]), expected[7:8], 1e-3)
    assert_same(output(estimator, X[::-1]), expected[::-1], 1e-3)
    boxed = object_array(list(copy.deepcopy(X)))
    for container in (tuple(X), boxed, pd.Series(boxed, index=np.arange(len(X))[::-1])):
        assert_same(output(clone(estimator).fit(container, pd.Series(y)), container), expected)


def test_pandas_output_and_feature_names(case):
    estimator, X, y = case
    expected = output(estimator.fit(X, y), X)
    with config_context(transform_output="pandas"):
        assert_same(output(clone(estimator).fit(X, y), X), expected)
    if not is_classifier(estimator):
        result = estimator.set_output(transform="pandas").fit_transform(X, y)
        if isinstance(result, pd.DataFrame):
            assert list(result.columns) == list(estimator.get_feature_names_out())
        elif not isinstance(result[0], Audio):
            assert result[0].dtype == np.float32
            assert result[0].shape[1] == len(estimator.get_feature_names_out())


def test_unfitted_use(case):
    estimator, X, y = case
    if get_tags(estimator).requires_fit:
        with pytest.raises(NotFittedError):
            output(estimator, X)
    else:
        assert_same(output(estimator, X), output(clone(estimator).fit(X, y), X))


def test_one_utterance_as_x(case):
    estimator, X, y = case
    with pytest.raises(ValueError, match=r"Wrap it in a list|Reshape your data"):
        output(estimator.fit(X, y), X[0])
