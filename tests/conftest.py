import os
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, settings
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import Bunch

from spkrec import (
    NAP,
    CosineVerifier,
    FusedVerifier,
    GMMUBMVerifier,
    MFCCExtractor,
    PLDAVerifier,
    SupervectorEmbedder,
    SVMVerifier,
    TunedThresholdVerifierCV,
)
from spkrec.datasets import load_manifest, make_speakers

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=30,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

DATA = os.environ.get("SPKREC_DATA") and Path(os.environ["SPKREC_DATA"]).absolute()


@pytest.fixture(scope="session")
def shared():
    if not DATA:
        pytest.skip("set SPKREC_DATA to the folder with the development data")
    return DATA


@pytest.fixture(scope="session")
def networks(shared):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPKREC_MODELS", str(shared / "networks"))
        yield shared / "networks"


@pytest.fixture(scope="session")
def speech(shared):
    """speech("chapters/enrol", "background") gives X and y of those splits together."""

    def load(*names):
        parts = []
        for name in names:
            corpus, _, split = name.partition("/")
            parts.append(
                load_manifest(shared / "speech" / corpus / "manifest.csv", split=split or None)
            )
        return tuple(np.concatenate([part[key] for part in parts]) for key in ("data", "target"))

    return load


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def voices():
    return make_speakers(6, 6, duration=1.5)


@pytest.fixture(scope="session")
def clip(voices):
    return voices.data[0]


@pytest.fixture(scope="session")
def frames(voices):
    return MFCCExtractor(12, deltas=0).transform(voices.data)


@pytest.fixture(scope="session")
def crowd():
    """Synthetic voices: four to enrol, a background of thirty, and six strangers."""
    X, y = make_speakers(40, 8, duration=2.0, sample_rate=8000, return_X_y=True)
    speaker, take = np.divmod(np.arange(len(y)), 8)
    in_background = (speaker >= 4) & (speaker < 34) & (take % 2 == 0)
    train = in_background | ((speaker < 4) & (take % 4 != 3))
    test = (speaker < 4) & ~train
    return Bunch(
        X=X[train],
        y=y[train],
        X_test=X[test],
        y_test=y[test],
        strangers=X[speaker >= 34],
        background=sorted(set(y[in_background].tolist())),
    )


@pytest.fixture
def voice_folder(voices, tmp_path):
    for index, (audio, speaker) in enumerate(zip(voices.data, voices.target, strict=True)):
        (tmp_path / "voices" / speaker).mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / "voices" / speaker / f"{index:02d}.wav", *audio)
    return tmp_path / "voices"


@pytest.fixture
def encode_media():
    """Write audio as a phone or a browser would."""
    import av

    def encode(path, audio, codec, rate):
        with av.open(str(path), "w") as container:
            stream = container.add_stream(codec, rate=rate, layout="mono")
            frame = av.AudioFrame.from_ndarray(audio.samples[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = audio.sample_rate, 0
            container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        return path

    return encode


@pytest.fixture
def onnx_network():
    """Write a network with WeSpeaker's interface; return what it computes, in NumPy."""
    from onnx import TensorProto, helper, numpy_helper, save

    def write(n_features, path="network.onnx"):
        weights = np.random.default_rng(0).normal(size=(n_features, 8)).astype(np.float32) / 20
        graph = helper.make_graph(
            [
                helper.make_node("MatMul", ["feats", "weights"], ["hidden"]),
                helper.make_node("Relu", ["hidden"], ["active"]),
                helper.make_node("ReduceMean", ["active"], ["embs"], axes=[1], keepdims=0),
            ],
            "pooling",
            [helper.make_tensor_value_info("feats", TensorProto.FLOAT, ["B", "T", n_features])],
            [helper.make_tensor_value_info("embs", TensorProto.FLOAT, ["B", 8])],
            [numpy_helper.from_array(weights, "weights")],
        )
        save(
            helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]),
            path,
        )
        return lambda matrix: np.maximum(matrix @ weights, 0).mean(axis=0)

    return write


VERIFIERS = {
    "svm": SVMVerifier(n_landmarks=48),
    "exact-svm": SVMVerifier(solver="exact", max_impostor_frames=400),
    "gmm-ubm": GMMUBMVerifier(4),
    "cosine": CosineVerifier(),
    "plda": PLDAVerifier(),
    "fused": FusedVerifier([("a", CosineVerifier()), ("b", GMMUBMVerifier(4))]),
    "supervectors": make_pipeline(SupervectorEmbedder(1), NAP(2, ridge=10), SVMVerifier()),
}


@pytest.fixture(params=VERIFIERS)
def make_verifier(request):
    """Build each kind of verifier, with settings given to every step that has them."""

    def make(**settings):
        model = clone(VERIFIERS[request.param])
        names = {name: name.rpartition("__")[2] for name in model.get_params()}
        model.set_params(
            **{name: settings[last] for name, last in names.items() if last in settings}
        )
        learns_voices = hasattr(model, "steps") and settings.get("background") is None
        return TunedThresholdVerifierCV(model) if learns_voices else model

    return make


@pytest.fixture
def population():
    """Utterances of Gaussian speakers: population(range(3), 4) gives X and y."""

    def draw(speakers, n_utterances, seed=0):
        X, y = [], []
        for speaker in speakers:
            voice = np.random.default_rng(speaker).normal(size=8)
            rng = np.random.default_rng([speaker, seed + 1])
            X += [rng.normal(rng.normal(voice, 0.2), 1, (20, 8)) for _ in range(n_utterances)]
            y += [f"p{speaker:03d}"] * n_utterances
        return X, np.array(y)

    return draw


@pytest.fixture
def vectors(rng):
    y = np.arange(40).repeat(6)
    return rng.normal(size=(40, 10))[y] + 0.8 * rng.normal(size=(240, 10)), y
