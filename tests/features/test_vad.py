import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline

from spkrec import CMVN, EnergyVAD, LPCCExtractor, MFCCExtractor, PCAReducer


@pytest.fixture
def bursts(rng):
    """One loud second amid quiet ones."""
    return rng.normal(size=48000) * np.repeat([1e-4, 0.1, 1e-4], 16000)


@given(st.floats(-60, 20))
def test_gain_has_no_effect(clip, decibels):
    X = [clip, (clip.samples * 10 ** (decibels / 20), 16000)]
    loud, quiet = make_pipeline(LPCCExtractor(), EnergyVAD()).fit_transform(X)
    np.testing.assert_allclose(quiet, loud, atol=1e-2)


@pytest.mark.parametrize("spoil", ["nothing", "click", "offset", "noise"])
def test_keeps_the_speech(bursts, spoil, rng):
    bursts[100] += 50 * (spoil == "click")
    bursts += 0.3 * (spoil == "offset") + 0.01 * (spoil == "noise") * rng.normal(size=48000)
    (kept,) = make_pipeline(MFCCExtractor(sample_rate=16000), EnergyVAD()).fit_transform([bursts])
    assert 98 <= len(kept) <= 104


def test_same_frames_anywhere_after_the_extractor(voices):
    frames = LPCCExtractor().transform(voices.data[:4])
    early = EnergyVAD().transform(frames)
    late = make_pipeline(CMVN(), PCAReducer(3), EnergyVAD()).fit_transform(frames)
    for a, b in zip(early, late, strict=True):
        np.testing.assert_array_equal(a.log_energy, b.log_energy)


def test_cuts_audio_before_the_extractor(bursts):
    for vad, item in ((EnergyVAD(), (bursts, 16000)), (EnergyVAD(sample_rate=16000), bursts)):
        assert vad.fit_transform([item])[0].duration == pytest.approx(1, abs=0.05)
    pipeline = make_pipeline(EnergyVAD(), MFCCExtractor(), CMVN()).fit([(bursts, 16000)])
    assert pipeline.get_feature_names_out()[20] == "log_energy"
    with pytest.raises(ValueError, match="sample_rate="):
        EnergyVAD().transform([bursts])


def test_own_matrices_need_their_energy_column():
    with pytest.raises(ValueError, match="energy_column="):
        EnergyVAD().transform([np.ones((9, 2))])
    with pytest.raises(ValueError, match="one of its 2 columns"):
        EnergyVAD(energy_column=2).transform([np.ones((9, 2))])


def kept_rows(decibels, **settings):
    frames = np.c_[np.log(10 ** (np.array(decibels) / 10)), np.arange(len(decibels))]
    return EnergyVAD(energy_column=0, **settings).transform([frames])[0][:, 1].tolist()


@pytest.mark.parametrize(("dynamic_range", "n_kept"), [(15, 20), (30, 40), (45, 60)])
def test_dynamic_range_is_in_decibels_below_the_speech(dynamic_range, n_kept):
    levels = np.repeat([0, -20, -40, -90], 20)
    assert kept_rows(levels, dynamic_range=dynamic_range) == list(range(n_kept))


def test_hangover_keeps_the_edges_of_speech_but_not_dead_silence():
    levels = np.repeat([-40, 0, -90], 20)
    assert kept_rows(levels) == list(range(20, 40))
    assert kept_rows(levels, hangover=0.05) == list(range(15, 40))
