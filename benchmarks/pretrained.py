"""recipes.pretrained, beside sherpa-onnx with the same network file."""

import tempfile
import warnings
from functools import cache, partial

import numpy as np
import soundfile
from harness import CORPORA, ONE_ROOM, arrays, files, peak_memory, print_header, print_row, timed
from joblib import Parallel, delayed
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import spkrec
from spkrec import Audio, recipes
from spkrec._base.splitting import take
from spkrec._networks.files import network_path
from spkrec.channel import AMRWBCodec, TelephoneChannel
from spkrec.features._silero import listen_twice
from spkrec.features._speech import MIN_SPEECH, listen
from spkrec.metrics import cir_scorer
from tests.sounds import KINDS, make_sound, with_room_tone

EMBEDDER, VERIFIER = (step for _, step in recipes.pretrained(n_jobs=2).steps)


@cache
def vectors(corpus, split=None, **settings):
    X, y = arrays(corpus, split)
    return clone(EMBEDDER).set_params(**settings).transform(X), y


@cache
def sherpa(n_threads=1):
    import sherpa_onnx

    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(str(network_path("campplus")), n_threads)
    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(config)

    def embed(audio):
        stream = extractor.create_stream()
        stream.accept_waveform(audio.sample_rate, audio.samples)
        stream.input_finished()
        return extractor.compute(stream)

    return lambda X: np.array(list(map(embed, X)))


def errors(verifier, enrolment, test):
    model = clone(verifier).fit(*enrolment)
    return 100 * (1 - model.score(*test)), 100 * cir_scorer(model, *test)


def against_sherpa(corpora=CORPORA, n_systems=4):
    print_header("EER and CIR in percent", ["System", *corpora, "Sum of EERs"])

    def theirs(corpus, split):
        X, y = arrays(corpus, split)
        return np.vstack(Parallel(2, prefer="threads")(delayed(sherpa())([x]) for x in X)), y

    for name, verifier, embed in (
        ("recipes.pretrained", VERIFIER, vectors),
        ("The same with plain cosines", spkrec.CosineVerifier(), vectors),
        ("sherpa-onnx", spkrec.CosineVerifier(), theirs),
        ("recipes.pretrained in float32", VERIFIER, partial(vectors, precision="float32")),
    )[:n_systems]:
        rates = [errors(verifier, embed(c, "enrol"), embed(c, "test")) for c in corpora]
        print_row(
            name, *(f"{eer:.2f}, {cir:.1f}" for eer, cir in rates), f"{np.sum(rates, 0)[0]:.2f}"
        )


def headline_accuracy():
    against_sherpa(CORPORA[:2], n_systems=3)


def speed():
    print_header("From recordings to vectors", ["Job", "spkrec", "sherpa-onnx", "Speed-up"])
    paths = [*files("background")[0][::14], *files("sentences", "test")[0][::9]]
    X = list(map(spkrec.load_audio, paths))
    short, long = middle(1)(X), [Audio(np.concatenate([x.samples for x in X[:15]]), 16000)]
    one, two = spkrec.SpeakerEmbedder(), spkrec.SpeakerEmbedder(n_jobs=2)
    model, claim = recipes.pretrained(n_jobs=2).fit(X[:3], list("abc")), middle(3)(X[3:4])

    def read():
        return [Audio(*soundfile.read(path, dtype="float32")) for path in paths]

    jobs = {
        "80 clips of 4 s, one thread": (lambda: one.transform(X), lambda: sherpa()(X)),
        "The same from files": (lambda: one.transform(paths), lambda: sherpa()(read())),
        "The same in float32": (
            lambda: spkrec.SpeakerEmbedder(precision="float32").transform(X),
            lambda: sherpa()(X),
        ),
        "The same on two threads": (lambda: two.transform(X), lambda: sherpa(2)(X)),
        "80 clips of 1 s, one thread": (lambda: one.transform(short), lambda: sherpa()(short)),
        "A minute in one piece": (lambda: one.transform(long), lambda: sherpa()(long)),
        "verify 3 s, two threads": (
            lambda: spkrec.verify(model, claim, "a"),
            lambda: sherpa(2)(claim),
        ),
    }
    with threadpool_limits(1):
        for name, pair in jobs.items():
            ours, theirs = (timed(job)[0] for job in pair)
            print_row(name, f"{ours:.3f} s", f"{theirs:.3f} s", f"{theirs / ours:.2f}x")
        checks = [timed(lambda: list(map(check, X)))[0] for check in (listen, listen_twice)]
        whole = timed(lambda: spkrec.identify(model.set_params(embed__n_jobs=1), X))[0]
    print(f"\nSilero VAD takes {(checks[1] - checks[0]) / whole:.0%} of the time of identify.")


def six_hours():
    samples = np.concatenate([audio.samples for audio in arrays("background")[0][:15]])
    with tempfile.TemporaryDirectory() as folder:
        with soundfile.SoundFile(path := f"{folder}/long.wav", "w", 16000, 1) as file:
            for _ in range(6 * 3600 * 16000 // len(samples)):
                file.write(samples)
        peak = peak_memory(lambda: EMBEDDER.transform([path]))
    print(f"\nSix hours in one file take {peak / 1e6:.0f} MB.")


def named(corpus, n_speakers, n_clips, seed):
    """The shares of strangers who get a name, and of members who get theirs."""
    (X, y), rng = vectors(corpus, "enrol"), np.random.default_rng(seed)
    chosen = rng.permutation(np.unique(y))[:n_speakers]
    rows = np.concatenate([rng.permutation(np.flatnonzero(y == s))[:n_clips] for s in chosen])
    model = clone(VERIFIER).fit(take(X, rows), y[rows])
    splits = [
        vectors(corpus, split) for split in ("test", "strangers")[: 1 + ("chapters" in corpus)]
    ]
    names = np.concatenate([spkrec.identify(model, tests, unknown="") for tests, _ in splits])
    is_member = np.isin(truth := np.concatenate([labels for _, labels in splits]), chosen)
    return np.mean(names[~is_member] != ""), np.mean((names == truth)[is_member])


def small_galleries():
    columns = [f"{corpus}: {who}" for corpus in CORPORA for who in ("strangers", "members")]
    print_header(
        "Named by identify in percent, over 50 galleries (and the worst)",
        ["People", "Clips", *columns],
    )
    for n_speakers, n_clips in ((n, clips) for n in (1, 3, 10, 25) for clips in (1, 3)):
        cells = []
        for corpus in CORPORA:
            strangers, members = 100 * np.transpose(
                [named(corpus, n_speakers, n_clips, s) for s in range(50)]
            )
            cells += (
                f"{strangers.mean():.1f} ({strangers.max():.0f})",
                f"{members.mean():.0f} ({members.min():.0f})",
            )
        print_row(n_speakers, n_clips, *cells)


def middle(seconds):
    def cut(audio):
        spare = max(len(audio.samples) - seconds * 16000, 0)
        return Audio(audio.samples[spare // 2 :][: seconds * 16000], 16000)

    return lambda X: list(map(cut, X))


def padded(audio, rng):
    tone = 0.05 * audio.samples.std() * rng.standard_normal((2, 32000), np.float32)
    return Audio(np.concatenate([np.zeros(16000, "f"), tone[0], audio.samples, tone[1]]), 16000)


def conditions():
    measures = ("EER", "CIR", "true claims accepted")
    print_header(
        "Enrolled clean, in percent",
        ["Tests", *(f"{c}: {m}" for c in CORPORA[:2] for m in measures)],
    )
    rng = np.random.default_rng(0)
    changes = {
        "As they are": list,
        "40 dB quieter, in 16 bits": lambda X: [
            (np.int16(np.rint(x.samples * 327.68)), 16000) for x in X
        ],
        "With an offset of 0.1": lambda X: [(x.samples + 0.1, 16000) for x in X],
        "Between zeros and room tone": lambda X: [padded(x, rng) for x in X],
        "The same, with room tone over the speech": lambda X: list(
            map(with_room_tone, X, range(len(X)), strict=False)
        ),
        "AMR-WB at 6.60 kbit/s": AMRWBCodec(6.60, n_jobs=2).transform,
        "Telephone": TelephoneChannel().transform,
        **{f"{seconds} s": middle(seconds) for seconds in (4, 2, 1)},
    }
    models = {corpus: clone(VERIFIER).fit(*vectors(corpus, "enrol")) for corpus in CORPORA[:2]}
    for name, change in changes.items():
        cells = []
        for corpus, model in models.items():
            X, y = change(arrays(corpus, "test")[0]), arrays(corpus, "test")[1]
            tests = EMBEDDER.transform(X)
            is_speech = [EMBEDDER.listen(spkrec.load_audio(x)).speech >= MIN_SPEECH for x in X]
            accepted = np.mean(spkrec.verify(model, tests, y) & is_speech)
            rates = 1 - model.score(tests, y), cir_scorer(model, tests, y), accepted
            cells += [
                f"{100 * rate:.{digits}f}" for rate, digits in zip(rates, (2, 1, 1), strict=True)
            ]
        print_row(name, *cells)


def speech_checks():
    print_header("Taken for speech, in percent", ["Sound", "By its spectrum", "And by Silero VAD"])
    sounds = {
        kind.__name__: [make_sound(kind, seed) for seed in range(1000, 1200)] for kind in KINDS
    }
    for name, X in (sounds | {corpus: arrays(corpus, "test")[0] for corpus in CORPORA}).items():
        shares = (
            np.mean([check(x).speech >= MIN_SPEECH for x in X])
            for check in (listen, EMBEDDER.listen)
        )
        print_row(name, *(f"{100 * share:.1f}" for share in shares))


def prior():
    """`clean` in thresholds/_priors.py is the row with the highest tail; `room` is the last."""
    print_header(
        "Cosines of different speakers",
        ["Corpus", "Mean", "Deviation", "1 in 100", "1 in 1000", "Modulation"],
    )
    for corpus, split in (
        *((c, "test") for c in CORPORA),
        ("background", None),
        ("background" + ONE_ROOM, None),
    ):
        X, y = vectors(corpus, split)
        cosines = (np.asarray(X) @ np.asarray(X).T)[y[:, None] != y]
        modulation = np.median([sound.modulation.mean() for sound in X.sounds])
        figures = cosines.mean(), cosines.std(), *np.quantile(cosines, [0.99, 0.999]), modulation
        print_row(corpus, *(f"{figure:.3f}" for figure in figures))


JOBS = [speed, six_hours, against_sherpa, small_galleries, conditions, speech_checks, prior]


def header():
    warnings.filterwarnings("ignore", ".*(far more alike|upper band is empty)")
