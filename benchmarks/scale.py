"""Two threads, ten times the data, start-up and latency."""

import subprocess
import sys

import numpy as np
from harness import (
    arrays,
    files,
    in_peer_environment,
    pack,
    peak_memory,
    print_header,
    print_row,
    show_time,
    timed,
    with_background,
)
from sklearn.base import clone
from sweep import many_speakers
from threadpoolctl import threadpool_limits

import spkrec
from spkrec import recipes
from spkrec.channel import AMRWBCodec


def two_threads():
    print_header("Two threads", ["Job", "n_jobs=1", "n_jobs=2", "Speed-up"])
    (paths, y), audio = files("sentences", "enrol"), arrays("sentences", "enrol")[0]
    frames = spkrec.MFCCExtractor().transform(audio)
    gmm = spkrec.GMMSpeakerID().fit(frames, y)
    svm = spkrec.SVMVerifier(threshold=0).fit(frames, y)
    ubm = spkrec.GMMUBMVerifier(threshold=0).fit(frames, y)
    jobs = {
        "MFCC from files": lambda n: spkrec.MFCCExtractor(n_jobs=n).fit_transform(paths),
        "MFCC from arrays": lambda n: spkrec.MFCCExtractor(n_jobs=n).fit_transform(audio),
        "LPCC from files": lambda n: spkrec.LPCCExtractor(n_jobs=n).fit_transform(paths),
        "AMRWBCodec": lambda n: AMRWBCodec(n_jobs=n).transform(audio[:80]),
        "Fit 90 GMMs": lambda n: clone(gmm).set_params(n_jobs=n).fit(frames, y),
        "Score 90 GMMs": lambda n: gmm.set_params(n_jobs=n).score_samples(frames),
        "Background model": lambda n: spkrec.train_ubm(frames, n_jobs=n),
        "Score GMM-UBM": lambda n: ubm.set_params(n_jobs=n).score_samples(frames),
        "Fit 90 SVMs": lambda n: clone(svm).set_params(n_jobs=n).fit(frames, y),
        "Score 90 SVMs": lambda n: svm.set_params(n_jobs=n).score_samples(frames),
    }
    for name, job in jobs.items():
        with threadpool_limits(1):
            one, two = (timed(lambda: job(n))[0] for n in (1, 2))
        print_row(name, show_time(one), show_time(two), f"{one / two:.2f}x")


def growth():
    print_header(
        "Ten times the input",
        ["Job", "Time", "Ten times", "Ratio", "Peak memory", "Ten times", "Ratio"],
    )
    paths, y = files("sentences")
    samples = np.resize(
        np.concatenate([audio.samples for audio in arrays("background")[0]]), 3600 * 16000
    )
    verifier = recipes.lpcc_svm().fit(*files("chapters", "enrol"))
    X, labels = many_speakers(1000)
    jobs = {
        "mfcc_gmm on all of sentences, from files": lambda k: recipes.mfcc_gmm().fit(
            np.tile(paths, k), np.tile(y, k)
        ),
        "lpcc_svm scores 6 minutes in one piece": lambda k: verifier.score_samples(
            [(samples[: k * 360 * 16000], 16000)]
        ),
    }
    for model in (spkrec.GMMSpeakerID(), spkrec.SVMVerifier(), spkrec.GMMUBMVerifier()):
        jobs[f"{type(model).__name__}, 100 speakers: fit, score 100 clips"] = (
            lambda k, model=model: (
                clone(model).fit(X[: 300 * k], labels[: 300 * k]).score_samples(X[:100])
            )
        )
    for name, job in jobs.items():
        with threadpool_limits(1):
            times = [timed(lambda: job(k))[0] for k in (1, 10)]
            peaks = [peak_memory(lambda: job(k)) for k in (1, 10)]
        sizes = [f"{peak / 1e6:.0f} MB" for peak in peaks]
        print_row(
            name,
            *map(show_time, times),
            f"{times[1] / times[0]:.1f}",
            *sizes,
            f"{peaks[1] / peaks[0]:.1f}",
        )


def latency():
    print_header("Start-up and one claim", ["Job", "Time"])
    program = (
        "import sklearn; from time import time; t = time(); from spkrec import *; print(time() - t)"
    )
    runs = [float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(5)]
    print_row("import spkrec, after scikit-learn", show_time(min(runs)))

    background, (X, y) = arrays("background"), arrays("sentences")
    model = recipes.recognizer(background[1]).fit(*with_background(X[:120], y[:120], background))
    clip = spkrec.Audio(arrays("chapters", "test")[0][0].samples[:48000], 16000)
    unusable = {bad.index for bad in spkrec.datasets.find_unusable(X)}
    X = [audio for row, audio in enumerate(X) if row not in unusable]
    for n_new in (0, 1000 - len(model.classes_)):
        if n_new:
            spkrec.enroll(model, X[-n_new:], [f"new {i}" for i in range(n_new)])
        with threadpool_limits(1):
            seconds = timed(lambda: spkrec.verify(model, [clip], y[0]))[0]
        print_row(f"verify 3 s on recognizer, {len(model.classes_)} speakers", show_time(seconds))
    if result := in_peer_environment("resemblyzer", **pack([clip] * 20)):
        print_row("Resemblyzer embeds the same clip", show_time(min(result["seconds"])))


JOBS = [two_threads, growth, latency]


def header():
    """Each job has a table of its own."""
