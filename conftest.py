"""Settings for every test, the docstring examples included."""

import os

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each core has a worker of its own
os.environ.setdefault("SCIPY_ARRAY_API", "1")  # or scikit-learn skips one of its checks


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """A test that needs the AMR-WB libraries skips with their install line."""
    try:
        return (yield)
    except Exception as error:
        from spkrec.audio._amrwb import INSTALL_HINT

        if INSTALL_HINT in str(error):
            pytest.skip(INSTALL_HINT)
        raise


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")
