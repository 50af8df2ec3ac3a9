"""Gives the example scripts an enrolment set and a test set, from a folder or synthetic voices."""

from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline

from spkrec.channel import AddNoise, RandomEqualizer
from spkrec.datasets import load_folder, load_manifest, load_timit, make_speakers


def load_corpus(folder):
    """A folder with a manifest.csv, a copy of TIMIT, or a folder per speaker."""
    folder = Path(folder)
    if (folder / "manifest.csv").exists():
        return load_manifest(folder / "manifest.csv")
    if any(folder.rglob("[Ss][Aa]1.[Ww][Aa][Vv]")):
        return load_timit(folder)
    return load_folder(folder)


def last_of_each_speaker(speakers, share):
    """A mask of the last `share` of each speaker's recordings; the first is never in it."""
    mask = np.zeros(len(speakers), dtype=bool)
    for speaker in np.unique(speakers):
        own = np.flatnonzero(speakers == speaker)
        mask[own[max(int(len(own) * (1 - share)), 1) :]] = True
    return mask


def enrol_and_test(corpus, most_speakers=None):
    """(X, y) twice: by the corpus's own split, or else with a quarter held out."""
    X, y = corpus.data, corpus.target
    if {"enrol", "test"} <= set(corpus.get("split", ())):
        enrol, test = corpus.split == "enrol", corpus.split == "test"
    else:
        test = last_of_each_speaker(y, 0.25)
        enrol = ~test
    if not test.any():
        raise SystemExit("Nothing is left to test on: give the speakers two recordings or more.")
    speakers = np.unique(y[enrol])
    if most_speakers and len(speakers) > most_speakers:
        chosen = np.isin(y, np.random.default_rng(0).choice(speakers, most_speakers, replace=False))
        enrol, test = enrol & chosen, test & chosen
    return (X[enrol], y[enrol]), (X[test], y[test])


def corpus_or_synthetic(folder, n_speakers, *, snr=None, **options):
    """With `snr`, each synthetic recording gets a microphone and noise of its own."""
    if folder is not None:
        return load_corpus(folder)
    print(f"No folder was given, so these are {n_speakers} synthetic voices.")
    corpus = make_speakers(n_speakers, **options)
    if snr is not None:
        degraded = make_pipeline(RandomEqualizer(), AddNoise(snr, "pink")).fit_transform(
            corpus.data
        )
        corpus.data = np.fromiter(degraded, object)
    return corpus


def save_plot(figure, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
    print(f"\nWrote {path}")


def print_table(title, header, rows):
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
