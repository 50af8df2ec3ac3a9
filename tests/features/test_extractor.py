import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spkrec import FilterbankExtractor, LPCCExtractor, MFCCExtractor
from spkrec.datasets import make_speakers

EXTRACTORS = [MFCCExtractor, LPCCExtractor, FilterbankExtractor]


def test_names():
    names = MFCCExtractor().get_feature_names_out()
    assert names[[0, 19, 20, 21, 62]].tolist() == [
        "c0",
        "c19",
        "log_energy",
        "d_c0",
        "dd_log_energy",
    ]
    assert LPCCExtractor().get_feature_names_out()[[0, 35]].tolist() == ["c1", "d_c18"]


@pytest.mark.parametrize("extractor", EXTRACTORS)
class TestEveryExtractor:
    def test_frame_counts(self, extractor, rng):
        extract = extractor(sample_rate=16000, deltas=2).transform
        long, short = extract([rng.normal(size=10160), rng.normal(size=400)])
        assert (len(long), len(short)) == (62, 1)
        assert np.isfinite(short).all()
        for length in (0, 399):
            with pytest.raises(ValueError, match=r"X\[1\].*at least 400"):
                extract([rng.normal(size=400), rng.normal(size=length)])

    def test_hard_signals_stay_finite(self, extractor, clip):
        sine = np.sin(np.arange(8000) * 0.2)
        gap = np.concatenate([clip.samples, np.zeros(4000), clip.samples])
        signals = [
            sine,
            np.sign(sine),
            gap,
            clip.samples + 0.9,
            clip.samples * 2.0**31,
            gap * 1e-20,
        ]
        assert all(np.isfinite(x).all() for x in extractor(sample_rate=16000).transform(signals))

    @given(st.integers(0, 140))
    def test_a_frame_depends_on_its_own_samples(self, extractor, clip, skipped):
        whole, part = extractor(sample_rate=16000, deltas=0).transform(
            [clip.samples, clip.samples[160 * skipped :]]
        )
        np.testing.assert_allclose(part[1:], whole[skipped + 1 :], atol=1e-3)


@pytest.mark.parametrize(
    ("extractor", "message"),
    [
        (MFCCExtractor(n_filters=200), "bands are empty"),
        (FilterbankExtractor(300), "bands are empty"),
        (MFCCExtractor(fmax=9000), "Nyquist"),
        (MFCCExtractor(n_fft=256), "cover a frame"),
        (MFCCExtractor(frame_length=25), "in seconds"),
        (LPCCExtractor(deltas=3), "deltas"),
        (LPCCExtractor(order=400), "exceed order"),
    ],
    ids=repr,
)
def test_bad_settings(extractor, message, clip):
    with pytest.raises(ValueError, match=message):
        extractor.fit([clip])


@pytest.mark.filterwarnings("error")
def test_a_few_dull_voices_are_no_reason_for_a_lower_rate():
    MFCCExtractor().fit_transform(*make_speakers(3, 4, duration=1.0, return_X_y=True))
