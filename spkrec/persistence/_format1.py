"""Format 1, of release 0.1.0, to format 2. It works on plain data, and is never changed."""

import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from spkrec.persistence._node import Node

State = dict[str, Any]

TYPES: dict[str, Callable] = {
    "Audio": lambda x: Node("spkrec.Audio", {"samples": x[0], "sample_rate": x[1]}),
    "Mixture": lambda x: _record("Mixture", weights=x[0], means=x[1], covariances=x[2]),
}
_WRAPPERS = ("spkrec.Augmented", "spkrec.CalibratedVerifier")
_SCALERS = ("MinMaxScaler", "Normalizer", "RobustScaler", "StandardScaler", "FrozenEstimator")
_INPUT = ("vector_input_", "n_features_in_", "feature_names_in_")
_BLOCK_SPEAKERS = 4096


def _record(name: str, **fields: object) -> Node:
    return Node(f"spkrec.{name}", fields)


def _objects(items: list) -> np.ndarray:
    return np.fromiter(items, dtype=object, count=len(items))


def _composed(labels: np.ndarray) -> np.ndarray:
    """Names in NFC. Two spellings of one name were two people, and stay so."""
    if labels.dtype.kind != "U":
        return labels
    names: dict[str, None] = {}
    for label in labels.tolist():
        name = unicodedata.normalize("NFC", label)
        names[f"{name} (2)" if name in names else name] = None
    return np.array(list(names), dtype=str)


def _speech(items: list, labels: np.ndarray, origin: list[int], are_vectors: bool) -> Node:
    X = np.array([item.mean(axis=0) for item in items]) if are_vectors else _objects(items)
    modulation = np.full((len(items), 4), np.nan, np.float16)
    return _record(
        "Speech", X=X, labels=labels, origin=np.array(origin, float), modulation=modulation
    )


def _table(models: list[State]) -> State:
    columns = {key: [model[key] for model in models] for key in models[0]}
    table = {k: _objects(x) if k.startswith("support") else np.array(x) for k, x in columns.items()}
    if "cohort_moments" in table:
        table["cohort_mean"], table["cohort_deviation"] = table.pop("cohort_moments").T.copy()
    return table


def _scorer(node: Node) -> tuple[Node, Callable[[list], State]]:
    """The scorer, and what it makes of test utterances."""
    settings, state = node.parameters, node.state

    def unit(x: np.ndarray) -> np.ndarray:
        norms = np.linalg.norm(x, axis=1, keepdims=True)
        return x / np.where(norms > 0, norms, 1)

    def means(items: list) -> np.ndarray:
        return np.array([np.asarray(item).mean(axis=0, dtype=np.float64) for item in items])

    def plda_tests(items: list) -> State:
        x = (means(items) - state["mean_"]) @ state["whitening_"].T
        x = unit(x) * np.sqrt(x.shape[1]) if settings["length_norm"] else x
        return {"x": x @ state["rotation_"]}

    if node.name == "spkrec.CosineVerifier":
        return _record("CosineScorer"), lambda items: {"direction": unit(means(items))}
    if node.name == "spkrec.PLDAVerifier":
        names = "mean whitening between_covariance within_covariance variance_ratios rotation"
        learned = {name: state[f"{name}_"] for name in names.split()}
        return _record(
            "PLDAScorer", length_norm=bool(settings["length_norm"]), **learned
        ), plda_tests
    if node.name == "spkrec.GMMUBMVerifier":
        scorer = _record(
            "GMMUBMScorer",
            ubm=state["ubm_"],
            relevance=settings["relevance"],
            n_top=settings["n_top"],
        )
    else:
        shape = {"degree": settings["degree"], "coef0": settings["coef0"]}
        rows = state["impostor_rows_"]
        scorer = _record(
            "SVMScorer",
            kernel=Node(
                "spkrec.Kernel", {"name": settings["kernel"], "gamma": state["gamma_"], **shape}
            ),
            C=settings["C"],
            solver=state["solver_"],
            landmarks=state["landmarks_"],
            pool=state["impostor_frames_"],
            pool_names=np.array([unicodedata.normalize("NFC", str(name)) for name in rows]),
            pool_starts=np.array([0, *(end for _, end in rows.values())]),
        )
    return scorer, lambda items: {"frames": _objects(items)}


def _normalized_scorer(node: Node) -> Node:
    (scorer, make_tests), settings = _scorer(node), node.parameters
    utterances, models = node.state["cohort_utterances_"], node.state["cohort_models_"]
    if not utterances and not models:
        return scorer
    return _record(
        "Normalized",
        scorer=scorer,
        cohort_tests=make_tests(utterances) if utterances else None,
        cohort_models=_table(models) if models else None,
        n_highest=settings["cohort_size"] if settings["normalization"] == "as" else None,
    )


def _gallery(state: State) -> Node:
    names, recordings = _composed(state["speakers_"]), list(state["enrolment_"].values())
    blocks = []
    for own in np.array_split(names.argsort(), 1 + len(names) // _BLOCK_SPEAKERS):
        rows = [(i, k, x) for i in own for k, copies in enumerate(recordings[i]) for x in copies]
        owners, origin, items = map(list, zip(*rows, strict=True))
        speech = _speech(items, names[owners], origin, state["vector_input_"])
        models = _table([state["models_"][i] for i in own])
        blocks.append(_record("Block", speakers=names[own], models=models, speech=speech))
    return _record("Gallery", blocks=tuple(blocks))


def _roles(state: State) -> State:
    labels = ("classes_", "impostor_labels_", "background_")
    return {name: np.sort(_composed(state[name])) for name in labels} | {
        "boundary_": state["fallback_threshold_"],
        "evidence_": _record("Evidence", trials=None, n_changes=0),
    }


def _refits(state: State) -> State:
    """What an enclosing Pipeline needs of the old state. It is dropped at the end."""
    heavy = ("enrolment_", "models_", "held_out_", "estimators_", "cohort_models_")
    return {key: item for key, item in state.items() if key not in heavy}


def _verifier(node: Node) -> Node:
    old = node.state
    template = old["template_"]
    if "solver_" in old:  # "auto" now picks another, whose scores would not match the saved models'
        template.parameters["solver"] = old["solver_"]
    shared = _roles(old) | {key: old[key] for key in _INPUT if key in old} | {"template_": template}
    folds, start = [], 0
    for fold in old["held_out_"]:
        items, n_voices = fold["utterances"], len(fold["voices"])
        rows, label = np.arange(len(items)), shared["impostor_labels_"][:1]
        state = shared | {
            "scorer_": _normalized_scorer(fold["verifier"]),
            "gallery_": _record("Gallery", blocks=()),
            "impostors_": _record("Impostors", kept=()),
        }
        folds.append(
            _record(
                "Fold",
                model=Node(node.name, template.parameters, state),
                background=_speech(
                    items, label.repeat(len(rows)), list(rows), old["vector_input_"]
                ),
                voices=rows * n_voices // len(rows),  # it was not kept who speaks in which
                rows=start + rows,
            )
        )
        start += len(rows)
    # The parameters may have been set anew since the fit; the template has those of the fit.
    state = shared | {
        "scorer_": _normalized_scorer(Node(node.name, template.parameters, old)),
        "gallery_": _gallery(old),
        "impostors_": _record("Impostors", kept=tuple(folds)),
    }
    return Node(node.name, node.parameters, state | {"refits": _refits(old)})


def _non_targets(kind: State | None, n_speakers: int) -> Node:
    """Format 1 has one flat list of scores. A run of them stands for one stranger's tries."""
    scores, n_pairs = (kind["scores"], kind["n_pairs"]) if kind else (np.empty(0), 0)
    rows = np.append(scores, np.full(-len(scores) % n_speakers, np.nan)).reshape(-1, n_speakers)
    numbers = np.arange(len(rows)) * max(-(-n_pairs // n_speakers), 5) // max(len(rows), 1)
    return _record(
        "NonTargets",
        scores=rows,
        voices=np.array([f"held-out speaker {number}" for number in numbers], dtype=str),
        models=np.full(n_speakers, "an enrolled speaker"),
        best=np.nanmax(rows, axis=1),
        rivals=np.full(len(rows), "an enrolled speaker"),
    )


def _trials(old: State, slope: float = 1, offset: float = 0) -> Node:
    kinds = {
        name: kind | {"scores": slope * kind["scores"] + offset}
        for name, kind in old["refit_trials_"].items()
    }
    n_speakers, has_background = len(old["speakers_"]), len(old["impostor_labels_"]) > 0
    held_out = _non_targets(kinds.get("enrolled"), n_speakers)
    # Strangers score higher against those who were enrolled after the fit.
    is_grown = "fitted_speakers_" in old and len(old["fitted_speakers_"]) < n_speakers
    late = (
        _non_targets(kinds["newcomers"], n_speakers) if is_grown and "newcomers" in kinds else None
    )
    targets = kinds.get("own", {}).get("scores", ())
    return _record(
        "Trials",
        n_speakers=n_speakers,
        enrolled=late or held_out,
        held_out=held_out,
        background=_non_targets(kinds.get("held_out") if has_background else None, n_speakers),
        targets=np.full(2, np.mean(targets) if len(targets) else np.nan),
        mismatch=np.nan,
        modulation=np.nan,
    )


def _unfitted(value: Any) -> Any:
    if isinstance(value, Node) and value.name != "sklearn.FrozenEstimator":
        return Node(value.name, {key: _unfitted(x) for key, x in value.parameters.items()})
    return type(value)(map(_unfitted, value)) if type(value) in (list, tuple) else value


def _tuned(model: Node, old: State, settings: State, trials: Node) -> Node:
    decision = {name: settings[name] for name in ("false_accept_rate", "threshold")}
    state = _roles(old) | {"estimator_": model, "kept_": trials}
    return Node(
        "spkrec.TunedThresholdVerifierCV", {"estimator": _unfitted(model), **decision}, state
    )


def _steps(steps: list) -> Iterator[Node]:
    for _, step in steps:
        if isinstance(step, Node) and step.name == "sklearn.Pipeline":
            yield from _steps(step.parameters["steps"])
        elif isinstance(step, Node):
            yield step


def _open(model: Node) -> tuple[list[Node], Node, float, float]:
    """The steps before the classifier, the classifier, and the slope and offset after it."""
    if model.name == "sklearn.Pipeline":
        *before, (_, last) = model.parameters["steps"]
        steps, *rest = _open(last) if isinstance(last, Node) else ([], model, 1, 0)
        return [*_steps(before), *steps], *rest  # type: ignore[return-value]
    if model.name in _WRAPPERS and model.state:
        steps, leaf, slope, offset = _open(model.state["estimator_"])
        a, b = model.state.get("slope_", 1), model.state.get("offset_", 0)
        return steps, leaf, a * slope, a * offset + b
    return [], model, 1, 0


def _has_learned(step: Node, verifier: Node) -> bool:
    package, _, name = step.name.partition(".")
    settings = step.parameters
    if package == "sklearn":
        return name not in _SCALERS
    if name in ("NAP", "IVectorEmbedder", "SupervectorEmbedder"):
        has_ubm = name == "SupervectorEmbedder" and settings["ubm"] is not None
        return settings["background"] is None and not has_ubm
    if name == "Framewise" and verifier.name in ("spkrec.CosineVerifier", "spkrec.PLDAVerifier"):
        inner = settings["transformer"].name.partition(".")[2]
        return step.state["vector_input_"] or inner.startswith(("Linear", "Select"))
    return step.state.get("vector_input_", False)


def _n_learning_steps(model: Node) -> int:
    """From the first step that has learned the voices to the classifier."""
    steps, leaf, _, _ = _open(model)
    return max((len(steps) - i for i, x in enumerate(steps) if _has_learned(x, leaf)), default=0)


def _fusion(node: Node) -> Node:
    old, members = node.state, node.state["estimators_"]
    inner = [_open(member)[1].state for member in members]
    is_tuned = ("kept_" in x or "kept_" in x.get("members_", [node])[0].state for x in inner)
    if any(map(_n_learning_steps, members)) or any(is_tuned):
        # Each member gets the trials of the fused scores, whose weighted mean is then the same.
        members = [_tuned(member, old, node.parameters, _trials(old)) for member in members]
    state = _roles(old) | {"members_": members, "weights_": old["weights_"], "refits": _refits(old)}
    return Node(node.name, node.parameters, state)


def _pipeline(node: Node) -> Node:
    """The verifier of 0.1.0 refitted such steps itself. That is now the wrapper's job."""
    steps, leaf, slope, offset = _open(node)
    old = leaf.state.get("refits")
    if old and len(old["classes_"]) > len(old["speakers_"]):
        for step in steps:
            step.state |= {"two_class_": True} if "two_class_" in step.state else {}
    if old and old["refit_trials_"] and 0 < _n_learning_steps(node) == old["n_refitted_steps_"]:
        return _tuned(node, old, leaf.parameters, _trials(old, slope, offset))
    return node


def _estimator(node: Node) -> Node:
    state, output = node.state, node.state.pop("_sklearn_output_config", None)
    if node.parameters is None:  # all attributes of scikit-learn's steps and splitters
        settings = {key: x for key, x in state.items() if not key.endswith("_")}
        node = Node(node.name, settings, {k: x for k, x in state.items() if k.endswith("_")})
        node.state = {key: x for key, x in node.state.items() if not key.startswith("_")}
    elif "models_" in state:
        node = _verifier(node)
    elif "estimators_" in state:
        node = _fusion(node)
    elif node.name == "sklearn.Pipeline":
        node = _pipeline(node)
    elif node.name in _WRAPPERS and state and "kept_" in state["estimator_"].state:
        if node.parameters["estimator"].name != "sklearn.FrozenEstimator":
            node.parameters["estimator"] = _unfitted(state["estimator_"])
    elif node.name == "spkrec.GMMSpeakerID" and state:
        order = (names := _composed(state["classes_"])).argsort()
        state |= {key: x[order] for key, x in state.items() if key not in _INPUT}
        state["classes_"] = names[order]
    elif node.name == "spkrec.NAP" and state:
        state["vector_input_"] = True
    elif node.name == "spkrec.ONNXEmbedder" and state.pop("n_components_", None):
        state["probe_"] = None  # it was not kept which network it was
    elif "sample_rate_" in state:
        state["two_class_"] = False
    if output:
        node.state["output"] = output["transform"]
    return node


def _walk(value: Any, change: Callable[[Node], Node], done: dict[int, tuple[Node, Node]]) -> Any:
    """Change each node, from the inside out."""
    if isinstance(value, Node):
        if id(value) not in done:
            parts = (_walk(part, change, done) for part in (value.parameters, value.state))
            done[id(value)] = value, change(Node(value.name, *parts))
        return done[id(value)][1]
    if type(value) is dict:
        return {key: _walk(item, change, done) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_walk(item, change, done) for item in value)
    return value


def _without_refits(value: Any) -> Any:
    def forget(node: Node) -> Node:
        node.state.pop("refits", None)
        return node

    return _walk(value, forget, {})


def to_format_2(model: object) -> object:
    return _without_refits(_walk(model, _estimator, {}))
