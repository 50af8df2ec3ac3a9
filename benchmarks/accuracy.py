"""Error rates and decisions on the development corpora."""

import copy
import itertools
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
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import spkrec
from spkrec import recipes
from spkrec._base.composition import final_step
from spkrec._base.splitting import take
from spkrec.channel import AMRWBCodec
from spkrec.metrics import (
    cir_interval,
    cllr,
    eer_interval,
    equal_error_rate,
    min_cllr,
    verification_trials,
)
from spkrec.models._decisions import best_match, named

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


def decide(model, corpus):
    """False accepts, true accepts, strangers who get a name, and the enrolled who get theirs."""
    X, y = arrays(corpus, "test")
    enrolled = np.isin(y, model.classes_)
    known = [X[i] for i in np.flatnonzero(enrolled)]
    strangers = [X[i] for i in np.flatnonzero(~enrolled)] or arrays(corpus, "strangers")[0]
    return [
        np.mean(model.score_samples(strangers) >= final_step(model).threshold_),
        spkrec.verify(model, known, y[enrolled]).mean(),
        np.mean(spkrec.identify(model, strangers, unknown="") != ""),
        np.mean(spkrec.identify(model, known) == y[enrolled]),
    ]


def decisions():
    measures = ["false accepts", "true accepts", "strangers named", "enrolled named"]
    print_header(
        "Decisions at a false_accept_rate of 1%, in percent",
        ["System", *(f"{c}: {m}" for c in TASKS[:2] for m in measures)],
    )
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
            rates = [
                np.mean(
                    [decide(fitted(model, corpus, who, others), corpus) for who in enrolled], axis=0
                )
                for corpus, enrolled in galleries.items()
            ]
            print_row(name + suffix, *(f"{100 * rate:.1f}" for rate in np.ravel(rates)))


def gallery(corpus, size, seed):
    X, y = arrays(corpus, "enrol")
    rows = np.flatnonzero(np.isin(y, np.random.default_rng(seed).permutation(np.unique(y))[:size]))
    return [X[i] for i in rows], y[rows]


def accepted(model, corpus, claimed):
    """For `verify` and for `identify`, the shares of strangers and of true speakers accepted."""
    X, y = arrays(corpus, "test")
    if (verifier := final_step(model)).threshold_ is None:
        return np.full((2, 2), np.nan)
    scores, speakers = model.score_samples(X), model.classes_[claimed]
    is_stranger, is_true = ~np.isin(y, model.classes_), y[:, None] == speakers
    passes = (scores >= verifier.speaker_thresholds())[:, claimed]
    best, known = best_match(scores, verifier.speaker_thresholds(best_of_all=True))
    names = named(model.classes_[best], known, "")
    return [
        [passes[is_stranger].mean(), passes[is_true].mean()],
        [np.isin(names[is_stranger], speakers).mean(), (names == y)[is_true.any(axis=1)].mean()],
    ]


def summary(rates):
    """The mean over galleries, and in brackets the worst gallery."""
    if np.isnan(rates).any():
        return f"no threshold in {np.isnan(rates[:, 0]).sum()} of {len(rates)}"
    false, true = rates.T
    return f"{false.mean():.1f} ({false.max():.1f}) / {true.mean():.0f} ({true.min():.0f})"


def small_gallery_row(name, fit, sizes, n_galleries, claimed=slice(None)):
    """Everyone who is not in the gallery is a stranger."""
    cells = []
    for size, corpus in itertools.product(sizes, TASKS[:2]):
        models = (fit(*gallery(corpus, size, seed)) for seed in range(n_galleries))
        rates = 100 * np.array([accepted(model, corpus, claimed) for model in models])
        cells.append(list(map(summary, rates.swapaxes(0, 1))))
    for call, row in zip(("verify", "identify"), zip(*cells, strict=True), strict=True):
        print_row(f"{name}, `{call}`", *row)


def small_gallery_header(title, sizes):
    columns = [f"{size} enrolled, {corpus}" for size in sizes for corpus in TASKS[:2]]
    print_header(f"{title}: false / true accepts in percent", ["System", *columns])


def few_enrolled():
    small_gallery_header("With a background", (1, 3))
    X = arrays("chapters", "strangers")[0][:2]
    for name, model in verifiers(background()).items():
        start = model.fit(*with_background(X, ["stand-in"] * 2, arrays("background")))

        def fit(X, y):  # equals a new fit, and spares the work on the background
            return spkrec.remove_speaker(spkrec.enroll(copy.deepcopy(start), X, y), "stand-in")

        small_gallery_row(name, fit, (1, 3), 20)


def learning_systems():
    front = [spkrec.MFCCExtractor(), spkrec.EnergyVAD(), spkrec.CMVN()]
    cosine, ivectors = spkrec.CosineVerifier(), spkrec.IVectorEmbedder(50)
    lda = spkrec.Framewise(LinearDiscriminantAnalysis())
    return {
        "recipes.recognizer": recipes.recognizer(),
        "Supervectors, CosineVerifier": make_pipeline(*front, spkrec.SupervectorEmbedder(), cosine),
        "i-vectors, CosineVerifier": make_pipeline(*front, ivectors, cosine),
        "i-vectors, LDA, PLDAVerifier": make_pipeline(*front, ivectors, lda, spkrec.PLDAVerifier()),
    }


def learned_front_ends():
    small_gallery_header("Without a background", (7, 12))
    for name, model in learning_systems().items():
        small_gallery_row(name, lambda X, y: clone(model).fit(X, y), (7, 12), 8)


def newcomers():
    small_gallery_header("The last three were enrolled after fit; claims to be them", (10, 15))
    for name, model in learning_systems().items():

        def fit(X, y):
            is_late = np.isin(y, np.unique(y)[-3:])
            first, late = ((take(X, np.flatnonzero(rows)), y[rows]) for rows in (~is_late, is_late))
            return spkrec.enroll(clone(model).fit(*first), *late)

        small_gallery_row(name, fit, (10, 15), 8, claimed=slice(-3, None))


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
    decisions,
    few_enrolled,
    learned_front_ends,
    newcomers,
    calibration,
]


def header():
    """Each job has a table of its own."""
