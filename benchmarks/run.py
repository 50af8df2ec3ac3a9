"""Print the headline tables, in under a quarter of an hour; or all tables, or the named ones."""

import argparse
import platform
import sys
from importlib import import_module
from pathlib import Path

import sklearn
from threadpoolctl import threadpool_info

SECTIONS = [
    "targets",
    "sweep",
    "searches",
    "scale",
    "galleries",
    "pretrained",
    "conversations",
    "accuracy",
    "decisions",
]
HEADLINE = [
    "pretrained.speed",
    "pretrained.headline_accuracy",
    "targets.extractors",
    "targets.gmms",
    "targets.lists",
    "galleries",
]

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1]))  # for the sounds that the tests make
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {SECTIONS}, or section.job")
    parser.add_argument("--all", action="store_true", help="every section, which takes hours")
    options = parser.parse_args()
    names = SECTIONS if options.all else options.names or HEADLINE
    blas = {
        f"{pool['internal_api']} {pool.get('architecture')}"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    print(
        f"Python {platform.python_version()}, scikit-learn {sklearn.__version__}, {', '.join(blas)}"
    )
    for name in names:
        section, _, job = name.partition(".")
        module = import_module(section)
        module.header()
        for run in [getattr(module, job)] if job else module.JOBS:
            run()
