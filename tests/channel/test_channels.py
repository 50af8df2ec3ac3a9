import numpy as np
import pytest
import soundfile
from scipy.signal import correlate, welch
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from spkrec import CosineVerifier, MFCCExtractor, enroll, load_audio, recipes
from spkrec.audio import _amrwb
from spkrec.channel import (
    AddNoise,
    AMRWBCodec,
    Augmented,
    RandomEqualizer,
    Reverberate,
    TelephoneChannel,
)
from spkrec.channel._amrwb import lost_frames
from spkrec.models import _verifier


def snr(clean, degraded):
    return 10 * np.log10(np.var(clean) / np.var(degraded - clean))


def spectrum(audio):
    return 10 * np.log10(welch(audio.samples, nperseg=audio.sample_rate // 50)[1])  # 50 Hz bins


@pytest.mark.parametrize(
    "channel",
    [
        *(AMRWBCodec(rate) for rate in _amrwb.BITRATES),
        AMRWBCodec(dtx=True, frame_loss=0.1, burst_length=3),
        *(TelephoneChannel(codec) for codec in ("ulaw", "alaw", "gsm")),
        AddNoise((5, 15), "brown"),
        Reverberate(direct_ratio=10),
        RandomEqualizer(bandwidth=0.7),
    ],
    ids=repr,
)
def test_output_is_aligned_with_the_input(channel, clip):
    loud = (clip.samples[:20002] * 30, 16000)
    (degraded,) = channel.fit_transform([loud])
    clean = load_audio(loud, sample_rate=degraded.sample_rate).samples
    assert len(degraded.samples) == len(clean)
    assert abs(correlate(degraded.samples, clean).argmax() - (len(clean) - 1)) <= 1
    assert 0.3 < degraded.samples.std() / clean.std() < 3
    assert snr(clean, degraded.samples) < 45


def test_amrwb_is_the_real_codec(clip):
    pcm = (clip.samples * 32768).astype(np.int16)
    sizes = [{len(packet) for packet in _amrwb.encode(pcm, mode, False)} for mode in range(9)]
    assert sizes == [{size} for size in (18, 24, 33, 37, 41, 47, 51, 59, 61)]
    low, high, lossy = (
        snr(clip.samples, codec.transform([clip])[0].samples)
        for codec in (AMRWBCodec(6.6), AMRWBCodec(23.85), AMRWBCodec(23.85, 0.3))
    )
    assert high > max(low, lossy)
    pause = [(np.append(clip.samples, np.zeros(16000)), 16000)]
    assert not np.array_equal(
        *(AMRWBCodec(dtx=dtx).transform(pause)[0].samples for dtx in (True, False))
    )


@pytest.mark.parametrize(("burst", "run"), [(None, 1 / 0.8), (4, 4)])
def test_frame_loss(burst, run, rng):
    lost = lost_frames(100_000, 0.2, burst, rng)
    assert lost.mean() == pytest.approx(0.2, abs=0.01)
    assert lost.sum() / np.count_nonzero(np.diff(lost.astype(int)) == 1) == pytest.approx(
        run, rel=0.05
    )


def test_amrwb_errors(clip, monkeypatch):
    with pytest.raises(ValueError, match=r"6\.6, 8\.85.*23\.85"):
        AMRWBCodec(12650).fit([clip])
    monkeypatch.setattr(_amrwb, "encoder", lambda: _amrwb._open("absent", "E_IF"))
    with pytest.raises(ImportError, match="apt-get install libvo-amrwbenc0 libopencore-amrwb0"):
        AMRWBCodec().transform([clip])


def test_telephone_band(rng):
    levels = spectrum(TelephoneChannel().transform([(rng.normal(0, 0.1, 160000), 16000)])[0])
    assert np.ptp(levels[8:66]) < 2
    assert max(*levels[2:4], *levels[72:]) < levels[20] - 25


@pytest.mark.parametrize(("noise", "fall"), [("white", 0), ("pink", 10), ("brown", 20)])
def test_noise_level_and_colour(clip, noise, fall):
    (noisy,) = AddNoise(7, noise).transform([clip])
    assert snr(clip.samples, noisy.samples) == pytest.approx(7, abs=0.3)
    levels = spectrum(noisy._replace(samples=noisy.samples - clip.samples))
    assert levels[10:15].mean() - levels[100:150].mean() == pytest.approx(fall, abs=1)


def test_own_noise_and_seeds(clip, voices):
    soundfile.write("hum.wav", np.sin(2 * np.pi * 1000 * np.arange(800) / 8000) / 2, 8000)
    (noisy,) = AddNoise(0, ["hum.wav"]).transform([clip])
    assert spectrum(noisy._replace(samples=noisy.samples - clip.samples)).argmax() == 20
    draws = [
        AddNoise(random_state=seed).transform([x])[0].samples - x.samples
        for seed in (0, 1)
        for x in voices.data[:2]
    ]
    assert abs(np.corrcoef(draws) - np.eye(4)).max() < 0.05
    with pytest.raises(ValueError, match=r"noise.*silent"):
        AddNoise(noise=[(np.zeros(99), 8000)]).transform([clip])


def test_rooms():
    impulse = [(np.eye(1, 16000)[0], 16000)]
    response = Reverberate(0.5, direct_ratio=3).transform(impulse)[0].samples
    assert 10 * np.log10(response[0] ** 2 / np.sum(response[1:] ** 2)) == pytest.approx(3, abs=0.01)
    assert 20 * np.log10(response[1:801].std() / response[4001:4801].std()) == pytest.approx(
        30, abs=1.5
    )
    given = (
        Reverberate(impulse_response=(np.array([0, 0, 1, 0, 0.5]), 16000))
        .transform(impulse)[0]
        .samples
    )
    np.testing.assert_allclose(given[:4] / given[0], [1, 0, 0.5, 0], atol=1e-5)


def test_equalizer(rng):
    white = [(rng.normal(size=160000), 16000)]
    assert 2 < spectrum(RandomEqualizer().transform(white)[0]).std() < 7
    levels = spectrum(RandomEqualizer(0, bandwidth=0.5).transform(white)[0])
    assert np.ptp(levels[2:70]) < 2
    assert levels[120] < levels[40] - 40


def test_augmented_training_helps_and_leaves_tests_alone(voices):
    X, y = voices.data, voices.target
    noisy = AddNoise(5, random_state=1).transform(X[1::2])
    model = Augmented(recipes.mfcc_gmm(), [AddNoise(5), TelephoneChannel()]).fit(X[::2], y[::2])
    assert (
        model.score(noisy, y[1::2])
        > recipes.mfcc_gmm().fit(X[::2], y[::2]).score(noisy, y[1::2]) + 0.2
    )
    np.testing.assert_array_equal(model.predict_proba(noisy), model.estimator_.predict_proba(noisy))
    assert enroll(model, X[:1], "new").estimator_[-1].n_frames_[0] == 3 * 74
    with pytest.raises(ValueError, match="must be a list"):
        Augmented(recipes.mfcc_gmm(), AddNoise()).fit(X, y)


def test_a_search_inside_never_tests_on_a_copy(voices, rng):
    X, y = voices.data, rng.permutation(voices.target)
    search = GridSearchCV(recipes.mfcc_gmm(), {"gmm__n_components": [16]}, cv=3)
    model = Augmented(search, [AddNoise(60)]).fit(X, y)
    assert model.estimator_.best_score_ < 0.45
    assert cross_val_score(Augmented(recipes.mfcc_gmm(), [AddNoise(60)]), X, y, cv=3).mean() < 0.45


def test_a_threshold_split_never_separates_copies(crowd, monkeypatch):
    seen = []
    monkeypatch.setattr(
        _verifier.ModelVerifier, "_fit_shared", lambda self, voices: seen.append(voices)
    )
    pipeline = make_pipeline(MFCCExtractor(), CosineVerifier())
    model = Augmented(pipeline, [AddNoise(80)]).fit(crowd.X, crowd.y == "s00")
    folds = model.estimator_[-1].held_out_
    assert len(folds) == 3
    for fold, voices in zip(folds, seen[1:], strict=True):
        trained = np.array([x.mean(axis=0) for own in voices.values() for x in own])
        assert (
            min(abs(trained - x.mean(axis=0)).max(axis=1).min() for x in fold["utterances"]) > 0.5
        )
