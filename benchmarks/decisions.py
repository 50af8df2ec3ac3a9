"""How often strangers and members are accepted, at the default false accept rate of 1%."""

import warnings

import numpy as np
from accuracy import background, fitted, verifiers
from harness import CORPORA, arrays, print_header, print_row, with_background
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import spkrec
from spkrec import TunedThresholdVerifierCV, recipes
from spkrec._base.composition import snapshot

MEASURES = ["false accepts", "true accepts", "strangers named", "members named"]


def rates(model, scores, y):
    """The four measures in percent, from the scores of test recordings against the gallery."""
    if model_threshold(model) is None:
        return np.full(4, np.nan)
    is_true = y[:, None] == model.classes_
    is_member, rows, best = is_true.any(axis=1), np.arange(len(y)), scores.argmax(axis=1)
    passes = scores >= verifier(model).speaker_thresholds()
    named = (scores >= verifier(model).speaker_thresholds(best_of_all=True))[rows, best]
    shares = (
        passes[~is_member],
        passes[is_true],
        named[~is_member],
        (named & is_true[rows, best])[is_member],
    )
    return 100 * np.array([share.mean() for share in shares])


def verifier(model):
    return model[-1] if hasattr(model, "steps") else model


def model_threshold(model):
    return verifier(model).threshold_


def tests(corpus):
    X, y = arrays(corpus, "test")
    return with_background(X, y, arrays(corpus, "strangers")) if "chapters" in corpus else (X, y)


def measure(model, corpus):
    X, y = tests(corpus)
    return rates(model, model.score_samples(X), y)


def prepared(model):
    """Without a background, a front end that learns needs the wrapper."""
    learns = any(hasattr(step, "may_know") for _, step in getattr(model, "steps", []))
    return TunedThresholdVerifierCV(model) if learns else model


def cells(results):
    return [f"{x:.1f}" for result in results for x in np.mean(result, axis=0)]


def header_for(title, corpora):
    print_header(
        f"{title}, in percent", ["System", *(f"{c}: {m}" for c in corpora for m in MEASURES)]
    )


def full_galleries():
    header_for("Full galleries", CORPORA[:2])
    speakers = np.unique(arrays("sentences")[1])
    galleries = {
        "chapters": [None],
        "sentences": [np.delete(speakers, np.s_[k::3]) for k in range(3)],
    }
    for labels, others, suffix in (
        (background(), slice(None), ""),
        (None, slice(0), ", no background"),
    ):
        for name, model in verifiers(labels).items():
            model = prepared(model) if labels is None else model
            results = [
                [measure(fitted(model, corpus, who, others), corpus) for who in enrolled]
                for corpus, enrolled in galleries.items()
            ]
            print_row(name + suffix, *cells(results))


def gallery(corpus, size, seed, n_clips=8):
    X, y = arrays(corpus, "enrol")
    chosen = np.random.default_rng(seed).permutation(np.unique(y))[:size]
    rows = np.concatenate([np.flatnonzero(y == speaker)[:n_clips] for speaker in chosen])
    return [X[i] for i in rows], y[rows]


def few_enrolled():
    """With a background a speaker's scores do not depend on the gallery, so one pass gives all."""
    header_for("A background and few speakers, over 24 galleries", CORPORA)
    for name, model in verifiers(background()).items():
        empty, results = model.fit(*arrays("background")), {1: [], 3: []}
        for corpus in CORPORA:
            everyone = spkrec.enroll(snapshot(empty), *arrays(corpus, "enrol"))
            scores, y = everyone.score_samples(tests(corpus)[0]), tests(corpus)[1]
            for size, so_far in results.items():
                so_far.append([])
                for seed in range(24):
                    few = spkrec.enroll(snapshot(empty), *gallery(corpus, size, seed))
                    so_far[-1].append(
                        rates(few, scores[:, np.isin(everyone.classes_, few.classes_)], y)
                    )
        for size, so_far in results.items():
            print_row(f"{name}, {size} enrolled", *cells(so_far))


def no_background():
    header_for("No background, over 8 galleries", CORPORA[:2])
    front = [spkrec.MFCCExtractor(), spkrec.EnergyVAD(), spkrec.CMVN()]
    ivectors = make_pipeline(spkrec.IVectorEmbedder(50), spkrec.CosineVerifier())
    systems = {
        "recipes.recognizer": recipes.recognizer(),
        "GMMUBMVerifier": make_pipeline(*front, spkrec.GMMUBMVerifier()),
        "i-vectors, CosineVerifier": make_pipeline(*front, TunedThresholdVerifierCV(ivectors)),
    }
    for name, model in systems.items():
        for size in (7, 12):
            results = [
                [
                    measure(clone(model).fit(*gallery(corpus, size, seed)), corpus)
                    for seed in range(8)
                ]
                for corpus in CORPORA[:2]
            ]
            print_row(f"{name}, {size} enrolled", *cells(results))


JOBS = [full_galleries, few_enrolled, no_background]


def header():
    warnings.filterwarnings("ignore", ".*(far more alike|very unlike the background)")
