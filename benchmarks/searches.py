"""Searches, as users write them."""

import numpy as np
import peers
import soundfile
from harness import compare, files, print_header, timed, with_background
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import spkrec
from spkrec import metrics, recipes


def grid_search():
    paths, y = (part[:96] for part in files("chapters", "enrol"))
    front_end = [
        ("lpcc", spkrec.LPCCExtractor()),
        ("vad", spkrec.EnergyVAD()),
        ("cmvn", spkrec.CMVN()),
    ]
    back_end = [("pca", spkrec.PCAReducer()), ("svm", spkrec.SVMVerifier())]
    grid = {"svm__C": [0.1, 1, 10], "svm__gamma": ["scale", 0.1], "pca__n_components": [24, 32, 36]}

    def whole(n_jobs):
        return GridSearchCV(
            Pipeline(front_end + back_end), grid, scoring=metrics.neg_eer_scorer, n_jobs=n_jobs
        ).fit(paths, y)

    def lean():
        frames = Pipeline(front_end).fit_transform(paths)
        return GridSearchCV(Pipeline(back_end), grid).fit(frames, y)

    def by_hand():
        """One of the 90 fits: the first fold, with the default C and gamma."""
        frames = [peers.librosa_mfcc(*soundfile.read(x, dtype="float32"), 12) for x in paths]
        frames = [scale(x.astype(float)) for x in frames]
        test = np.arange(len(y)) % 5 == 0
        pca = PCA(32).fit(peers.stacked(frames, ~test))
        frames = list(map(pca.transform, frames))
        models = []
        for speaker in np.unique(y):
            others = peers.stacked(frames, ~test & (y != speaker))
            others = others[:: 1 + len(others) // 10_000]
            models += peers.fit_svcs(frames, np.where(test, "", y), [speaker], others, "scale")
        return peers.score_svcs(models, frames[::5])

    with threadpool_limits(1):
        theirs = {"librosa and SVC, one fit times 90": 90 * timed(by_hand)[0]}
    compare(
        "Grid search from files, 12 speakers, 90 fits", lambda: whole(None), theirs, memory=False
    )
    compare("The same with n_jobs=2", lambda: whole(2), memory=False)
    compare("The same with features extracted once", lean, memory=False)


def threshold_share():
    """Beside the same search with a fixed threshold, which learns none."""
    X, y = (part[:48] for part in files("chapters", "enrol"))
    background = [part[:120] for part in files("background")]
    crowd = [*X[:8], *files("background")[0]]
    is_target = np.arange(len(crowd)) < 8
    for name, labels, data, scoring in (
        ("6 speakers", None, (X, y), None),
        ("and a background", background[1], with_background(X, y, background), None),
        ("two classes by ROC AUC, 40 impostor clips", None, (X, y == y[0]), "roc_auc"),
        ("the same with 240", None, (crowd[:248], is_target[:248]), "roc_auc"),
        ("the same with 560", None, (crowd, is_target), "roc_auc"),
        ("and by EER", None, (crowd, is_target), None),
    ):
        search = GridSearchCV(recipes.lpcc_svm(labels), {"svm__C": [1, 10]}, scoring=scoring, cv=2)
        fixed = clone(search).set_params(estimator__svm__threshold=0)
        peer = {"threshold=0": lambda: fixed.fit(*data)}
        compare(f"Search, {name}", lambda: search.fit(*data), peer, memory=False)


JOBS = [grid_search, threshold_share]


def header():
    print_header("Searches, one thread")
