import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spkrec import CosineVerifier, enroll, remove_speaker, top_speakers
from spkrec.gallery import _gallery


def unit(vector):
    return vector / np.linalg.norm(vector)


@given(st.lists(st.lists(st.integers(0, 30), min_size=1, max_size=8), max_size=12))
def test_blocks_equal_a_dictionary(monkeypatch, changes):
    """A change of one enrolled speaker removes them. Any other adds a vector for each label."""
    monkeypatch.setattr(_gallery, "_BLOCK_SPEAKERS", 3)
    rng = np.random.default_rng(0)
    naive = {label: [rng.normal(size=5)] for label in (10, 20)}
    model = CosineVerifier(threshold=0).fit([own[0] for own in naive.values()], list(naive))
    for labels in changes:
        if len(labels) == 1 and labels[0] in naive and len(naive) > 1:
            del naive[labels[0]]
            remove_speaker(model, labels[0])
        else:
            enroll(model, X := rng.normal(size=(len(labels), 5)), labels)
            for label, vector in zip(labels, X, strict=True):
                naive.setdefault(label, []).append(vector)
    test = unit(rng.normal(size=5))
    expected = np.array([unit(sum(map(unit, naive[label]))) @ test for label in sorted(naive)])
    assert model.classes_.tolist() == sorted(naive)
    np.testing.assert_allclose(model.score_samples([test])[0], expected)
    assert top_speakers(model, [test], 4).speaker[0].tolist() == [
        sorted(naive)[i] for i in np.argsort(-expected)[:4]
    ]


def test_a_large_gallery_keeps_its_trials_through_a_few_changes(rng):
    model = CosineVerifier().fit(rng.normal(size=(1500, 20)), np.arange(1500))
    thresholds = [model.threshold_]
    for label in range(1500, 1504):
        thresholds.append(enroll(model, rng.normal(size=(1, 20)), label).threshold_)
    assert (np.diff(thresholds) != 0).tolist() == [False, False, False, True]
