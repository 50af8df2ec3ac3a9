"""The main jobs on one thread, each beside its peer."""

import tempfile
import warnings

import numpy as np
import pandas as pd
import peers
import soundfile
from harness import (
    arrays,
    compare,
    files,
    in_peer_environment,
    print_header,
    timed,
    with_background,
)
from scipy import fft
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFE
from sklearn.metrics import roc_curve
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from spkrec import (
    CMVN,
    FilterbankExtractor,
    GMMSpeakerID,
    LPCCExtractor,
    MFCCExtractor,
    SVMRFESelector,
    SVMVerifier,
    recipes,
    train_ubm,
)
from spkrec.datasets import read_scores, write_scores
from spkrec.metrics import equal_error_rate


def fft_alone(recordings):
    length, step, n_fft = peers.sizes(recordings[0].sample_rate)
    n_frames = sum(1 + (len(audio.samples) - length) // step for audio in recordings)
    block = np.ones((min(n_frames, 128), n_fft), np.float32)
    return lambda: [fft.rfft(block).size for _ in range(round(n_frames / len(block)))]


def product_alone(n_rows, inner, n_columns):
    left, right = (
        np.ones((512, inner), np.float32),
        np.ones((inner, min(n_columns, 512)), np.float32),
    )
    repeats = round(n_rows / 512 * n_columns / right.shape[1])
    return lambda: [(left @ right).size for _ in range(repeats)]


def extractors():
    speech, narrow = arrays("chapters", "enrol")[0], arrays("chapters", "enrol", 8000)[0]
    limit = fft_alone(speech)
    compare(
        "63 MFCCs", lambda: MFCCExtractor().transform(speech), peers.mfcc_peers(speech), limit=limit
    )
    compare(
        "80 filterbank bands",
        lambda: FilterbankExtractor().transform(speech),
        peers.filterbank_peers(speech),
        limit=limit,
    )
    lpc = {"librosa.lpc": lambda: [peers.librosa_lpc(*audio) for audio in narrow]}
    compare("36 LPCCs at 8 kHz", lambda: LPCCExtractor().transform(narrow), lpc)


def gmms():
    (X, y), (X_test, y_test) = files("sentences", "enrol"), files("sentences", "test")
    frames, tests = (recipes.mfcc_gmm()[0].transform(part) for part in (X, X_test))

    def cir(scores):
        return f"{np.mean(np.unique(y)[scores.argmax(axis=1)] == y_test):.1%}"

    def both(ours, theirs):
        return f"CIR {cir(ours)} against {cir(theirs)}"

    theirs = peers.fit_gmms(frames, y)
    ours = compare(
        "Fit 90 GMMs",
        lambda: GMMSpeakerID().fit(frames, y),
        {"GaussianMixture": lambda: peers.fit_gmms(frames, y)},
    )
    compare(
        "Score 90 GMMs",
        lambda: ours.score_samples(tests),
        {"GaussianMixture": lambda: peers.score_gmms(theirs, tests)},
        limit=product_alone(sum(map(len, tests)), 127, 90 * 16),
        note=both,
    )

    def by_hand():
        train, test = (
            [peers.librosa_mfcc(*soundfile.read(path, dtype="float32"), step=0.02) for path in part]
            for part in (X, X_test)
        )
        return peers.score_gmms(peers.fit_gmms(train, y), test)

    compare(
        "Files to CIR on sentences",
        lambda: recipes.mfcc_gmm().fit(X, y).score_samples(X_test),
        {"soundfile, librosa, GaussianMixture": by_hand},
        limit=lambda: [soundfile.read(path, dtype="float32")[1] for path in (*X, *X_test)],
        note=lambda *scores: both(*scores) + "; the limit is decoding",
    )


def background_model(n_components=256, n_iter=10):
    frames = MFCCExtractor().transform(arrays("background")[0][::2])
    everything, start = peers.stacked(frames), train_ubm(frames, n_components, max_iter=1, tol=0)

    def scikit_learn():
        given = {
            "weights_init": start.weights,
            "means_init": start.means,
            "precisions_init": 1 / start.covariances,
        }
        given = {name: value.astype(np.float32) for name, value in given.items()}
        options = {
            "covariance_type": "diag",
            "tol": 0,
            "reg_covar": 1e-3,
            "init_params": "random_from_data",
        }
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return GaussianMixture(n_components, max_iter=n_iter, **options, **given).fit(
                everything
            )

    rivals = {"GaussianMixture": scikit_learn}
    model = {"means": start.means, "variances": start.covariances, "weights": start.weights}
    if bob := in_peer_environment("bob_em", frames=everything, n_iter=2, **model):
        rivals["bob.learn.em"] = bob["seconds"] * n_iter / 2
    compare(
        f"Background model, {n_components} Gaussians, {n_iter} iterations",
        lambda: train_ubm(frames, n_components, max_iter=n_iter, tol=0),
        rivals,
        limit=product_alone(2 * n_iter * len(everything), 127, n_components),
    )


def svms(every=20):
    background, (X_test, y_test) = files("background"), files("chapters", "test")
    X, y = with_background(*files("chapters", "enrol"), background)
    front_end = recipes.lpcc_svm(sample_rate=8000)[:-1]
    frames, tests = front_end.fit_transform(X), front_end.transform(X_test)
    default = SVMVerifier(background=background[1])
    exact = clone(default).set_params(solver="exact", threshold=0).fit(frames, y)
    with threadpool_limits(1):
        fitting, svcs = timed(
            lambda: peers.fit_svcs(frames, y, exact.classes_, exact.impostor_frames_, exact.gamma_)
        )
        scoring, their_scores = timed(lambda: peers.score_svcs(svcs, tests[::every]))
    scoring *= sum(map(len, tests)) / sum(map(len, tests[::every]))

    def eer(scores):
        return f"{equal_error_rate(y_test[:, None] == exact.classes_, scores):.2%}"

    compare(
        "Exact SVM, fit 31 speakers",
        lambda: clone(exact).fit(frames, y),
        {"SVC": fitting},
        memory=False,
    )
    exact_scores = compare(
        "Exact SVM, score",
        lambda: exact.score_samples(tests),
        {"SVC": scoring},
        memory=False,
        note=lambda scores, _: (
            f"SVC's time is scaled up from every {every}th recording; "
            f"scores differ by {abs(scores[::every] - their_scores).max():.0e}"
        ),
    )
    compare(
        "Default SVM, fit and score",
        lambda: clone(default).fit(frames, y).score_samples(tests),
        {"SVC": fitting + scoring},
        note=lambda scores, _: f"EER {eer(scores)} against {eer(exact_scores)}",
    )


def svm_rfe(n_speakers=20):
    X, y = (part[: 8 * n_speakers] for part in files("sentences", "enrol"))
    frames = recipes.mfcc_gmm()[0].transform(X)
    table = scale(peers.stacked(frames).astype(float)), y.repeat([len(item) for item in frames])
    compare(
        f"SVM-RFE, 63 features, {n_speakers} speakers",
        lambda: SVMRFESelector().fit(frames, y).ranking_,
        {"RFE(LinearSVC)": lambda: RFE(LinearSVC(), n_features_to_select=1).fit(*table).ranking_},
        note=lambda ours, theirs: f"Rank correlation {spearmanr(ours, theirs)[0]:.3f}",
    )


def rbf_criterion():
    frames = CMVN().transform(recipes.mfcc_gmm()[0].transform(files("sentences", "enrol")[0]))

    def ranking(seed):
        selector = SVMRFESelector(kernel="rbf", random_state=seed)
        return selector.fit(frames, files("sentences", "enrol")[1]).ranking_

    compare(
        "SVM-RFE with the RBF criterion, 90 speakers",
        lambda: ranking(0),
        memory=False,
        note=lambda first, _: (
            f"Rank correlation {spearmanr(first, ranking(1))[0]:.2f} between seeds"
        ),
    )


def lists(n_trials=500_000):
    rng = np.random.default_rng(0)
    pairs = np.divmod(rng.choice(5000**2, n_trials, replace=False), 5000)
    key = dict(
        zip(("enrol", "test"), (np.char.mod("id%05d/clip.wav", x) for x in pairs), strict=True)
    )
    table = pd.DataFrame(key)
    for order, rows in (("the key's", np.arange(n_trials)), ("another", rng.permutation(n_trials))):
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/scores.txt"
            write_scores(path, {side: ids[rows] for side, ids in key.items()}, rng.random(n_trials))

            def with_pandas():
                scores = pd.read_csv(path, sep=" ", names=["enrol", "test", "score"])
                return table.merge(scores, how="left")["score"]

            job = f"read_scores, {n_trials:,} trials in {order} order"
            compare(job, lambda: read_scores(path, key), {"read_csv and merge": with_pandas})


def eer_of_many_trials():
    rng = np.random.default_rng(0)
    for share in (0.01, 0.5):
        y = rng.random(10**7) < share
        scores = rng.normal(size=len(y)) + 2 * y

        def from_roc(y=y, scores=scores):
            false_accepts, hits, _ = roc_curve(y, scores)
            return np.interp(1, false_accepts + hits, false_accepts)

        compare(
            f"EER of ten million trials, {share:.0%} targets",
            lambda: equal_error_rate(y, scores),
            {"roc_curve": from_roc},
        )


JOBS = [extractors, gmms, background_model, svms, svm_rfe, rbf_criterion, lists, eer_of_many_trials]


def header():
    print_header("Main jobs, one thread")
