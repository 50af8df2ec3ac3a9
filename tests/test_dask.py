"""Every parallel job on a Dask cluster of local worker processes."""

import os
import signal
import threading
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from sklearn.model_selection import GridSearchCV

from spkrec import GMMSpeakerID, MFCCExtractor, SVMVerifier, recipes, train_ubm
from spkrec.channel import AddNoise


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def search(X, y):
    grid = GridSearchCV(recipes.mfcc_gmm(), {"gmm__n_components": [1, 2, 4]}, cv=3, refit=False)
    return grid.fit(X, y).cv_results_["mean_test_score"]


JOBS = {
    "extraction": lambda X, y, frames: MFCCExtractor().transform(X),
    "channel": lambda X, y, frames: [audio.samples for audio in AddNoise().transform(X)],
    "gmms": lambda X, y, frames: GMMSpeakerID(2).fit(frames, y).means_,
    "svms": lambda X, y, frames: (
        SVMVerifier(n_landmarks=64, threshold=0)
        .fit(frames * 16, np.tile(y, 16))
        .score_samples(frames)
    ),
    "ubm": lambda X, y, frames: train_ubm(frames * 16, 4, max_iter=2).means,
    "search": lambda X, y, frames: search(X, y),
}


@pytest.mark.parametrize("job", JOBS)
def test_workers_give_the_local_result(client, job, voices, frames):
    expected, before = JOBS[job](voices.data, voices.target, frames), tasks_done(client)
    with parallel_config(backend="dask"):
        np.testing.assert_allclose(
            JOBS[job](voices.data, voices.target, frames), expected, atol=1e-6
        )
    assert tasks_done(client) > before


def test_a_job_outlives_a_killed_worker(client, voices):
    X = np.tile(voices.data, 30)
    address, process = next(iter(client.run(os.getpid).items()))
    before, killed_during_job, finished = tasks_done(client), [], threading.Event()

    def kill_once_work_has_begun():
        while tasks_done(client) < before + 2 and not finished.is_set():
            time.sleep(0.005)
        killed_during_job.append(not finished.is_set())
        os.kill(process, signal.SIGKILL)

    killer = threading.Thread(target=kill_once_work_has_begun)
    killer.start()
    try:
        with parallel_config(backend="dask"):
            result = MFCCExtractor(sample_rate=16000).transform(X)
    finally:
        finished.set()
        killer.join()
    assert killed_during_job == [True]
    assert address not in client.scheduler_info()["workers"]
    np.testing.assert_array_equal(result, MFCCExtractor().transform(X))
