"""Write a release's model files, with what it answered: python write_fixtures.py FOLDER

Run it once per format, with the release installed. Every voice is synthetic.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

import spkrec
from spkrec import (
    NAP,
    CalibratedVerifier,
    CosineVerifier,
    Framewise,
    FusedVerifier,
    GMMSpeakerID,
    GMMUBMVerifier,
    IVectorEmbedder,
    PCAReducer,
    PLDAVerifier,
    SVMVerifier,
    recipes,
)
from spkrec.datasets import make_speakers

RATE = {"false_accept_rate": 0.05}
ENROLLED, OTHERS = [f"s{i:02d}" for i in range(8)], [f"s{i:02d}" for i in range(8, 20)]
STRANGERS = [f"s{i:02d}" for i in range(20, 60)]


def gaussian(speakers, n_utterances, n_frames, seed):
    y = np.repeat(speakers, n_utterances)
    rng = np.random.default_rng(seed)
    means = np.array([np.random.default_rng(int(name[1:])).normal(size=12) for name in y])
    means += 0.25 * rng.normal(size=means.shape)
    if n_frames is None:
        return means.astype(np.float32), y
    return (means[:, None] + rng.normal(size=(len(y), n_frames, 12))).astype(np.float32), y


def spoken(speakers, takes):
    X, y = make_speakers(24, 4, duration=2.0, n_sessions=1, sample_rate=8000, return_X_y=True)
    rows = np.isin(y, speakers) & np.isin(np.arange(len(y)) % 4, takes)
    return np.array([audio.samples * 32768 for audio in X[rows]]).astype(np.int16), y[rows]


def training(stage, speakers):
    if stage == "audio":
        return spoken(speakers, [0, 1, 2])
    return gaussian(speakers, 4, 8 if stage == "frames" else None, seed=0)


def small_recognizer(background):
    model = recipes.recognizer(background, sample_rate=8000, **RATE)
    small = {"mfcc__n_cepstra": 16, "mfcc__n_filters": 16, "embed__n_components": 4}
    small |= {"mfcc__frame_step": 0.02, "nap__n_components": 8}
    names = [f"estimator__{system}__" for system in ("detail", "motion")]
    return model.set_params(**{a + b: value for a in names for b, value in small.items()})


def models():
    """Each file's name, the stage of its input, its model, and whom it is fitted on."""
    alone, with_others = ENROLLED, ENROLLED + OTHERS
    shared = {"background": OTHERS, **RATE}
    svm = {"n_landmarks": 32, "max_impostor_frames": 200}
    pair = [("cosine", CosineVerifier(normalization="s")), ("plda", PLDAVerifier())]
    stock = make_pipeline(StandardScaler(), PCA(10), Normalizer(), CosineVerifier())
    lda = Framewise(LinearDiscriminantAnalysis())
    ivectors = IVectorEmbedder(8, n_gaussians=2, background=OTHERS)
    lpcc = recipes.lpcc_svm(sample_rate=8000).set_params(
        lpcc__deltas=0, lpcc__frame_step=0.02, cmvn="passthrough", svm=SVMVerifier(**svm, **RATE)
    )
    return [
        ("cosine", "vectors", CosineVerifier(**RATE), alone),
        ("cosine_as", "vectors", CosineVerifier(normalization="as", **shared), with_others),
        ("cosine_one", "vectors", CosineVerifier(**shared), ENROLLED[:1] + OTHERS + STRANGERS[:9]),
        ("cosine_given", "vectors", CosineVerifier(threshold=0.7), alone),
        ("cosine_few", "vectors", CosineVerifier(), ENROLLED[:3]),
        ("cosine_two_class", "vectors", CosineVerifier(**RATE), with_others),
        ("plda", "vectors", PLDAVerifier(**RATE), alone),
        ("plda_z", "vectors", PLDAVerifier(normalization="z", **shared), with_others),
        ("svm_vectors", "vectors", SVMVerifier(**shared), with_others),
        ("svm", "frames", SVMVerifier(**svm, **RATE), alone),
        ("svm_t", "frames", SVMVerifier(normalization="t", **svm, **shared), with_others),
        ("svm_exact", "frames", SVMVerifier(solver="exact", **svm, **shared), with_others),
        ("svm_two_class", "frames", SVMVerifier(**svm), ENROLLED[:4]),
        ("gmm_ubm", "frames", GMMUBMVerifier(2, **RATE), alone),
        ("gmm_ubm_s", "frames", GMMUBMVerifier(2, normalization="s", **shared), with_others),
        ("gmm", "frames", GMMSpeakerID(2), alone),
        ("gmm_full", "frames", GMMSpeakerID(1, covariance_type="full"), alone),
        ("fused", "vectors", FusedVerifier(pair, **shared), with_others),
        ("fused_stock", "vectors", FusedVerifier([("model", stock)], **RATE), alone),
        ("calibrated", "vectors", CalibratedVerifier(CosineVerifier(**RATE)), alone),
        ("calibrated_frozen", "vectors", CosineVerifier(**RATE), alone),
        (
            "search",
            "vectors",
            GridSearchCV(PLDAVerifier(**RATE), {"n_components": [8]}, cv=2),
            alone,
        ),
        (
            "learned",
            "vectors",
            make_pipeline(PCAReducer(10), NAP(1), CosineVerifier(**RATE)),
            alone,
        ),
        ("learned_late", "vectors", make_pipeline(NAP(1), CosineVerifier(**RATE)), alone[:-1]),
        ("lda_svm", "frames", make_pipeline(lda, SVMVerifier(**svm, **RATE)), alone),
        ("ivectors", "frames", make_pipeline(ivectors, PLDAVerifier(**shared)), with_others),
        ("lpcc_svm", "audio", lpcc, alone),
        ("recognizer", "audio", small_recognizer(OTHERS), with_others),
        ("recognizer_alone", "audio", small_recognizer(None), alone),
    ]


def fitted(name, stage, model, speakers):
    X, y = training(stage, speakers)
    if name == "cosine_one":
        model.set_params(background=speakers[1:])
    model.fit(list(X), y == "s00" if name.endswith("two_class") else y)
    if name == "calibrated_frozen":
        return CalibratedVerifier(FrozenEstimator(model)).fit(*gaussian(speakers, 2, None, seed=2))
    if name == "learned_late":
        spkrec.enroll(model, *training(stage, ENROLLED[-1:]))
    return model


def main(folder):
    tests = {
        "vectors": gaussian(ENROLLED + STRANGERS, 2, None, seed=1),
        "frames": gaussian(ENROLLED + STRANGERS[:12], 2, 8, seed=1),
        "audio": spoken(ENROLLED[:4] + STRANGERS[:2], [3]),
    }
    answers = {f"X_{stage}": X for stage, (X, _) in tests.items()}
    answers |= {f"y_{stage}": y for stage, (_, y) in tests.items()}
    for name, stage, model, speakers in models():
        model, X = fitted(name, stage, model, speakers), list(tests[stage][0])
        spkrec.save(model, folder / f"{name}.spkrec")
        answers[f"{name}.stage"], answers[f"{name}.classes"] = stage, model.classes_
        answers[f"{name}.scores"] = model.score_samples(X)
        try:
            answers[f"{name}.names"] = spkrec.identify(model, X, unknown="").astype(str)
            answers[f"{name}.accepted"] = spkrec.verify(
                model, X, model.classes_[-1 if "two" in name else 0]
            )
        except (TypeError, ValueError) as error:
            print(name, "decides nothing:", error)
    np.savez_compressed(folder / "answers.npz", **answers)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
