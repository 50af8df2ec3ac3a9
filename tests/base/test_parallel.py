import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from spkrec._base.parallel import batches, parallel_map


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_tasks_get_one_blas_thread_and_the_caller_gets_its_own_back():
    with threadpool_limits(2):
        before = blas_threads()
        assert list(parallel_map(blas_threads, range(20), 2)) == [{1}] * 20
        assert blas_threads() == before


def test_progress_only_when_verbose(capsys):
    assert list(parallel_map(abs, [-1, -2], None)) == [1, 2]
    assert capsys.readouterr().err == ""
    list(parallel_map(abs, [-1, -2], 2, verbose=1, label="Work"))
    assert "2/2" in capsys.readouterr().err


@given(st.lists(st.integers(1, 20)), st.integers(1, 30))
def test_batches_keep_order_and_limit(sizes, limit):
    runs = batches(sizes, sizes, limit)
    assert [size for run in runs for size in run] == sizes
    assert all(sum(run) <= limit or len(run) == 1 for run in runs)


def test_an_error_leaves_no_task_running():
    started, finished = [], []

    def task(number):
        started.append(number)
        time.sleep(0.05 * bool(number))
        finished.append(number)
        return 1 / number

    with pytest.raises(ZeroDivisionError):
        list(parallel_map(task, range(50), 2))
    assert len(started) == len(finished) < 50
