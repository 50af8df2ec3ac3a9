"""Error rates and decisions on the development corpora."""

from functools import cache

import numpy as np
from harness import (
    arrays,
    in_peer_environment,
    pack,
    peak_memory,
    print_header,
    print_row,
    timed,
    with_background,
)
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import spkrec
from spkrec import recipes
from spkrec.channel import AMRWBCodec, TelephoneChannel
from spkrec.metrics import (
    cir_interval,
    cllr,
    eer_interval,
    equal_error_rate,
    min_cllr,
    verification_trials,
)

TASKS = ["chapters", "sentences", "sentences through AMR-WB 6.60"]


@cache
def tests(task):
    X, y = arrays(task.split()[0], "test")
    return AMRWBCodec(6.60, n_jobs=2).transform(X) if "AMR" in task else X, y


def background():
    return arrays("background")[1]


def fitted(model, corpus, speakers=None, others=slice(None)):
    X, y = arrays(corpus, "enrol")
    rows = np.flatnonzero(np.isin(y, y if speakers is None else speakers))
    return clone(model).fit(
        *with_background(
            [X[i] for i in rows], y[rows], [part[others] for part in arrays("background")]
        )
    )


def describe(scores, y, classes, intervals=False):
    best = classes[scores.argmax(axis=1)]
    eer = f"{100 * equal_error_rate(y[:, None] == classes, scores):.2f}"
    cir = f"{100 * np.mean(best == y):.1f}"
    if intervals:
        eer += " ({:.1f} to {:.1f})".format(*100 * np.array(eer_interval(y, scores, classes)))
        cir += " ({:.1f} to {:.1f})".format(*100 * np.array(cir_interval(y, best)))
    return eer, cir


def report(name, model, intervals=False):
    # Given the background, the other corpus's speakers change nobody's scores.
    both = spkrec.enroll(fitted(model, "chapters"), *arrays("sentences", "enrol"))
    cells = []
    for X, y in map(tests, TASKS):
        own = np.isin(both.classes_, y)
        cells += describe(both.score_samples(X)[:, own], y, both.classes_[own], intervals)
    print_row(name, *cells)


def accuracy_header(title):
    print_header(
        title, ["System", *(f"{task}: {measure} %" for task in TASKS for measure in ("EER", "CIR"))]
    )


def against_resemblyzer():
    accuracy_header("Accuracy, with 95% intervals")
    report("recipes.recognizer", recipes.recognizer(background(), n_jobs=2), intervals=True)
    X = tests("chapters")[0]
    duration, cells, speeds = sum(audio.duration for audio in X), [], {}
    for task in TASKS:
        (enrolment, y), (X_test, y_test) = arrays(task.split()[0], "enrol"), tests(task)
        if not (result := in_peer_environment("resemblyzer", **pack(enrolment + X_test))):
            break
        vectors = np.array(result["embeddings"])
        cosine = spkrec.CosineVerifier().fit(vectors[: len(y)], y)
        cells += describe(cosine.score_samples(vectors[len(y) :]), y_test, cosine.classes_, True)
        speeds.setdefault("Resemblyzer", duration / sum(result["seconds"][len(y) :]))
    print_row("Resemblyzer", *cells)
    with threadpool_limits(1):
        fitting, model = timed(lambda: fitted(recipes.recognizer(background()), "chapters"))
        memory = peak_memory(lambda: fitted(model, "chapters"))
        speeds["recipes.recognizer"] = duration / timed(lambda: model.score_samples(X))[0]
    print(
        f"\nOn one thread the recognizer fits in {fitting:.0f} s and {memory / 1e9:.1f} GB.",
        "Scoring, in times real time:",
        *(f"{name} {speed:.0f}" for name, speed in speeds.items()),
    )


def ablation():
    accuracy_header("The recognizer, less one part")
    recipe = recipes.recognizer(background(), n_jobs=2)

    def both(**settings):
        return {
            f"estimator__{system}__{name}": value
            for name, value in settings.items()
            for system in ("detail", "motion")
        }

    changes = {
        f"Without {name}": {
            "estimator__estimators": [
                pair for pair in recipe.estimator.estimators if pair[0] != name
            ]
        }
        for name in ("detail", "motion")
    }
    changes |= {
        f"Without {name}": {"channels": [other for other in recipe.channels if other is not c]}
        for name, c in zip(
            ("equaliser", "band limits", "rooms", "noise"), recipe.channels, strict=True
        )
    }
    changes |= {
        "Without any copies": {"channels": []},
        "Without NAP": both(nap="passthrough"),
        "Without s-norm": both(cosine__normalization=None),
        "Plain s-norm": both(cosine__normalization="s"),
        "Frames every 10 ms": both(mfcc__frame_step=0.01),
        "The whole band": both(mfcc__fmax=None),
        "VAD without hangover": both(vad__hangover=0),
    }
    for seed in (1, 2):
        channels = [clone(channel).set_params(random_state=seed) for channel in recipe.channels]
        changes[f"All parts, seed {seed}"] = both(embed__random_state=seed) | {"channels": channels}
    for name, change in changes.items():
        report(name, clone(recipe).set_params(**change))


def verifiers(labels):
    front = [spkrec.MFCCExtractor(n_jobs=2), spkrec.EnergyVAD(), spkrec.CMVN()]
    shared = {"background": labels}
    supervectors = [*front, spkrec.SupervectorEmbedder(**shared), spkrec.NAP(**shared)]
    return {
        "recipes.recognizer": recipes.recognizer(labels, n_jobs=2),
        "recipes.lpcc_svm at 8 kHz": recipes.lpcc_svm(labels, sample_rate=8000),
        "GMMUBMVerifier": make_pipeline(*front, spkrec.GMMUBMVerifier(**shared, n_jobs=2)),
        "Supervectors, NAP, CosineVerifier": make_pipeline(
            *supervectors, spkrec.CosineVerifier(**shared)
        ),
        "Supervectors, NAP, linear SVMVerifier": make_pipeline(
            *supervectors, spkrec.SVMVerifier(kernel="linear", **shared)
        ),
        "i-vectors, PLDAVerifier": make_pipeline(
            *front, spkrec.IVectorEmbedder(**shared), spkrec.PLDAVerifier(**shared)
        ),
    }


def other_systems():
    accuracy_header("Other systems, with their defaults")
    for name, model in list(verifiers(background()).items())[1:]:
        report(name, model)


def svm_solvers():
    print_header("EER of recipes.lpcc_svm at 8 kHz", ["Enrolment", "Solver", "EER %", "By seed"])
    front_end = recipes.lpcc_svm(sample_rate=8000)[:-1]
    for name, corpus, n_clips, channel in (
        ("12 s, chapters", "chapters", 3, list),
        ("12 s, sentences", "sentences", 3, list),
        ("32 s, chapters", "chapters", 8, list),
        ("32 s, sentences", "sentences", 8, list),
        ("32 s, chapters by telephone", "chapters", 8, TelephoneChannel().transform),
    ):
        (X, y), (X_test, y_test) = arrays(corpus, "enrol"), tests(corpus)
        rows = np.concatenate([np.flatnonzero(y == s)[:n_clips] for s in np.unique(y)])
        X, y = with_background([X[row] for row in rows], y[rows], arrays("background"))
        X, X_test = front_end.fit_transform(channel(X)), front_end.transform(channel(X_test))
        for settings, n_seeds in (({}, 4), ({"solver": "nystroem"}, 4), ({"solver": "exact"}, 1)):
            svm = spkrec.SVMVerifier(background=background(), n_jobs=2, **settings)
            fits = (svm.set_params(random_state=seed).fit(X, y) for seed in range(n_seeds))
            rates = 100 - 100 * np.array([fit.score(X_test, y_test) for fit in fits])
            print_row(name, svm.solver_, f"{rates.mean():.2f}", rates.round(2))


def calibration():
    print_header("Calibration of the recognizer on chapters", ["Scores", "Cllr", "minCllr"])
    model = fitted(recipes.recognizer(background(), n_jobs=2), "chapters")
    X, y = tests("chapters")
    held_out = np.isin(y, np.unique(y)[::2])
    parts = [([X[i] for i in np.flatnonzero(rows)], y[rows]) for rows in (held_out, ~held_out)]
    systems = {
        "Raw": model,
        "Calibrated on the other speakers' test clips": spkrec.CalibratedVerifier(
            FrozenEstimator(model)
        ).fit(*parts[0]),
        "Calibrated within the enrolment chapter": fitted(
            spkrec.CalibratedVerifier(model), "chapters"
        ),
    }
    for name, system in systems.items():
        trials = verification_trials(system, *parts[1])
        print_row(name, f"{cllr(*trials):.3f}", f"{min_cllr(*trials):.3f}")


JOBS = [
    against_resemblyzer,
    ablation,
    other_systems,
    svm_solvers,
    calibration,
]


def header():
    """Each job has a table of its own."""
