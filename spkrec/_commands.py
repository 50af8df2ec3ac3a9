"""What each command of the command line does."""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

import spkrec
from spkrec import datasets, metrics, recipes
from spkrec._base.labels import group_by_label
from spkrec._base.parallel import parallel_map, progress
from spkrec._base.parameters import import_extra
from spkrec._base.types import FilePath, Label, Model
from spkrec.datasets._rttm import format_rttm
from spkrec.features._screening import holds_speech
from spkrec.persistence._file import destination
from spkrec.tasks._judge import fitted_classifier


def _text(value: object) -> str:
    """On one line, and with nothing that a terminal would obey."""
    if value is None or isinstance(value, bool):
        return {None: "-", True: "yes", False: "no"}[value]
    text = f"{value:.3f}" if isinstance(value, float) else str(value)
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


class Console:
    """Results go to stdout; errors, warnings and progress to stderr."""

    def __init__(self, as_json: bool) -> None:
        self.as_json, self.has_failed, self.verbose = as_json, False, int(sys.stderr.isatty())
        self._said: set[str] = set()

    def say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            print(f"spkrec: {_text(' '.join(message.split()))}", file=sys.stderr)

    def report(self, error: Exception) -> None:
        self.has_failed = True
        self.say(re.sub(r"^X\[\d+\] \((.*?)\): ", r"\1: ", str(error) or type(error).__name__))

    def attempt[T](self, function: Callable[[FilePath], T], file: FilePath) -> T | None:
        """None, and a report, if the file is bad. A missing network is no fault of one file."""
        try:
            return function(file)
        except (ValueError, OSError, ImportError) as error:
            if not str(error).startswith("X["):
                raise
            self.report(error)
            return None

    def each[T](self, function: Callable[[FilePath], T], files: Sequence[str]) -> dict[str, T]:
        found = parallel_map(lambda file: self.attempt(function, file), files, -1, self.verbose)
        return {file: x for file, x in zip(files, found, strict=True) if x is not None}

    def show(self, columns: Mapping[str, ArrayLike], *, is_one: bool = False) -> None:
        lists = ([None if x != x else x for x in np.ravel(c).tolist()] for c in columns.values())
        rows = list(zip(*lists, strict=True))
        if self.as_json:
            records = [dict(zip(columns, row, strict=True)) for row in rows]
            print(json.dumps(records[0] if is_one else records))
            return
        cells = [list(map(_text, row)) for row in (columns, *rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            print("  ".join(map(str.ljust, row, widths, strict=False)).rstrip())


def _open(gallery: FilePath) -> Model:
    if not Path(gallery).is_file():
        raise FileNotFoundError(f"There is no gallery {gallery}. Make one with 'spkrec enroll'.")
    fitted_classifier(model := spkrec.load(gallery))
    return model


@contextmanager
def _alone_with(gallery: str) -> Iterator[None]:
    """Two commands that change one gallery take turns, so that neither undoes the other."""
    path = destination(gallery)
    filelock = import_extra("filelock", "onnx", "Changing a gallery")
    with filelock.FileLock(path.with_name(f".{path.name}.lock")):
        yield


def _speakers(model: Model) -> np.ndarray:
    return fitted_classifier(model).speakers_


def _label(model: Model, name: str) -> Label:
    """A gallery that was made in Python may have numbers for names."""
    is_numbered = hasattr(model, "classes_") and _speakers(model).dtype.kind in "iu"
    return int(name) if is_numbered and name.isdecimal() else name


def _enroll(options: Namespace, console: Console) -> None:
    if bool(options.folder) == bool(options.name) or bool(options.name) != bool(options.file):
        raise ValueError("enroll takes GALLERY NAME FILE..., or GALLERY --folder DIR.")
    if options.name and Path(options.name).is_file():
        raise ValueError(f"{options.name} is a file. Give the person's name before the files.")
    people = {options.name: options.file}
    if options.folder:
        people = group_by_label(*datasets.load_folder(options.folder, return_X_y=True))
    added: dict[Label, int] = {}

    def add(name: Label, *files: FilePath) -> None:
        spkrec.enroll(model, files, name)
        added[name] = added.get(name, 0) + len(files)

    with _alone_with(options.gallery), progress("People", len(people), console.verbose) as advance:
        is_new = not Path(options.gallery).exists()
        model = recipes.pretrained(n_jobs=-1) if is_new else _open(options.gallery)
        for name, files in people.items():
            try:
                add(label := _label(model, name), *files)
            except ValueError, OSError, ImportError:
                for file in files:
                    console.attempt(lambda file: add(label, file), file)
            advance()
        if added:
            spkrec.save(model, options.gallery)
    console.show({"speaker": list(added), "recordings": list(added.values())})


def _remove(options: Namespace, console: Console) -> None:
    with _alone_with(options.gallery):
        model = _open(options.gallery)
        spkrec.save(spkrec.remove_speaker(model, _label(model, options.name)), options.gallery)
    console.show({"removed": options.name}, is_one=True)


def _list(options: Namespace, console: Console) -> None:
    console.show({"speaker": _speakers(_open(options.gallery))})


def _warn_unless_speech(model: Model, file: str, console: Console) -> None:
    if not holds_speech(model, [file])[0]:
        console.say(f"warning: {file} holds too little speech to decide on.")


def _identify(options: Namespace, console: Console) -> None:
    if len(_speakers(model := _open(options.gallery))) == 0:
        raise ValueError(
            f"Nobody is enrolled in {options.gallery}. Add people with 'spkrec enroll'."
        )
    found = console.each(lambda file: spkrec.identify(model, [file]), options.file)
    for file in (file for file, names in found.items() if names.item() is None):
        _warn_unless_speech(model, file, console)
    console.show({"file": list(found), "speaker": [names.item() for names in found.values()]})


def _verify(options: Namespace, console: Console) -> bool:
    model = _open(options.gallery)
    accepted = spkrec.verify(model, [options.file], _label(model, options.name)).item()
    if not accepted:
        _warn_unless_speech(model, options.file, console)
    console.show({"file": options.file, "speaker": options.name, "accepted": accepted}, is_one=True)
    return accepted


def _compare(options: Namespace, console: Console) -> bool:
    found = spkrec.compare(recipes.pretrained(), options.a, options.b)
    if np.isnan(found.score):
        console.say("warning: one of the two holds too little speech to compare.")
    console.show(found, is_one=True)
    return found.same


def _diarize(options: Namespace, console: Console) -> None:
    if options.rttm and options.json:
        raise ValueError("Choose --rttm or --json, not both.")
    model = _open(options.gallery) if options.gallery else recipes.pretrained()
    settings = {"embed__n_jobs": -1, "embed__verbose": console.verbose}
    model.set_params(**{key: x for key, x in settings.items() if key in model.get_params()})
    turns = spkrec.diarize(model, options.file, n_speakers=options.speakers)
    if options.rttm:
        print(format_rttm(turns, Path(options.file).stem), end="")
    else:
        console.show(turns)


def _cluster(options: Namespace, console: Console) -> None:
    embedder = spkrec.SpeakerEmbedder()  # as for enrolment, so that noise is no voice
    found = console.each(
        lambda file: embedder.transform_enrolment([file], [str(file)]), options.file
    )
    clustering = spkrec.SpeakerClustering(options.speakers)
    voices = clustering.fit_predict(np.vstack(list(found.values()))) + 1 if found else []
    console.show({"file": list(found), "voice": voices})


def _evaluate(options: Namespace, console: Console) -> None:
    if (key := datasets.read_trials(options.key)).target is None:
        raise ValueError(f"{options.key} has no labels. Write its lines as 'a b target'.")
    trials = key.target, datasets.read_scores(options.scores, key)
    figures = {
        "trials": len(key.target),
        "eer_percent": 100 * metrics.equal_error_rate(*trials),
        "min_dcf": metrics.min_dcf(*trials, p_target=options.p_target),
        "p_target": options.p_target,
        "cllr": metrics.cllr(*trials),
        "min_cllr": metrics.min_cllr(*trials),
    }
    if options.plot:
        metrics.DETDisplay.from_predictions(
            *trials, name=Path(options.scores).name, p_target=options.p_target
        )
        import_extra("matplotlib.pyplot", "plot", "Plotting").savefig(options.plot)
    console.show(figures, is_one=True)


COMMANDS: dict[str, Callable[[Namespace, Console], bool | None]] = {
    "enroll": _enroll,
    "remove": _remove,
    "list": _list,
    "identify": _identify,
    "verify": _verify,
    "compare": _compare,
    "diarize": _diarize,
    "cluster": _cluster,
    "evaluate": _evaluate,
}
