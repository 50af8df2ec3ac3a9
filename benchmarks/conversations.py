"""Clustering, diarization beside senko, and live audio."""

import os
import time
import warnings
from pathlib import Path

import numpy as np
from harness import (
    CORPORA,
    ONE_ROOM,
    arrays,
    in_peer_environment,
    pack,
    peak_memory,
    print_header,
    print_row,
    timed,
)
from pretrained import vectors
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import spkrec
from spkrec import recipes
from spkrec.datasets import read_rttm
from spkrec.metrics import diarization_error_rate
from tests.sounds import in_one_room, make_talk


def clustering():
    print_header("SpeakerClustering", ["Vectors", "Voices", "Found", "Adjusted Rand index", "Cost"])
    rng, many = np.random.default_rng(0), np.arange(50_000) % 500
    made_up = np.float32(rng.normal(size=(500, 192))[many] + 0.7 * rng.normal(size=(50_000, 192)))
    cases = {corpus: vectors(corpus, "test") for corpus in CORPORA}
    for name, (X, y) in (cases | {"50,000 synthetic": (made_up, many)}).items():
        seconds, model = timed(lambda: spkrec.SpeakerClustering().fit(X))
        cost = f"{seconds:.2f} s, {peak_memory(lambda: model.fit(X)) / 1e6:.0f} MB"
        score = adjusted_rand_score(y, model.labels_)
        print_row(name, len(set(y)), model.n_speakers_, f"{score:.3f}", cost)


def talks(corpus, counts):
    for seed, count in enumerate(counts):
        clean = arrays(corpus.removesuffix(ONE_ROOM), "enrol")
        audio, turns = make_talk(*clean, count, [seed, CORPORA.index(corpus), 1], gaps=seed % 2)
        yield in_one_room([audio])[0] if corpus.endswith(ONE_ROOM) else audio, turns


def diarization():
    print_header(
        "Diarization on one thread, in percent, with a collar of 0.25 s",
        ["Recordings", "System", "Mislabelled", "DER", "Right count", "Times real time"],
    )
    meetings = sorted(Path(os.environ["SPKREC_DATA"], "meetings").glob("*.flac"))
    sets = {corpus: list(talks(corpus, [2, 2, 3, 3, 4, 4, 5, 6, 7, 8])) for corpus in CORPORA}
    sets["One voice"] = [talk for corpus in CORPORA for talk in talks(corpus, [1, 1, 1])]
    sets["Meetings"] = [(spkrec.load_audio(x), read_rttm(x.with_suffix(".rttm"))) for x in meetings]
    model = recipes.pretrained()
    spkrec.diarize(model, sets["One voice"][0][0])
    for name, pairs in sets.items():
        recordings, references = zip(*pairs, strict=True)
        with threadpool_limits(1):
            start = time.perf_counter()
            ours = {"turns": [spkrec.diarize(model, audio) for audio in recordings]}
            ours["seconds"] = time.perf_counter() - start
        theirs = in_peer_environment("senko", **pack(recordings))
        for system, result in [("spkrec", ours), ("senko", theirs)][: 2 if theirs else 1]:
            both = list(zip(references, result["turns"], strict=True))
            errors = [diarization_error_rate(*x, collar=0.25, details=True) for x in both]
            confusion, missed, extra, total = (
                sum(error[part] for error in errors)
                for part in ("confusion", "missed", "false_alarm", "total")
            )
            right = sum(len(set(a["speaker"])) == len(set(b["speaker"])) for a, b in both)
            speed = sum(audio.duration for audio in recordings) / result["seconds"]
            rates = (f"{100 * x / total:.1f}" for x in (confusion, confusion + missed + extra))
            print_row(name, system, *rates, f"{right} of {len(both)}", f"{speed:.0f}")


def an_hour():
    talk, _ = make_talk(*arrays("chapters", "enrol"), 8, 0)
    audio = np.resize(talk.samples, 3600 * 16000), 16000
    memory = peak_memory(lambda: spkrec.diarize(recipes.pretrained(n_jobs=2), audio))
    print(f"\nAn hour takes {(memory + audio[0].nbytes) / 1e6:.0f} MB, with its samples.")


def live():
    print_header(
        "Listener, with ten people enrolled from one clip each",
        ["Corpus", "Median wait", "Strangers named within a minute", "Of their decisions"],
    )
    for corpus in CORPORA[:2]:
        (X, y), (tests, truth) = arrays(corpus, "enrol"), arrays(corpus, "test")
        members = np.unique(y)[::3][:10]
        model = recipes.pretrained().fit([X[np.argmax(y == name)] for name in members], members)
        waits, strangers = [], []
        for seed, name in enumerate(members.repeat(3)):
            own = [tests[row] for row in np.flatnonzero(truth == name)][seed % 3 :] or [X[0]]
            speech, _ = make_talk(own, np.zeros(len(own)), 1, seed, gaps=False, seconds_each=4)
            heard = spkrec.Listener(model, 16000).feed(speech.samples)
            waits.append(next((x.end for x in heard if x.speaker == name), np.inf))
        for name in np.setdiff1d(y, members)[:20]:
            own = [x.samples for x, who in zip(X + tests, [*y, *truth], strict=True) if who == name]
            heard = spkrec.Listener(model, 16000).feed(np.resize(np.concatenate(own), 60 * 16000))
            strangers.append(np.mean([x.speaker is not None for x in heard]))
        named = f"{np.count_nonzero(strangers)} of {len(strangers)}"
        print_row(corpus, f"{np.median(waits):.1f} s", named, f"{np.mean(strangers):.1%}")


JOBS = [clustering, diarization, an_hour, live]


def header():
    warnings.filterwarnings("ignore", ".*(far more alike|upper band is empty)")
