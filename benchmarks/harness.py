"""Timing, memory and the development data, for every benchmark."""

import json
import os
import subprocess
import tempfile
import time
import tracemalloc
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from spkrec import load_audio
from spkrec.datasets import load_manifest
from tests.sounds import in_one_room

ONE_ROOM = ", one room"
CORPORA = [name + room for room in ("", ONE_ROOM) for name in ("chapters", "sentences")]
COLUMNS = [
    "Job",
    "Time",
    "Peak memory",
    "Fastest peer",
    "Speed-up",
    "Memory of peer's",
    "Share of limit",
    "Note",
]


@cache
def files(corpus, split=None):
    if "SPKREC_DATA" not in os.environ:
        raise SystemExit(
            "Set SPKREC_DATA to the development data; docs/development.md describes it."
        )
    manifest = Path(os.environ["SPKREC_DATA"], "speech", corpus, "manifest.csv")
    return load_manifest(manifest, split=split, return_X_y=True)


@cache
def arrays(corpus, split=None, sample_rate=None):
    """The recordings of a corpus, or with ", one room" after its name, of that copy of it."""
    X, y = files(corpus.removesuffix(ONE_ROOM), split)
    audio = [load_audio(item, sample_rate=sample_rate) for item in X]
    return in_one_room(audio) if corpus.endswith(ONE_ROOM) else audio, y


def with_background(X, y, background):
    return [*X, *background[0]], np.append(y, background[1])


def timed(function, budget=2.0):
    """The best time of as many runs as fit the budget, and the result. Quick jobs warm up first."""
    times = []
    while (
        not times
        or (sum(times) < budget and len(times) < 50)
        or (len(times) == 1 and times[0] < 10)
    ):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_memory(function):
    """Bytes that NumPy and Python allocate at the peak. LIBSVM's own buffers are not seen."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def show_time(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title, columns=COLUMNS):
    print(f"\n## {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def compare(job, ours, peers=None, *, limit=None, note=None, memory=True):
    """Time a job beside its peers. A peer may also be a time in seconds that was measured."""
    with threadpool_limits(1):
        seconds, result = timed(ours)
        memory = memory and peak_memory(ours)
        cells = [job, show_time(seconds), f"{memory / 1e6:.1f} MB" if memory else "", *[""] * 5]
        peer_result = None
        if peers:
            runs = {
                name: timed(peer) if callable(peer) else (peer, None)
                for name, peer in peers.items()
            }
            name = min(runs, key=lambda name: runs[name][0])
            peer_seconds, peer_result = runs[name]
            cells[3:5] = f"{name}, {show_time(peer_seconds)}", f"{peer_seconds / seconds:.1f}x"
            if memory and callable(peers[name]) and peer_seconds < 10:
                cells[5] = f"{memory / peak_memory(peers[name]):.2f}"
        if limit:
            cells[6] = f"{timed(limit)[0] / seconds:.0%}"
    cells[7] = note(result, peer_result) if callable(note) else note or ""
    print_row(*cells)
    return result


def in_peer_environment(job, **inputs):
    """Run a job of external_peers.py under the Python named by SPKREC_PEER_PYTHON, if it can."""
    python, package = os.environ.get("SPKREC_PEER_PYTHON"), job.partition("_")[0]
    finds = f"import importlib.util as u; exit(not u.find_spec({package!r}))"
    if not python or subprocess.run([python, "-c", finds], check=False).returncode:
        return None
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "inputs.npz"), **inputs)
        script = Path(__file__).with_name("external_peers.py")
        one_thread = dict.fromkeys(
            ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"
        )
        command = [python, "-W", "ignore", script, job, folder]
        subprocess.run(command, check=True, env=os.environ | one_thread)
        return json.loads(Path(folder, "result.json").read_text())


def pack(recordings):
    return {
        "samples": np.concatenate([audio.samples for audio in recordings]),
        "ends": np.cumsum([len(audio.samples) for audio in recordings]),
    }
