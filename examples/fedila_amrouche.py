"""Fedila and Amrouche's experiment: MFCC, SVM-RFE and GMM identification through AMR-WB."""

import argparse
import copy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from corpora import (
    corpus_or_synthetic,
    enrol_and_test,
    last_of_each_speaker,
    print_table,
    save_plot,
)
from joblib import Parallel, delayed
from scipy.special import log_softmax
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from tqdm import tqdm

from spkrec import GMMSpeakerID, SVMRFESelector, recipes
from spkrec.channel import AMRWBCodec
from spkrec.metrics import SelectionCurveDisplay

BITRATES = (6.60, 8.85, 12.65, 23.85)
HEADER = ["", *(f"{rate:.2f} kbit/s" for rate in BITRATES)]
PAPER = [
    ["The paper, on 90 TIMIT speakers: all 63", "67.8%", "90.0%", "94.4%", "98.9%"],
    ["The paper: best size", "88.9% (15)", "98.9% (19)", "100% (19)", "100% (15)"],
]
STYLES = [
    {"linewidth": 5, "alpha": 0.5},
    {"linestyle": "-"},
    {"linestyle": "--"},
    {"linestyle": ":"},
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", nargs="?", help="TIMIT or another corpus; synthetic if left out")
parser.add_argument("--output", type=Path, default=Path("results"), help="where the plots go")
arguments = parser.parse_args()
SIZES = [3, 6, 10, 15, 19, 25, 32, 40, 48, 55, 63] if arguments.corpus else [15, 19, 63]

corpus = corpus_or_synthetic(arguments.corpus, 6, snr=(10, 20), n_utterances=8, duration=1.0)
(X, y), (X_test, y_test) = enrol_and_test(corpus, most_speakers=90)
SIZE = f"{len(set(y))} speakers and {len(y_test)} tests"
audio = {"clean": np.append(X, X_test)}
for rate in BITRATES:
    audio[rate] = AMRWBCodec(rate, n_jobs=-1, verbose=1).transform(audio["clean"])


def extract(extractor):
    """The enrolment's frames and the tests', each by bit rate."""
    frames = {rate: extractor.transform(recordings) for rate, recordings in audio.items()}
    return (
        {rate: items[part] for rate, items in frames.items()} for part in np.s_[: len(X), len(X) :]
    )


mfcc = recipes.mfcc_gmm(sample_rate=16000)["mfcc"]
names = mfcc.get_feature_names_out()
enrolment, tests = extract(mfcc)
held_out = last_of_each_speaker(y, 0.25)


def pick(frames, rows=None, columns=slice(None)):
    return [item[:, columns] for i, item in enumerate(frames) if rows is None or rows[i]]


def cir_by_bitrate(frames, tests, labels=y, columns=slice(None)):
    model = GMMSpeakerID(n_jobs=-1).fit(pick(frames, columns=columns), labels)
    return [f"{model.score(pick(tests[rate], columns=columns), y_test):.1%}" for rate in BITRATES]


def selection_curve(train, train_labels, test, test_labels):
    """The paper's algorithm: a linear SVM ranks the features of the training frames."""
    split = np.split(np.arange(len(train) + len(test)), [len(train)])
    curve = SelectionCurveDisplay.from_estimator(
        make_pipeline(SVMRFESelector(kernel="linear"), GMMSpeakerID()),
        train + test,
        np.append(train_labels, test_labels),
        n_features=SIZES,
        cv=[split],
        n_jobs=-1,
    )
    plt.close(curve.figure_)
    curve.ranked_names = names[[int(name[1:]) for name in curve.ranked_names]]
    return curve


def largest_best(scores, n_clips=np.inf):
    """The largest size within a standard error of the best, as small ones often win by luck."""
    best = scores.max()
    return np.flatnonzero(scores >= best - np.sqrt(best * (1 - best) / n_clips))[-1]


def the_paper():
    baseline, rankings = {}, {}
    figure, axes = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
    for ax, condition in zip(axes, ("Clean", "Coded"), strict=True):
        columns = []
        for rate in tqdm(BITRATES, f"{condition} enrolment"):
            key = "clean" if condition == "Clean" else rate
            rest, part = pick(enrolment[key], ~held_out), pick(enrolment[rate], held_out)
            development = selection_curve(rest, y[~held_out], part, y[held_out]).scores[:, 0]
            curve = selection_curve(enrolment[key], y, tests[rate], y_test)
            curve.name = f"{rate:.2f} kbit/s"
            curve.plot(ax, show_names=False, **STYLES[BITRATES.index(rate)])
            cir, rankings[key] = curve.scores[:, 0], curve.ranked_names
            baseline.setdefault(condition, []).append(100 * cir[-1])
            at = [
                -1,
                SIZES.index(15),
                SIZES.index(19),
                largest_best(development, held_out.sum()),
                largest_best(cir),
            ]
            columns.append([f"{cir[i]:.1%}" + f" ({SIZES[i]})" * (n > 2) for n, i in enumerate(at)])
        ax.set_title(f"{condition} enrolment")
        labels = [
            "All 63",
            "Top 15",
            "Top 19",
            "Size chosen on enrolment",
            "Best size on the test set",
        ]
        title = f"Table II: CIR (and features kept), {condition.lower()} enrolment, {SIZE}"
        print_table(title, HEADER, [*zip(labels, *columns, strict=True), *PAPER])
    save_plot(figure, arguments.output / "fedila_selection.png")
    ranks = zip(range(1, 64), *rankings.values(), strict=True)
    print_table(
        "Table I: the features as SVM-RFE ranks them, best first",
        ["Rank", "Clean", *HEADER[1:]],
        ranks,
    )

    figure, ax = plt.subplots(figsize=(6, 3.5), layout="constrained")
    for shift, (condition, cir) in zip((-0.2, 0.2), baseline.items(), strict=True):
        ax.bar_label(
            ax.bar(np.arange(4) + shift, cir, 0.4, label=f"{condition} enrolment"), fmt="%.1f"
        )
    ax.set(xticks=range(4), xticklabels=HEADER[1:], ylabel="CIR (%)", ylim=(0, 108))
    figure.legend(loc="outside upper center", ncols=2)
    save_plot(figure, arguments.output / "fedila_bitrates.png")


def codec_shift():
    """How far the lowest bit rate moves each feature's mean, against the spread of speakers."""
    clean, coded = (
        np.array([np.concatenate(pick(enrolment[key], y == s)).mean(axis=0) for s in np.unique(y)])
        for key in ("clean", BITRATES[0])
    )
    return np.sqrt(((coded - clean) ** 2).mean(axis=0)) / clean.std(axis=0)


def select_on_coded_copies():
    """Drop the features whose removal helps on held-out coded copies of the enrolment."""
    model = GMMSpeakerID().fit(pick(enrolment["clean"], ~held_out), y[~held_out])
    coded = pick(enrolment[BITRATES[0]], held_out)
    is_speaker = y[held_out, None] == model.classes_

    def merit(columns):
        # Leaving columns out of a diagonal Gaussian needs no retraining.
        part = copy.copy(model)
        part.means_ = model.means_[..., columns]
        part.covariances_ = model.covariances_[..., columns]
        part.n_features_in_ = len(columns)
        scores = part.score_samples(pick(coded, columns=columns))
        return log_softmax(5 * scores, axis=1)[is_speaker].mean()

    kept = np.arange(len(names))
    for _ in tqdm(range(8), "Selecting on coded copies"):
        jobs = (delayed(merit)(np.delete(kept, i)) for i in range(len(kept)))
        gains = np.array(Parallel(-1, prefer="threads")(jobs)) - merit(kept)
        harmful = [i for i in np.argsort(-gains)[:2] if gains[i] > 1e-3]
        if not harmful:
            break
        kept = np.delete(kept, harmful)
    return kept


def what_helps():
    clean, shift = enrolment["clean"], codec_shift()
    print(
        "\nMoved most by the codec:",
        ", ".join(f"{names[i]} {shift[i]:.1f}" for i in np.argsort(-shift)[:10]),
    )
    kept = select_on_coded_copies()
    print("Dropped on coded copies:", ", ".join(np.delete(names, kept)))
    no_energy = np.flatnonzero(["log_energy" not in name for name in names])
    selector = SVMRFESelector(19, kernel="linear").fit(pick(clean, columns=no_energy), y)
    narrow, narrow_tests = extract(clone(mfcc).set_params(fmin=100, fmax=6400))
    narrow_selector = SVMRFESelector(19, kernel="linear").fit(narrow["clean"], y)

    def with_copies(frames):
        """What Augmented does with AMRWBCodec(6.60) and AMRWBCodec(12.65), without coding again."""
        return frames["clean"] + frames[6.60] + frames[12.65]

    rows = {
        "All 63": cir_by_bitrate(clean, tests),
        "SVM-RFE top 19, without log energy": cir_by_bitrate(
            clean, tests, y, no_energy[selector.support_]
        ),
        "Selected on coded copies": cir_by_bitrate(clean, tests, y, kept),
        "100 to 6400 Hz": cir_by_bitrate(narrow["clean"], narrow_tests),
        "100 to 6400 Hz, SVM-RFE top 19": cir_by_bitrate(
            narrow["clean"], narrow_tests, y, narrow_selector.support_
        ),
        "Coded copies": cir_by_bitrate(with_copies(enrolment), tests, np.tile(y, 3)),
        "Coded copies, 100 to 6400 Hz": cir_by_bitrate(
            with_copies(narrow), narrow_tests, np.tile(y, 3)
        ),
    }
    title = f"CIR from clean enrolment audio, {SIZE}"
    print_table(title, HEADER, [[name, *cir] for name, cir in rows.items()])


the_paper()
what_helps()
