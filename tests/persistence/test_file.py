import gc
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA, FactorAnalysis, FastICA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, SelectPercentile, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    Normalizer,
    RobustScaler,
    StandardScaler,
)

from spkrec import (
    AudioFile,
    CalibratedVerifier,
    CosineVerifier,
    GMMSpeakerID,
    MFCCExtractor,
    TunedThresholdVerifierCV,
    enroll,
    load,
    recipes,
    remove_speaker,
    save,
)
from spkrec.channel import AddNoise, Augmented
from spkrec.metrics import cir_scorer


@pytest.fixture(scope="module")
def gmm(frames, voices):
    return GMMSpeakerID(1).fit(frames, voices.target)


def rewritten(name, change):
    with (
        zipfile.ZipFile("model") as old,
        zipfile.ZipFile("changed", "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for entry in old.namelist():
            new.writestr(entry, change(old.read(entry)) if entry == name else old.read(entry))
    return "changed"


def test_searches_wrappers_and_unusual_parameters(voices, voice_folder):
    X, y = voices.data, voices.target
    verifier = CosineVerifier(background=pd.Series(["s05", "s04"]), threshold=-np.inf)
    calibrated = CalibratedVerifier(
        make_pipeline(MFCCExtractor(np.int64(13)), verifier), cv=StratifiedKFold(2)
    )
    search = GridSearchCV(
        recipes.mfcc_gmm().set_params(memory="cache"),
        {"gmm__n_components": range(1, 3)},
        scoring=cir_scorer,
        cv=2,
    )
    noise = [voice_folder / "s00/00.wav", AudioFile.at(voice_folder / "s00/01.wav", 0, 1), X[0]]
    augmented = Augmented(search, [AddNoise(noise=noise, random_state=np.random.RandomState(0))])
    for model in (calibrated, search, augmented):
        save(model.fit(X, y), "model")
        joblib.dump(model, "model.joblib")
        for loaded in (load("model"), joblib.load("model.joblib")):
            np.testing.assert_array_equal(loaded.score_samples(X), model.score_samples(X))
            assert "new" in enroll(loaded, X[:2], "new").classes_


def test_unknown_steps_are_refused_at_save_time():
    class MFCCExtractorSubclass(MFCCExtractor):
        pass

    for step in (
        FunctionTransformer(np.abs),
        MFCCExtractorSubclass(),
        AddNoise(noise=np.ones(2, complex)),
    ):
        with pytest.raises(TypeError, match="Cannot save"):
            save(make_pipeline(step, GMMSpeakerID()), "model")
    with pytest.raises(TypeError, match="estimator first"):
        save("model", GMMSpeakerID())
    assert not list(Path().iterdir())


def test_a_full_disk_leaves_the_old_file(gmm, monkeypatch):
    save(gmm, "model")
    before = Path("model").read_bytes()

    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        save(MFCCExtractor(), "model")
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_is_an_error_or_harmless(gmm, frames, where, truncate):
    save(gmm, "model")
    content = bytearray(Path("model").read_bytes())
    position = int(where * len(content))
    content[position] ^= 0x10
    Path("model").write_bytes(content[:position] if truncate else content)
    try:
        outcome = np.array_equal(load("model").score_samples(frames), gmm.score_samples(frames))
    except ValueError as error:
        outcome = "damaged" in str(error)
    assert outcome


@pytest.mark.parametrize(
    "description",
    [
        {"estimator": ["os.system", {"dict": [["command", "touch ran"]]}, {"dict": []}]},
        {"estimator": ["spkrec.save", {"dict": []}, {"dict": []}]},
        {"estimator": ["sklearn.f_classif", {"dict": []}, {"dict": []}]},
        {"estimator": ["spkrec.CMVN", {"dict": []}, {"dict": [["transform", 1]]}]},
        {"function": "builtins.eval"},
        {"array": [0, "O", [1], "C"]},
    ],
)
def test_only_known_classes_are_built(gmm, description):
    save(gmm, "model")
    with pytest.raises(ValueError, match="not a spkrec model"):
        load(rewritten("model.json", lambda _: json.dumps(description)))


def test_newer_and_oversized_files(gmm):
    save(gmm, "model")
    with pytest.raises(ValueError, match=r"version 3.*Upgrade"):
        load(rewritten("format.json", lambda _: '{"spkrec_format": 3}'))
    with pytest.raises(ValueError, match="over the limit"):
        load(rewritten("arrays/0", lambda _: bytes(10**7)), max_bytes=10**6)


def test_files_hold_public_names_only(crowd):
    save(
        recipes.lpcc_svm(crowd.background).set_params(svm__n_landmarks=8).fit(crowd.X, crowd.y),
        "model",
    )
    with zipfile.ZipFile("model") as archive:
        description = archive.read("model.json").decode()
    assert '"spkrec.SVMVerifier"' in description
    assert '"_' not in description
    assert "._" not in description


def test_a_removed_speaker_is_not_saved_with_a_frozen_original(frames, voices):
    fitted = CosineVerifier(background=pd.Series(["s05", "s04"]).unique()).fit(
        frames, voices.target
    )
    model = CalibratedVerifier(FrozenEstimator(fitted)).fit(frames, voices.target)
    save(remove_speaker(model, "s01"), "model")
    with zipfile.ZipFile("model") as archive:
        assert b"s01" not in archive.read("model.json")
    with pytest.raises(FileNotFoundError, match="no folder"):
        save(model, "absent/model")


@pytest.mark.parametrize("unfitted", [GMMSpeakerID(), recipes.lpcc_svm(), recipes.recognizer()])
def test_a_forgotten_fit_does_not_replace_a_gallery(gmm, unfitted):
    save(gmm, "model")
    with pytest.raises(ValueError, match="fit"):
        save(unfitted, "model")
    np.testing.assert_array_equal(load("model").classes_, gmm.classes_)


def test_the_next_save_clears_what_a_killed_one_left(gmm):
    save(gmm, "m[1]")
    program = "import os; from spkrec import *; os.fsync = lambda _: os._exit(9)"
    program += "; save(load('m[1]'), 'm[1]')"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 9
    assert len(list(Path().iterdir())) == 2
    Path(".m[1].previous").touch()
    save(gmm, "m[1]")
    assert sorted(path.name for path in Path().iterdir()) == [".m[1].previous", "m[1]"]


def test_a_save_outlasts_another_that_clears_its_unfinished_file(gmm, monkeypatch):
    calls = []

    def clear_once(descriptor):
        calls.append(descriptor)
        if len(calls) == 1:
            next(Path().iterdir()).unlink()

    monkeypatch.setattr(os, "fsync", clear_once)
    save(gmm, "model")
    np.testing.assert_array_equal(load("model").means_, gmm.means_)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state[1:], "lacks"),
        (lambda state: [*state, ["cache_", 1]], "has no cache_"),
        (lambda state: [[k, "text" if k == "means_" else x] for k, x in state], "means_ cannot be"),
    ],
)
def test_the_declared_state_is_checked(gmm, change, message):
    def changed(content):
        description = json.loads(content)
        state = description["estimator"][2]
        state["dict"] = change(state["dict"])
        return json.dumps(description)

    save(gmm, "model")
    with pytest.raises(ValueError, match=message):
        load(rewritten("model.json", changed))


@pytest.mark.parametrize(
    "step",
    [
        *(kind(3) for kind in (FactorAnalysis, FastICA, PCA, TruncatedSVD)),
        *(LinearDiscriminantAnalysis(solver=solver) for solver in ("svd", "eigen")),
        *(SelectKBest(k=3), SelectPercentile(percentile=50), VarianceThreshold()),
        *(MinMaxScaler(), Normalizer(), RobustScaler(), StandardScaler(with_mean=False)),
    ],
    ids=repr,
)
def test_stock_steps_are_saved_by_their_public_state(vectors, step):
    model = TunedThresholdVerifierCV(
        make_pipeline(step.set_output(transform="pandas"), CosineVerifier()), 1e-6
    )
    save(model.fit(*vectors), "model")
    np.testing.assert_array_equal(
        load("model").score_samples(vectors[0]), model.score_samples(vectors[0])
    )
    assert isinstance(load("model").estimator_[0].transform(vectors[0]), pd.DataFrame)
    with zipfile.ZipFile("model") as archive:
        description, header = (
            archive.read("model.json").decode(),
            json.loads(archive.read("format.json")),
        )
    assert not re.search(r'"_|"[^"]*[a-z] [a-z]', description)  # nothing private, and no message
    assert header["versions"]["sklearn"] == sklearn.__version__


def test_a_model_that_is_let_go_frees_its_arrays_at_once(make_verifier, population):
    def use():
        save(enroll(make_verifier().fit(X[2:], y[2:]), X[:2], y[:2]), "model")
        load("model").score_samples(X)

    X, y = population(range(8), 2)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        use()
        gc.collect()
        in_cycles = gc.get_referents(*gc.garbage)
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert not any(isinstance(x, np.ndarray) for x in in_cycles)
