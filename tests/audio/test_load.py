import io
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from joblib import parallel_config

from spkrec import AudioFile, MFCCExtractor, load_audio, recipes
from spkrec.audio import _amrwb


def correlation(first, second):
    length = min(len(first), len(second))
    return np.corrcoef(first[:length], second[:length])[0, 1]


def test_integers_are_scaled_by_type():
    coarse = np.array([-128, -3, 0, 5, 127])
    for samples in (
        coarse.astype(np.int16) << 8,
        (coarse.astype(np.int16) << 8).astype(">i2"),
        coarse.astype(np.int32) << 24,
        (coarse + 128).astype(np.uint8),
        coarse / 128,
    ):
        np.testing.assert_array_equal(load_audio((samples, 8000)).samples, coarse / 128)
    quiet = load_audio(np.full(9, 200, np.int16), sample_rate=8000).samples
    assert np.mean(quiet**2) == pytest.approx(3.7253e-5, rel=1e-4)


def test_channels(rng):
    stereo = rng.uniform(-1, 1, (1000, 2)).astype(np.float32)
    soundfile.write("stereo.wav", stereo, 8000, "FLOAT")
    for source in ("stereo.wav", (stereo, 8000)):
        np.testing.assert_allclose(load_audio(source).samples, stereo.mean(axis=1), atol=1e-7)
        np.testing.assert_array_equal(load_audio(source, channel=1).samples, stereo[:, 1])
        with pytest.raises(ValueError, match="channels 0 to 1"):
            load_audio(source, channel=2)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ((np.ones((2, 1000)), 8000), "transpose"),
        (np.ones(1000), "sample_rate="),
        ((np.arange(1000), 8000), "full scale"),
        ((np.array([0, np.nan]), 8000), "NaN"),
        ((np.array([0, 1e300]), 8000), "infinite"),
        ((np.ones(9), 16.5), "whole number"),
        ((np.ones(9), 10**6), "limit"),
        ((np.ones((100, 65)), 8000), "limit is 64"),
        ((np.broadcast_to(1.0, 30_000_000), 1000), "limit of 6 hours"),
        ((np.ones(30000), 16), "number of Hz, such as 16000"),
        (None, "a recording is"),
    ],
)
def test_bad_arrays(source, message):
    with pytest.raises(ValueError, match=message):
        load_audio(source)


def test_long_files_are_resampled_in_blocks_without_seams(rng):
    stereo = rng.uniform(-0.5, 0.5, (1_200_000, 2)).astype(np.float32)
    soundfile.write("long.wav", stereo, 44100, "FLOAT")
    expected = soxr.resample(stereo.mean(axis=1), 44100, 16000)
    np.testing.assert_allclose(
        load_audio("long.wav", sample_rate=16000).samples, expected, atol=1e-5
    )


@pytest.mark.parametrize(
    ("name", "kind"), [("a.WAV", "NIST"), ("é b.mp3", "FLAC"), ("a.raw", "AIFF")]
)
def test_content_decides_the_format(clip, name, kind):
    soundfile.write(name, *clip, "PCM_16", format=kind)
    for source in (name, Path(name), io.BytesIO(Path(name).read_bytes())):
        np.testing.assert_allclose(load_audio(source).samples, clip.samples, atol=1e-4)


@pytest.mark.parametrize(("riff", "data"), [(0, 0), (36, 0), (2**32 - 1, 2**32 - 1)])
def test_sizes_never_filled_in(clip, riff, data):
    soundfile.write("a.wav", *clip)
    expected, content = load_audio("a.wav").samples, bytearray(Path("a.wav").read_bytes())
    content[4:8], content[40:44] = struct.pack("<I", riff), struct.pack("<I", data)
    np.testing.assert_array_equal(load_audio(io.BytesIO(content)).samples, expected)


def test_flac_of_unknown_length(clip):
    soundfile.write("a.flac", *clip)
    content = bytearray(Path("a.flac").read_bytes())
    content[22:26] = bytes(4)
    np.testing.assert_array_equal(
        load_audio(io.BytesIO(content)).samples, load_audio("a.flac").samples
    )


@pytest.mark.parametrize(
    ("name", "codec", "rate"), [("a.m4a", "aac", 44100), ("a.webm", "libopus", 48000)]
)
def test_phone_and_browser_formats(clip, encode_media, name, codec, rate, monkeypatch):
    encode_media(name, clip, codec, rate)
    samples = load_audio(name, sample_rate=16000).samples
    assert abs(len(samples) - len(clip.samples)) < 50
    assert correlation(samples, clip.samples) > 0.9
    part = load_audio(AudioFile.at(name, 0.5, 1.25)).samples
    np.testing.assert_array_equal(part, load_audio(name).samples[rate // 2 : rate * 5 // 4])
    with pytest.raises(ValueError, match="past the end"):
        load_audio(AudioFile.at(name, 1, 9))
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ImportError, match=r"\[media\]"):
        load_audio(name)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"not audio at all" * 99, "not audio"),
        (
            b"NIST_1A\n   1024\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n".ljust(
                2000
            ),
            "shorten",
        ),
        (b"ffconcat version 1.0\nfile other.wav\n", "not audio"),
    ],
)
def test_unreadable_files(clip, content, message):
    soundfile.write("other.wav", *clip)
    Path("bad.wav").write_bytes(content)
    with pytest.raises(ValueError, match=f"bad.wav.*{message}"):
        load_audio("bad.wav")


def test_a_cut_off_flac_is_an_error(clip):
    soundfile.write("cut.flac", *clip)
    Path("cut.flac").write_bytes(Path("cut.flac").read_bytes()[:9000])
    with pytest.raises(ValueError, match=r"cut\.flac.*damaged"):
        load_audio("cut.flac")


def test_a_header_over_the_limit_is_refused_before_decoding(clip):
    soundfile.write("long.flac", *clip)
    content = bytearray(Path("long.flac").read_bytes())
    content[22:26] = struct.pack(">I", 16000 * 3600 * 7)
    with pytest.raises(ValueError, match="limit of 6 hours"):
        load_audio(io.BytesIO(content))


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_one_bad_file_among_many(voices, backend):
    soundfile.write("silent.wav", np.full(44100, 0.25), 44100)
    extractor = MFCCExtractor(sample_rate=16000, n_jobs=2)
    with parallel_config(backend):
        with pytest.raises(ValueError, match=r"X\[36\] \(silent.wav\).*silent"):
            extractor.transform([*voices.data, "silent.wav"])
        with pytest.raises(FileNotFoundError, match=r"X\[36\] \(gone.wav\)"):
            extractor.transform([*voices.data, "gone.wav"])


def test_sample_rates(voices):
    model = recipes.mfcc_gmm().fit(voices.data, voices.target)
    at_44k, at_8k = (
        [load_audio(a, sample_rate=rate) for a in voices.data[::6]] for rate in (44100, 8000)
    )
    assert list(model.predict(at_44k)) == list(voices.target[::6])
    with pytest.warns(UserWarning, match="upper band is empty"):
        model.predict(at_8k)
    assert MFCCExtractor().fit([at_44k[0], voices.data[0]]).sample_rate_ == 16000
    assert MFCCExtractor().fit(at_8k).sample_rate_ == 8000
    with pytest.raises(ValueError, match="sample_rate=8000"):
        MFCCExtractor().fit([at_44k[0], at_8k[0]])
    with pytest.raises(ValueError, match=r"bare array.*sample_rate="):
        model.predict([voices.data[0].samples])


def test_amrwb_file_without_the_system_decoder(clip, monkeypatch):
    packets = _amrwb.encode((clip.samples * 32768).astype(np.int16), 8, dtx=False)
    Path("a.awb").write_bytes(_amrwb.FILE_HEADER + b"".join(packets))
    exact = load_audio("a.awb").samples
    monkeypatch.setattr(_amrwb, "decoder", lambda: _amrwb._open("absent", "D_IF"))
    assert correlation(load_audio("a.awb").samples, exact) > 0.9


class TestFilesFromOtherTools:
    def test_cpython(self, shared):
        reference = load_audio(shared / "formats/cpython/pluck-pcm32.wav").samples
        paths = list((shared / "formats/cpython").glob("pluck*"))
        assert len(paths) == 16
        for path in paths:
            samples, rate = load_audio(path)
            assert (len(samples), rate) == (3307, 11025)
            assert correlation(samples, reference) > 0.99

    def test_scipy(self, shared):
        by_content = {}
        for path in (shared / "formats/scipy").glob("*.wav"):
            key = path.stem.replace("-be", "").replace("-le", "").replace("-rf64", "")
            samples = load_audio(path).samples
            np.testing.assert_allclose(samples, by_content.setdefault(key, samples), atol=1e-7)
        assert len(by_content) == 6

    def test_soundfile_and_lhotse(self, shared):
        folder = shared / "formats"
        mono = load_audio(folder / "python-soundfile/mono.wav").samples
        assert (mono * 32768).tolist() == [0, 1, 2, -2, -1]
        assert load_audio(folder / "python-soundfile/stereo.wav", channel=0).samples.max() == 1.75
        wav, sph, mp3, opus = (
            load_audio(folder / f"lhotse/stereo.{e}") for e in ("wav", "sph", "mp3", "opus")
        )
        np.testing.assert_array_equal(sph.samples, wav.samples)
        assert [mp3.duration, opus.duration] == pytest.approx([1, 1], abs=0.01)
        assert load_audio(folder / "lhotse/common_voice_en_651325.mp3").duration == pytest.approx(
            2.376
        )

    def test_streams_sphere_and_media(self, shared):
        folder = shared / "formats/made-here"
        reference = load_audio(folder / "stream_reference.wav").samples
        for path in [*folder.glob("s*"), folder / "voice_memo.m4a", folder / "browser.webm"]:
            with path.open("rb") as stream:
                for source in (path, stream):
                    samples = load_audio(source, sample_rate=16000).samples
                    assert len(samples) == 16000
                    assert correlation(samples, reference) > 0.95

    def test_amrwb(self, shared):
        for name, length in (("amrwb_12650.awb", 64000), ("amrwb_12650_dtx.awb", 96000)):
            assert len(load_audio(shared / "formats/made-here" / name).samples) == length
