"""The classes that a file may name, and the state that each declares.

A spkrec estimator declares its fitted attributes by annotating them, and a record by its fields.
"""

import dataclasses
import inspect
import numbers
import typing
from collections.abc import Callable
from functools import cache
from importlib import import_module

import numpy as np

from spkrec import channel, embedding, features, metrics, models, reduction
from spkrec._base.items import Audio, Degraded
from spkrec._numerics.gmm import Mixture
from spkrec._numerics.kernel_grid import Grid
from spkrec._numerics.kernels import Kernel
from spkrec.gallery._gallery import Block, Gallery
from spkrec.gallery._speech import Speech
from spkrec.models._cosine import CosineScorer
from spkrec.models._gallery_verifier import Impostors
from spkrec.models._gmm_ubm import GMMUBMScorer
from spkrec.models._plda import PLDAScorer
from spkrec.models._scorer import Normalized
from spkrec.models._svm_scorer import SVMScorer
from spkrec.models._verifier import Evidence
from spkrec.thresholds._folds import Fold
from spkrec.thresholds._trials import NonTargets, Trials

_RECORDS = [
    *(Audio, Degraded, Grid, Kernel, Mixture),
    *(Block, Gallery, Speech),
    *(CosineScorer, GMMUBMScorer, Normalized, PLDAScorer, SVMScorer),
    *(Evidence, Fold, Impostors, NonTargets, Trials),
]
_VARIANCES = "components_ explained_variance_ explained_variance_ratio_ singular_values_"
# Each class's module and public state. "?" marks what only some settings give.
_SKLEARN = {
    "FactorAnalysis": ("decomposition", "components_ mean_ noise_variance_ loglike_ n_iter_"),
    "FastICA": ("decomposition", "components_ mixing_ n_iter_ ?mean_ ?whitening_"),
    "PCA": ("decomposition", f"{_VARIANCES} mean_ n_components_ n_samples_ noise_variance_"),
    "TruncatedSVD": ("decomposition", _VARIANCES),
    "LinearDiscriminantAnalysis": (
        "discriminant_analysis",
        "classes_ coef_ intercept_ means_ priors_ ?covariance_ ?explained_variance_ratio_ "
        "?scalings_ ?xbar_",
    ),
    "SelectKBest": ("feature_selection", "scores_ pvalues_"),
    "SelectPercentile": ("feature_selection", "scores_ pvalues_"),
    "VarianceThreshold": ("feature_selection", "variances_"),
    "MinMaxScaler": (
        "preprocessing",
        "data_max_ data_min_ data_range_ min_ n_samples_seen_ scale_",
    ),
    "Normalizer": ("preprocessing", ""),
    "RobustScaler": ("preprocessing", "center_ scale_"),
    "StandardScaler": ("preprocessing", "mean_ n_samples_seen_ scale_ var_"),
    "FrozenEstimator": ("frozen", ""),
    "Pipeline": ("pipeline", ""),
    **dict.fromkeys(["f_classif", "mutual_info_classif"], ("feature_selection", "")),
    **dict.fromkeys(
        [
            *("GridSearchCV", "KFold", "GroupKFold", "StratifiedKFold", "StratifiedGroupKFold"),
            *("LeaveOneGroupOut", "ShuffleSplit", "GroupShuffleSplit", "StratifiedShuffleSplit"),
        ],
        ("model_selection", ""),
    ),
}


@cache
def known(name: str) -> Callable | None:
    """The class or function of this name, or None if a file may not refer to it."""
    package, _, short = name.partition(".")
    if package == "sklearn" and short in _SKLEARN:
        return getattr(import_module(f"sklearn.{_SKLEARN[short][0]}"), short)
    ours: dict[str, Callable] = {kind.__name__: kind for kind in _RECORDS}
    for part in (channel, embedding, features, metrics, models, reduction):
        public = {name: getattr(part, name) for name in part.__all__}
        ours |= {k: x for k, x in public.items() if hasattr(x, "fit") or k.endswith("_scorer")}
    return ours.get(short) if package == "spkrec" else None


def name_of(thing: object) -> str | None:
    package = str(getattr(thing, "__module__", "")).partition(".")[0]
    name = f"{package}.{getattr(thing, '__name__', '')}"
    return name if known(name) is thing else None


@cache
def parameters_of(kind: type) -> dict[str, object]:
    """The constructor's arguments, with their types if it is a record."""
    names = [name for name in inspect.signature(kind).parameters if name != "memory"]
    is_record = dataclasses.is_dataclass(kind) or issubclass(kind, tuple)
    hints = typing.get_type_hints(kind) if is_record else {}
    return {name: hints.get(name, object) for name in names}


@cache
def state_of(kind: type) -> tuple[dict[str, object], frozenset[str]]:
    """The fitted attributes with their types, and those of them that may be missing."""
    if kind in _RECORDS:
        return {}, frozenset()
    optional = {"n_features_in_": int, "feature_names_in_": np.ndarray}
    if kind.__module__.startswith("sklearn"):
        names = _SKLEARN[kind.__name__][1].split()
        optional |= {name[1:]: object for name in names if name[0] == "?"}
        required: dict[str, object] = {name: object for name in names if name[0] != "?"}
    else:
        ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("spkrec")]
        hints = (x for base in ours for x in inspect.get_annotations(base).items())
        required = {name: hint for name, hint in hints if name.endswith("_")}
    return optional | required, frozenset(optional.keys() - required.keys())


def conforms(value: object, hint: object) -> bool:
    if isinstance(hint, typing.TypeAliasType):
        return conforms(value, hint.__value__)
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is typing.Union:
        return any(conforms(value, option) for option in arguments)
    wider = {float: numbers.Real, int: numbers.Integral, bool: bool | np.bool_}
    if not isinstance(value, wider.get(origin, origin)):  # type: ignore[arg-type,call-overload]
        return False
    if isinstance(value, dict) and arguments:
        return all(conforms(item, arguments[1]) for item in value.values())
    if isinstance(value, list | tuple) and arguments:
        return all(conforms(item, arguments[0]) for item in value)
    return True
