"""Checking settings, seeds and optional dependencies."""

from collections.abc import Sequence
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType

import numpy as np
from sklearn.utils import check_random_state

from spkrec._base.types import Seed


def check_option(name: str, value: object, options: Sequence) -> None:
    if not any(value == option for option in options):
        raise ValueError(f"{name} must be one of {list(options)}, got {value!r}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, got {value!r}.")


def check_between(
    name: str, value: object, low: float = 0, high: float = np.inf, *, inclusive: bool = False
) -> None:
    if not isinstance(value, Real) or not (
        low < float(value) < high or (inclusive and value in (low, high))
    ):
        interval = f"[{low:g}, {high:g}]" if inclusive else f"({low:g}, {high:g})"
        raise ValueError(f"{name} must be a number in {interval}, got {value!r}.")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or name the extra that brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs {module.partition('.')[0]}. Install spkrec's {extra!r} extra: "
            f'pip install ".[{extra}]" in the spkrec folder.'
        ) from error


def draw_seed(random_state: Seed) -> int:
    """One integer that seeds every part of a fit, so that no part depends on another's draws."""
    return int(check_random_state(random_state).randint(2**31 - 1))
