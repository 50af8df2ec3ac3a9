"""Mazibuko and Mashao's experiment: LPCC, PCA and SVM verification on telephone speech."""

import argparse
import time
from pathlib import Path

import numpy as np
from corpora import corpus_or_synthetic, enrol_and_test, load_corpus, print_table, save_plot
from sklearn.base import clone
from sklearn.decomposition import FastICA
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from tqdm import tqdm

from spkrec import CMVN, EnergyVAD, Framewise, LPCCExtractor, PCAReducer, SVMVerifier
from spkrec.channel import TelephoneChannel
from spkrec.metrics import DETDisplay, equal_error_rate, verification_trials

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", nargs="?", help="synthetic voices if left out")
parser.add_argument("background", nargs="?", help="by default 'background', beside the corpus")
parser.add_argument("--output", type=Path, default=Path("results"), help="where the plot goes")
arguments = parser.parse_args()

corpus = corpus_or_synthetic(arguments.corpus, 10, snr=(5, 15), n_utterances=8, duration=1.0)
(X, y), (X_test, y_test) = enrol_and_test(corpus)
if arguments.corpus:
    impostors = load_corpus(arguments.background or Path(arguments.corpus).parent / "background")
    X, y = np.append(X, impostors.data), np.append(y, np.char.add("impostor ", impostors.target))
    background = [label for label in np.unique(y) if label.startswith("impostor ")]
else:
    background = np.unique(y)[7:]

front_end = make_pipeline(TelephoneChannel(n_jobs=-1, verbose=1), LPCCExtractor(), EnergyVAD())
frames, test_frames = front_end.fit_transform(X), front_end.transform(X_test)
# As in the paper, the kernel stays the same for every dimension, and no threshold is learned.
svm = SVMVerifier(gamma=1 / 36, solver="nystroem", background=background, threshold=0)
if not arguments.corpus:
    svm.set_params(n_landmarks=48)  # few frames need few
print(f"{len(set(y) - set(background))} enrolled speakers, {len(X_test)} test recordings")
# Seconds to train a speaker and to test a trial, on a Pentium 4 and NIST 2000.
PAPER = {
    "Baseline": (11538, 12.12),
    "36-d PCA": (7786, 9.92),
    "32-d PCA": (244, 4.22),
    "24-d PCA": (301, 4.9),
}
# Full-rank PCA gives the baseline's very curve, so that one is wide and pale.
LINES = {
    "Baseline": {"linewidth": 6, "alpha": 0.35},
    "32-d PCA": {"linestyle": "--"},
    "24-d PCA": {"linestyle": ":"},
}


def eer(model):
    return f"{equal_error_rate(*verification_trials(model, test_frames, y_test)):.2%}"


def table_1_and_figure_3():
    systems = {"Baseline": []} | {f"{n}-d PCA": [PCAReducer(n)] for n in (36, 32, 24)}
    rows, ax = [], None
    for name, reduction in tqdm(systems.items(), "Table 1"):
        model = make_pipeline(CMVN(), *reduction, clone(svm).set_params(solver="exact"))
        start = time.perf_counter()
        model.fit(frames, y)
        fitted = time.perf_counter()
        trials = verification_trials(model, test_frames, y_test)
        training = (fitted - start) / len(model.classes_)
        testing = (time.perf_counter() - fitted) / len(trials[0])
        ax = DETDisplay.from_predictions(*trials, name=name, ax=ax, **LINES.get(name, {})).ax_
        rows.append(
            [
                name,
                f"{training:.2f} s",
                f"{1000 * testing:.2f} ms",
                f"{equal_error_rate(*trials):.2%}",
                "{:,} s, {} s".format(*PAPER[name]),
            ]
        )
    header = ["System", "Training per speaker", "Test per trial", "EER", "The paper's two times"]
    print_table("Table 1: exact SVMs. The paper shows its errors only as a plot", header, rows)
    save_plot(ax.figure, arguments.output / "mazibuko_det.png")


def future_work():
    grid = {"svmverifier__C": [0.1, 1, 10], "svmverifier__gamma": [1 / 72, 1 / 36, 1 / 18]}
    rows = []
    for n in tqdm((36, 32, 24), "Future work"):
        ica = Framewise(FastICA(n, random_state=0, tol=1e-2))
        systems = [
            make_pipeline(CMVN(), PCAReducer(n), svm),
            make_pipeline(CMVN(), PCAReducer(n, whiten=True), svm),
            make_pipeline(PCAReducer(n, order_by="fisher"), CMVN(), svm),
            make_pipeline(CMVN(), ica, svm),
        ]
        folds = KFold(2, shuffle=True, random_state=0)
        search = GridSearchCV(systems[0], grid, cv=folds, n_jobs=-1).fit(frames, y)
        best = search.best_estimator_[-1]
        tuned = f"{eer(search)} (C {best.C:g}, gamma 1/{1 / best.gamma:.0f})"
        rows.append([n, *(eer(clone(system).fit(frames, y)) for system in systems), tuned])
    header = ["Dimensions", "PCA", "Whitened", "Fisher PCA before CMVN", "ICA", "PCA, tuned"]
    print_table(
        "The paper's future work: EER with the Nyström solver, tuned on no test speech",
        header,
        rows,
    )


table_1_and_figure_3()
future_work()
