"""Every public estimator, metric and loader, at sizes and settings far from the usual ones."""

import tempfile
from pathlib import Path

import numpy as np
import peers
import soundfile
from harness import arrays, compare, files, print_header
from sklearn.base import clone
from sklearn.decomposition import PCA, FastICA
from sklearn.metrics import accuracy_score, det_curve, log_loss, roc_curve
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from targets import fft_alone

import spkrec
from spkrec import channel, datasets, metrics, recipes


def shapes_of_audio():
    speech = arrays("background")[0]
    joined = np.concatenate([audio.samples for audio in speech])
    joined = joined[joined != 0]  # or some short clip is all silence
    return {
        "one 2 s clip": [spkrec.Audio(joined[:32000], 16000)],
        "2,000 clips of 0.5 s": [
            spkrec.Audio(part, 16000) for part in joined[: 2000 * 8000].reshape(2000, -1)
        ],
        "an hour in one piece": [spkrec.Audio(np.resize(joined, 3600 * 16000), 16000)],
    }


def extractors():
    for shape, X in shapes_of_audio().items():
        mfcc, bands, lpcc = (
            kind().fit(X)
            for kind in (spkrec.MFCCExtractor, spkrec.FilterbankExtractor, spkrec.LPCCExtractor)
        )
        for name, step, rivals in (
            ("MFCC", mfcc, peers.mfcc_peers(X)),
            ("Filterbank", bands, peers.filterbank_peers(X)),
        ):
            rivals.pop("python_speech_features")  # never the fastest, and needs 5 GB for the hour
            compare(f"{name}, {shape}", lambda: step.transform(X), rivals, limit=fft_alone(X))
        lpc = {"librosa.lpc": lambda: [peers.librosa_lpc(*audio) for audio in X]}
        compare(f"LPCC, {shape}", lambda: lpcc.transform(X), lpc)
    for rate, n_cepstra in ((8000, 13), (48000, 40)):
        X, n_filters = arrays("chapters", "enrol", rate)[0][:80], max(n_cepstra, 26)
        step = spkrec.MFCCExtractor(
            n_cepstra, n_filters=n_filters, log_energy=False, sample_rate=rate
        )
        compare(
            f"{n_cepstra} MFCCs at {rate} Hz",
            lambda: step.transform(X),
            peers.mfcc_peers(X, n_cepstra, n_filters),
            limit=fft_alone(X),
        )
    paths = files("background")[0]
    by_hand = {
        "soundfile, librosa": lambda: [
            peers.librosa_mfcc(*soundfile.read(path, dtype="float32")) for path in paths
        ]
    }
    compare(
        "MFCC from 560 FLAC files", lambda: spkrec.MFCCExtractor().fit_transform(paths), by_hand
    )


def frame_steps():
    frames = spkrec.MFCCExtractor().transform(arrays("background")[0])
    plain = [np.asarray(item) for item in frames]

    def pca():
        fitted = PCA(24).fit(peers.stacked(plain))
        return [fitted.transform(item) for item in plain]

    loud = {"NumPy": lambda: [x[x[:, 20] > np.percentile(x[:, 20], 95) - 7] for x in plain]}
    compare("EnergyVAD", lambda: spkrec.EnergyVAD().transform(frames), loud)
    compare(
        "CMVN",
        lambda: spkrec.CMVN().transform(frames),
        {"NumPy": lambda: [(x - x.mean(0)) / x.std(0) for x in plain]},
    )
    compare("CMVN, sliding", lambda: spkrec.CMVN(window=1.5).transform(frames))
    compare(
        "PCAReducer, fit and transform",
        lambda: spkrec.PCAReducer(24).fit_transform(frames),
        {"PCA": pca},
    )
    ica = FastICA(12, random_state=0, tol=1e-2)
    alone = {
        "FastICA, also in float64": lambda: clone(ica).fit_transform(
            peers.stacked(plain[:200]).astype(float)
        )
    }
    compare("Framewise(FastICA)", lambda: spkrec.Framewise(ica).fit_transform(frames[:200]), alone)
    normalised, y = spkrec.CMVN().transform(frames[:80]), files("background")[1][:80]
    compare("SVMRFESelector, RBF criterion", lambda: spkrec.SVMRFESelector().fit(normalised, y))


def many_speakers(n_speakers, n_utterances=3):
    """Real frames dealt out to invented labels, which is enough for timing."""
    frames = recipes.mfcc_gmm()[0].transform(arrays("background")[0])
    count = n_speakers * n_utterances
    labels = np.arange(n_speakers).repeat(n_utterances).astype(str)
    return [frames[i % len(frames)] for i in range(count)], labels


def gmms():
    for n_speakers, n_utterances, n_components, kind in (
        (2, 8, 8, "diag"),
        (1000, 3, 16, "diag"),
        (20, 25, 128, "diag"),
        (2, 100, 1024, "diag"),
        (10, 16, 8, "full"),
    ):
        X, y = many_speakers(n_speakers, n_utterances)
        model = spkrec.GMMSpeakerID(n_components, covariance_type=kind)
        theirs, name = [], f"{n_speakers} GMMs of {n_components} {kind} Gaussians"

        def fit_theirs():
            theirs[:] = peers.fit_gmms(X, y, n_components, kind)

        compare(f"Fit {name}", lambda: model.fit(X, y), {"GaussianMixture": fit_theirs})
        for tests in (X[:1], X[:40]):
            compare(
                f"Score {len(tests)} clip{'s' * (len(tests) > 1)} on {name}",
                lambda: model.score_samples(tests),
                {"GaussianMixture": lambda: peers.score_gmms(theirs, tests)},
            )


def fit_and_score(name, model, X, y, tests):
    compare(f"Fit {name}", lambda: model.fit(X, y))
    compare(f"Score {len(tests)} clips on {name}", lambda: model.score_samples(tests))


def verifiers():
    for n_speakers in (2, 90, 1000):
        X, y = many_speakers(n_speakers + 100)
        background = [str(label) for label in range(100)]
        for model in (spkrec.SVMVerifier(), spkrec.GMMUBMVerifier()):
            name = f"{type(model).__name__}, {n_speakers} speakers"
            fit_and_score(name, model.set_params(background=background), X, y, X[:100])


def embedders():
    frames, y = spkrec.MFCCExtractor().transform(arrays("background")[0]), files("background")[1]
    for n_components in (8, 1024):
        compare(
            f"train_ubm, {n_components} Gaussians", lambda: spkrec.train_ubm(frames, n_components)
        )
    for step in (spkrec.IVectorEmbedder(), spkrec.SupervectorEmbedder()):
        compare(f"Fit {type(step).__name__}", lambda: step.fit(frames))
        vectors = compare(f"Transform with {type(step).__name__}", lambda: step.transform(frames))
    compare("NAP, fit and transform", lambda: spkrec.NAP().fit_transform(vectors, y))

    rng, y = np.random.default_rng(0), np.arange(1000).repeat(8)
    X = np.float32(rng.normal(size=(1000, 256))[y] + rng.normal(size=(8000, 256)))
    cosine, plda = spkrec.CosineVerifier(), spkrec.PLDAVerifier()
    fused = spkrec.FusedVerifier([("cosine", cosine), ("plda", plda)])
    for model in (cosine, plda, fused, spkrec.CalibratedVerifier(cosine)):
        compare(f"Fit {type(model).__name__}, 1,000 speakers", lambda: model.fit(X, y))
        means = normalize(X).reshape(1000, 8, -1).mean(axis=1)
        rivals = (
            {"cosine_similarity": lambda: cosine_similarity(X, means)} if model is cosine else None
        )
        compare(
            f"Score 8,000 vectors on {type(model).__name__}", lambda: model.score_samples(X), rivals
        )


def channels():
    X, y = (part[:64] for part in arrays("chapters", "enrol"))
    for name in ("AMRWBCodec", "TelephoneChannel", "AddNoise", "Reverberate", "RandomEqualizer"):
        compare(f"{name}, 256 s", lambda: getattr(channel, name)().transform(X))
    augmented = channel.Augmented(recipes.mfcc_gmm(), [channel.AddNoise()])
    compare("Fit Augmented, 256 s", lambda: augmented.fit(X, y))


def measures():
    rng = np.random.default_rng(0)
    for count in (1000, 3_000_000):
        y = rng.random(count) < 0.05
        s = rng.normal(size=count) + 2 * y
        on_roc = {"roc_curve": lambda: roc_curve(y, s)}
        for metric, rivals in (
            (metrics.equal_error_rate, on_roc),
            (metrics.det_curve, {"det_curve": lambda: det_curve(y, s)}),
            (metrics.min_dcf, on_roc),
            (metrics.min_cllr, on_roc),
            (metrics.actual_dcf, None),
            (metrics.cllr, {"log_loss": lambda: log_loss(y, 1 / (1 + np.exp(-s)))}),
        ):
            compare(f"{metric.__name__}, {count:,} trials", lambda: metric(y, s), rivals)
    speakers = np.arange(90).repeat(4).astype(str)
    scores = rng.normal(size=(360, 90)) + 3 * (speakers[:, None] == speakers[::4])
    best = speakers[::4][scores.argmax(axis=1)]
    compare(
        "correct_identification_ratio",
        lambda: metrics.correct_identification_ratio(speakers, best),
        {"accuracy_score": lambda: accuracy_score(speakers, best)},
    )
    compare("cir_interval", lambda: metrics.cir_interval(speakers, best))
    compare(
        "eer_interval, 32,400 trials", lambda: metrics.eer_interval(speakers, scores, speakers[::4])
    )
    for display in (metrics.DETDisplay, metrics.ScoreDisplay):
        compare(f"{display.__name__}, 3,000,000 trials", lambda: draw(display, y, s))


def draw(display, y, scores):
    import matplotlib.pyplot as plt

    figure = display.from_predictions(y, scores).figure_
    figure.canvas.draw()
    plt.close(figure)


def loaders():
    paths, y = files("sentences")
    folder = paths[0].path.parents[2]
    compare(
        "load_audio, 200 FLAC files",
        lambda: [spkrec.load_audio(path) for path in paths[:200]],
        {"soundfile": lambda: [soundfile.read(path, dtype="float32") for path in paths[:200]]},
    )
    compare("load_manifest, 1,080 rows", lambda: datasets.load_manifest(folder / "manifest.csv"))
    compare("load_folder, 720 files", lambda: datasets.load_folder(folder / "enrol"))
    compare("find_unusable, 200 files", lambda: datasets.find_unusable(paths[:200]))
    compare("make_speakers, 240 s", datasets.make_speakers)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for file, column in (("wav.scp", paths), ("utt2spk", y)):
            (scratch / file).write_text(
                "".join(f"u{i} {value}\n" for i, value in enumerate(column))
            )
        compare("load_kaldi, 1,080 utterances", lambda: datasets.load_kaldi(scratch))
        for i in range(1000):
            (scratch / f"timit/{i // 10}").mkdir(parents=True, exist_ok=True)
            (scratch / f"timit/{i // 10}/SI{i}.WAV").touch()
        compare("load_timit, 1,000 files", lambda: datasets.load_timit(scratch / "timit"))
        (scratch / "key").write_text("".join(f"{i % 2} a{i % 999} b{i}\n" for i in range(100_000)))
        trials = compare(
            "read_trials, 100,000 lines", lambda: datasets.read_trials(scratch / "key")
        )
        compare(
            "write_scores",
            lambda: datasets.write_scores(scratch / "scores", trials, np.arange(100_000)),
        )
        compare("read_scores", lambda: datasets.read_scores(scratch / "scores", trials))
        model = recipes.lpcc_svm().fit(*files("chapters", "enrol"))
        compare("save lpcc_svm, 31 speakers", lambda: spkrec.save(model, scratch / "model"))
        compare("load it", lambda: spkrec.load(scratch / "model"))


def onnx():
    from onnx import TensorProto, helper, numpy_helper, save
    from onnxruntime import InferenceSession, SessionOptions

    nodes = [
        helper.make_node("MatMul", ["feats", "w"], ["h"]),
        helper.make_node("ReduceMax", ["h"], ["embs"], axes=[1], keepdims=0),
    ]
    ends = [
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, s)]
        for n, s in (("feats", ["B", "T", 80]), ("embs", ["B", 4096]))
    ]
    graph = helper.make_graph(
        nodes, "layer", *ends, [numpy_helper.from_array(np.ones((80, 4096), "f"), "w")]
    )
    frames = make_pipeline(spkrec.FilterbankExtractor(), spkrec.CMVN()).fit_transform(
        arrays("chapters", "enrol")[0]
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "layer.onnx")
        save(
            helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]),
            path,
        )
        options = SessionOptions()
        options.intra_op_num_threads = 1
        session = InferenceSession(path, options)
        bare = lambda: [session.run(None, {"feats": np.asarray(x)[None]}) for x in frames]  # noqa: E731
        compare(
            "ONNXEmbedder, one layer",
            lambda: spkrec.ONNXEmbedder(path).transform(frames),
            limit=bare,
        )


JOBS = [
    extractors,
    frame_steps,
    gmms,
    verifiers,
    embedders,
    onnx,
    channels,
    measures,
    loaders,
]


def header():
    print_header("Everything else, one thread")
