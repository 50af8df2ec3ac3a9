"""Every ordinary file is read whole, or is an error."""

import io
import os
import sys
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from spkrec import AudioFile, identify, load_audio, recipes
from spkrec.audio import _amrwb, _sndfile
from spkrec.datasets import find_unusable

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning")
BARE = {"write_xing": "0", "id3v2_version": "0"}


def sweep(seconds, rate):
    return np.float32(0.3 * np.sin(600 * (np.arange(seconds * rate) / rate + 0.5) ** 2))


def encode(tracks, rate, kind, codec, *, options=None, default=0, layout="mono"):
    out = io.BytesIO()
    with av.open(out, "w", format=kind, options=options or {}) as file:
        variable = {"flags": "+qscale", "global_quality": "472"} if kind == "mp3" else {}
        streams = [file.add_stream(codec, rate, variable, layout=layout) for _ in tracks]
        streams[default].disposition = av.stream.Disposition.default
        for stream, samples in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = rate, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])
    return out.getvalue()


def written(samples, rate, kind, subtype=None):
    soundfile.write(out := io.BytesIO(), samples, rate, subtype, format=kind)
    return out.getvalue()


def test_an_mp3_is_read_past_the_estimate_of_its_length(rng, monkeypatch):
    samples = np.append(np.float32(rng.normal(0, 0.1, 44100)), sweep(5, 44100))
    Path("a.mp3").write_bytes(encode([samples], 44100, "mp3", "libmp3lame", options=BARE))
    assert soundfile.info("a.mp3").duration < 5
    with av.open("a.mp3") as file:
        whole = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
    np.testing.assert_allclose(load_audio("a.mp3").samples, whole, atol=1e-4)
    for start in (0, 5):
        part = load_audio(AudioFile.at("a.mp3", start, 5.5)).samples
        np.testing.assert_allclose(part, whole[start * 44100 : 242550], atol=1e-4)
    with pytest.raises(ValueError, match="past the end"):
        load_audio(AudioFile.at("a.mp3", 1, 9))
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ImportError, match=r"\[media\]"):
        load_audio("a.mp3")


def test_an_mp3_with_tags_needs_no_extra(monkeypatch):
    content = written(sweep(2, 16000), 16000, "MP3") + b"APETAGEX" + bytes(5000)
    monkeypatch.setitem(sys.modules, "av", None)
    assert load_audio(content).duration == 2


@pytest.mark.parametrize(("kind", "codec"), [("mp3", "libmp3lame"), ("adts", "aac")])
@pytest.mark.parametrize(("rate", "layout"), [(48000, "mono"), (44100, "stereo")])
def test_a_change_of_rate_or_channels(kind, codec, rate, layout):
    options = BARE if kind == "mp3" else {}
    first = encode([sweep(2, 44100)], 44100, kind, codec, options=options)
    second = encode([sweep(3, rate)], rate, kind, codec, options=options, layout=layout)
    assert load_audio(first + second).duration == pytest.approx(5, abs=0.15)


@pytest.mark.parametrize(
    "kind", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "NIST", "FLAC", "MP3", "mp4", "webm"]
)
def test_a_file_cut_in_half_is_an_error(kind):
    if kind.isupper():
        content = written(sweep(4, 16000), 16000, kind)
    else:
        options = {"movflags": "faststart"} if kind == "mp4" else {}
        with av.open(f"whole.{kind}", "w", options=options) as file:
            stream = file.add_stream("aac" if kind == "mp4" else "libopus", 16000, layout="mono")
            frame = av.AudioFrame.from_ndarray(sweep(4, 16000)[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = 16000, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])
        content = Path(f"whole.{kind}").read_bytes()
    assert load_audio(content).duration == pytest.approx(4, abs=0.05)
    Path("half").write_bytes(content[: len(content) // 2])
    (bad,) = find_unusable(["half"])
    assert "damaged" in bad.reason


def test_pyav_takes_over_where_libsndfile_fails(monkeypatch):
    content, read = written(sweep(3, 8000), 8000, "FLAC"), _sndfile._SequentialSound.read
    expected, calls = load_audio(content).samples, iter(range(2))

    def failing(*arguments, **options):
        if next(calls):
            raise soundfile.LibsndfileError(3)
        return read(*arguments, **options)

    monkeypatch.setattr(_sndfile, "BLOCK_SAMPLES", 5000)
    monkeypatch.setattr(_sndfile._SequentialSound, "read", failing)
    np.testing.assert_array_equal(load_audio(content).samples, expected)


def test_damage_inside_a_flac_is_an_error():
    content = bytearray(written(sweep(3, 8000), 8000, "FLAC"))
    content[len(content) // 2] ^= 0xFF
    with pytest.raises(ValueError, match="damaged"):
        load_audio(content)


@pytest.mark.parametrize("name", ["call.ul", "call.al", "call.gsm", "call.au", "call.vox"])
def test_no_rate_is_guessed_from_a_name(name):
    Path(name).write_bytes(written(sweep(1, 8000), 8000, "RAW", "ULAW"))
    with pytest.raises(ValueError, match="without a header"):
        load_audio(name)


def test_a_segment_of_a_file_that_cannot_seek():
    Path("a.wav").write_bytes(written(sweep(4, 8000), 8000, "WAV", "GSM610"))
    part = load_audio(AudioFile.at("a.wav", 1, 3)).samples
    np.testing.assert_array_equal(part, load_audio("a.wav").samples[8000:24000])


def test_the_default_track_is_read():
    content = encode([0 * sweep(1, 16000), sweep(1, 16000)], 16000, "mov", "alac", default=1)
    np.testing.assert_allclose(load_audio(content).samples, sweep(1, 16000), atol=1e-4)


def test_channels_that_cancel_and_a_chosen_side(clip):
    soundfile.write("a.wav", np.column_stack([clip.samples, -clip.samples]), 16000, "FLOAT")
    with pytest.raises(ValueError, match=r"opposite polarity.*channel=0"):
        load_audio("a.wav")
    side = load_audio(AudioFile.at("a.wav", channel=1)).samples
    np.testing.assert_array_equal(side, -clip.samples)


@pytest.mark.parametrize("recipe", [recipes.lpcc_svm, recipes.recognizer])
def test_what_people_have_in_hand_are_items(voices, recipe):
    def unwound(audio):
        soundfile.write(out := io.BytesIO(), *audio, "FLOAT", format="WAV")
        return out

    kinds = [
        unwound,
        lambda x: unwound(x).getvalue(),
        lambda x: bytearray(unwound(x).getvalue()),
        lambda x: memoryview(unwound(x).getvalue()),
        lambda x: {"array": x.samples, "sampling_rate": x.sample_rate, "path": None},
        lambda x: {"bytes": unwound(x).getvalue(), "path": "a.wav"},
    ]
    audio, y = voices.data[:12:2], voices.target[:12:2]
    X = [kind(x) for kind, x in zip(kinds, audio, strict=True)]
    model = recipe().fit(X, y)
    model.set_params(
        **{"svm__threshold" if hasattr(model, "steps") else "estimator__threshold": -9}
    )
    np.testing.assert_array_equal(model.score_samples(X), model.score_samples(audio))
    assert identify(model, X).tolist() == y.tolist()
    for item, message in [
        ((16000, audio[0].samples), "Swap the two"),
        ((bytearray(32000), 16000), "frombuffer"),
        (io.StringIO("text"), "mode 'rb'"),
    ]:
        with pytest.raises(ValueError, match=rf"X\[0\].*{message}"):
            identify(model, [item])


def test_a_damaged_amrwb_frame_is_concealed(clip):
    packets = _amrwb.encode((clip.samples * 32768).astype(np.int16), 2, dtx=False)

    def decoded(packet):
        return load_audio(_amrwb.FILE_HEADER + b"".join([*packets[:30], packet, *packets[31:]]))

    marked = bytes([packets[30][0] & ~4])
    np.testing.assert_array_equal(*(decoded(marked + bytes([x] * 32)).samples for x in (0, 255)))


def test_as_on_windows_no_descriptor_is_copied(monkeypatch):
    Path("a.wav").write_bytes(written(sweep(1, 8000), 8000, "WAV", "FLOAT"))
    monkeypatch.setattr(_sndfile, "_TAKES_DESCRIPTORS", False)
    monkeypatch.setattr(os, "dup", None)
    samples = load_audio("a.wav").samples
    monkeypatch.undo()
    np.testing.assert_array_equal(samples, sweep(1, 8000))


def test_the_codec_is_found_under_other_systems_names(monkeypatch, tmp_path):
    monkeypatch.setattr(_amrwb, "find_library", {"liba-0": "liba-0.dll"}.get)
    monkeypatch.setattr(_amrwb, "_MAC_FOLDERS", [tmp_path])
    (tmp_path / "libb.dylib").touch()
    assert list(map(_amrwb._find, "abc")) == ["liba-0.dll", str(tmp_path / "libb.dylib"), None]


def test_files_joined_by_their_bytes_and_stale_sizes(rng):
    samples = rng.uniform(-0.3, 0.3, 32000)
    for subtype in ("VORBIS", "OPUS"):
        chained = b"".join(written(samples, 16000, "OGG", subtype) for _ in range(2))
        assert load_audio(chained).duration == pytest.approx(4, abs=0.1)
    for kind in ("WAV", "FLAC"):
        with pytest.raises(ValueError, match="several files in one"):
            load_audio(2 * written(samples, 16000, kind))
    whole, start = (written(x, 16000, "WAV") for x in (samples, samples[:8000]))
    assert load_audio(start[:44] + whole[44:]).duration == 2
    assert load_audio(whole + b"ID3\4" + bytes(5000)).duration == 2
