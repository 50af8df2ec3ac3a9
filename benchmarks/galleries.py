"""Large galleries, beside the least that NumPy must do for the same job."""

import itertools
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from harness import peak_memory, print_header, print_row, show_time, timed
from threadpoolctl import threadpool_limits

import spkrec


def voices(rng, count):
    """Their spread falls with the dimension, as that of real embeddings does."""
    return rng.standard_normal((count, 192), np.float32) * np.arange(1, 193, dtype="f") ** -0.25


def utterances(rng, speakers, count):
    return speakers.repeat(count, axis=0) + voices(rng, count * len(speakers)) / 2


def measure(n_speakers, folder):
    rng = np.random.default_rng(0)
    speakers = voices(rng, n_speakers)
    X, names = utterances(rng, speakers, 3), np.strings.add("p", np.arange(n_speakers).astype("U7"))
    tests, strangers = utterances(rng, speakers[:200], 1), utterances(rng, voices(rng, 2000), 1)
    y, models = names.repeat(3), speakers / np.linalg.norm(speakers, axis=1, keepdims=True)
    size, new = X.nbytes + models.nbytes, map(str, itertools.count())
    del speakers

    def row(job, ours, peer):
        ours()  # whoever touches gigabytes of memory first pays seconds for it in a virtual machine
        (seconds, result), least = timed(ours), timed(peer)[0]
        print_row(
            f"{n_speakers:,}", job, show_time(seconds), show_time(least), f"{seconds / least:.2f}"
        )
        return result

    tracemalloc.start()
    model = spkrec.CosineVerifier().fit(X, y)
    members = np.mean(spkrec.identify(model, tests) == names[:200])
    named = np.mean(spkrec.identify(model, strangers, unknown="") != "")
    spkrec.save(spkrec.enroll(model, tests[:1], "first"), folder / "model")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    one = tests[:1]
    row(
        "identify one vector",
        lambda: spkrec.identify(model, one),
        lambda: (models @ one[0]).argmax(),
    )
    row("identify 200", lambda: spkrec.identify(model, tests), lambda: (tests @ models.T).argmax(1))
    row(
        "enroll, then identify",
        lambda: spkrec.identify(
            spkrec.enroll(model, utterances(rng, voices(rng, 1), 3), next(new)), one
        ),
        lambda: (models @ one[0]).argmax(),
    )
    row(
        "save",
        lambda: spkrec.save(model, folder / "model"),
        lambda: np.savez(folder / "a", X, models, y),
    )
    row(
        "load",
        lambda: spkrec.load(folder / "model") and 0,
        lambda: dict(np.load(folder / "a.npz")) and 0,
    )
    peak = max(peak, peak_memory(lambda: spkrec.load(folder / "model")))
    print_row(
        f"{n_speakers:,}",
        "Peak memory",
        f"{peak / 1e6:.0f} MB",
        f"{size / 1e6:.0f} MB",
        f"{peak / size:.2f}",
    )
    print_row(
        f"{n_speakers:,}", "Members and strangers named", f"{members:.1%}, {named:.1%}", "", ""
    )


def large_galleries():
    print_header("Large galleries", ["Speakers", "Job", "spkrec", "NumPy", "Ratio"])
    for n_speakers in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
            measure(n_speakers, Path(folder))


JOBS = [large_galleries]


def header():
    """Each job has a table of its own."""
