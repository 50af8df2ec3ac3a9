import tracemalloc
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
import soundfile
from onnx import numpy_helper
from sklearn.pipeline import make_pipeline

from spkrec import (
    Audio,
    CosineVerifier,
    FilterbankExtractor,
    ONNXEmbedder,
    SpeakerEmbedder,
    load,
    load_audio,
    recipes,
    save,
)
from spkrec.channel import AMRWBCodec, TelephoneChannel


@pytest.fixture(scope="module")
def clips(speech, networks):
    return [load_audio(path) for path in speech("chapters/test", "sentences/test")[0][::131]]


@pytest.mark.parametrize(("precision", "least"), [("float32", 0.998), ("int8", 0.98)])
def test_it_equals_pytorch_at_every_length(shared, networks, precision, least):
    table = pd.read_csv(networks / "campplus_reference.csv")
    X = [
        (load_audio(shared / path).samples[:n], 16000)
        for path, n in zip(table.path, table.n_samples, strict=True)
    ]
    expected, vectors = (
        table.iloc[:, 2:].to_numpy(),
        SpeakerEmbedder(precision=precision).transform(X),
    )
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)
    assert min(np.vecdot(vectors, expected) / np.linalg.norm(expected, axis=1)) > least


def room_tone(samples, seconds):
    return 0.05 * samples.std() * np.random.default_rng(0).normal(size=seconds * 16000)


@pytest.mark.parametrize(
    ("change", "least"),
    [
        (lambda x: x / 100, 0.9999),
        (lambda x: x + 0.1, 0.9999),
        (lambda x: np.pad(x, 32011), 0.99),
        (lambda x: np.insert(x, 30000, np.zeros(48000)), 0.98),
        (lambda x: np.concatenate([np.zeros(999), room_tone(x, 2), x, room_tone(x, 45)]), 0.97),
    ],
    ids=["gain", "offset", "zeros", "pause", "room tone"],
)
def test_what_is_not_the_voice_moves_no_vector(clips, change, least):
    embed = SpeakerEmbedder(precision="float32", sample_rate=16000).transform
    assert min(np.vecdot(embed([change(x.samples) for x in clips]), embed(clips))) > least


def test_a_narrow_band_is_told_from_the_spectrum(clips):
    wide_file = load_audio(TelephoneChannel().transform(clips[:1])[0], sample_rate=48000)
    with pytest.warns(UserWarning, match="nothing above 4 kHz"):
        SpeakerEmbedder().transform([wide_file])
    soundfile.write("call.wav", *wide_file)
    with pytest.warns(UserWarning, match=r"4 kHz in call.wav and 1 more of these 3.*rate=8000"):
        recipes.mfcc_gmm().fit([clips[1], "call.wav", wide_file], ["ann", "bob", "bob"])


def test_a_long_file_is_never_whole_in_memory(voices, onnx_network, monkeypatch):
    onnx_network(80, "campplus.onnx")
    monkeypatch.setenv("SPKREC_MODELS", ".")
    with soundfile.SoundFile("long.wav", "w", 16000, 1) as file:
        for _ in range(1200):
            file.write(voices.data[0].samples)
    tracemalloc.start()
    vectors = SpeakerEmbedder().transform(["long.wav", voices.data[0]])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < Path("long.wav").stat().st_size / 2
    assert vectors[0] @ vectors[1] > 0.99


@pytest.mark.parametrize(
    "steps",
    [[SpeakerEmbedder()], [FilterbankExtractor(), ONNXEmbedder("campplus.onnx")]],
    ids=["SpeakerEmbedder", "ONNXEmbedder"],
)
def test_a_gallery_is_tied_to_its_network(voices, onnx_network, monkeypatch, steps):
    onnx_network(80, "campplus.onnx")
    monkeypatch.setenv("SPKREC_MODELS", ".")
    front_end = make_pipeline(*steps).fit(voices.data)
    verifier = CosineVerifier().fit(front_end.transform(voices.data), voices.target)
    save(make_pipeline(front_end, verifier), "model")
    expected, graph = load("model").score_samples(voices.data), onnx.load("campplus.onnx")
    graph.doc_string = graph.graph.node[0].name = "another export"
    onnx.save(graph, "campplus.onnx")
    np.testing.assert_array_equal(load("model").score_samples(voices.data), expected)
    weights = numpy_helper.to_array(graph.graph.initializer[0])
    graph.graph.initializer[0].CopyFrom(numpy_helper.from_array(weights[::-1], "weights"))
    onnx.save(graph, "campplus.onnx")
    with pytest.raises(ValueError, match="not the network that this model was fitted with"):
        load("model").predict(voices.data)


@pytest.mark.parametrize("samples", [np.zeros(16000), np.zeros(0), np.arange(300.0)], ids=len)
def test_nothing_to_embed(networks, clip, samples):
    with pytest.raises(ValueError, match=r"X\[1\]: it is silent, steady or too short"):
        SpeakerEmbedder().transform([clip, Audio(samples, 16000)])


def test_the_8_bit_network_is_found_by_shape_and_must_agree(clips, networks, monkeypatch):
    exact, quick = (SpeakerEmbedder(precision=x).transform(clips[:1]) for x in ("float32", "int8"))
    assert 0.98 < np.vdot(exact, quick) < 0.9999
    np.testing.assert_array_equal(SpeakerEmbedder(n_jobs=2).transform(clips[:1]), quick)
    monkeypatch.setenv("SPKREC_MODELS", ".")
    network = onnx.compose.add_prefix(onnx.load(networks / "campplus.onnx"), "other")
    onnx.save(network, "campplus.onnx")
    np.testing.assert_array_equal(SpeakerEmbedder().transform(clips[:1]), quick)
    for node in network.graph.node:
        node.op_type = "Tanh" if node.op_type == "Sigmoid" else node.op_type
    onnx.save(network, "campplus.onnx")
    np.testing.assert_array_equal(
        *(SpeakerEmbedder(precision=x).transform(clips[:1]) for x in ("float32", "int8"))
    )


def test_providers(clips):
    named = SpeakerEmbedder(providers=["CPUExecutionProvider"]).transform(clips[:1])
    np.testing.assert_array_equal(named, SpeakerEmbedder(precision="float32").transform(clips[:1]))
    with pytest.raises(ValueError, match="CPUExecutionProvider"):
        SpeakerEmbedder(providers=["AbacusExecutionProvider"]).transform(clips[:1])


def test_a_codec_moves_vectors_less_than_the_bare_network_lets_it(clips, monkeypatch):
    coded, embed = AMRWBCodec(6.60).transform(clips), SpeakerEmbedder().transform
    clean = embed(clips)
    with_top = np.vecdot(embed(coded), clean).mean()
    monkeypatch.setattr("spkrec.embedding._speaker._with_top_bands", lambda frames: frames)
    assert with_top > np.vecdot(embed(coded), clean).mean() + 0.02
