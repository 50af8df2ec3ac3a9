import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from spkrec import (
    NAP,
    CosineVerifier,
    FusedVerifier,
    GMMSpeakerID,
    TunedThresholdVerifierCV,
    enroll,
    identify,
    load,
    remove_speaker,
    save,
    top_speakers,
    verify,
)
from spkrec._base.composition import final_step
from spkrec.models._gallery_verifier import GalleryVerifier

BACKGROUND = [f"p{i:03d}" for i in range(100, 130)]


def assert_alike(first, second, X):
    assert first.classes_.tolist() == second.classes_.tolist()
    np.testing.assert_allclose(first.score_samples(X), second.score_samples(X), atol=0.02)
    assert final_step(first).threshold_ == pytest.approx(final_step(second).threshold_, abs=0.03)


@pytest.mark.parametrize("normalization", [None, "as"])
def test_with_a_background_changes_equal_a_refit_and_touch_nobody_else(
    make_verifier, population, normalization
):
    def fitted(speakers):
        model = make_verifier(background=BACKGROUND, normalization=normalization, cohort_size=20)
        return model.fit(*population([*speakers, *range(100, 130)], 4))

    model, (tests, _) = fitted([1, 2]), population(range(5), 1, seed=1)
    before, threshold = model.score_samples(tests), final_step(model).threshold_
    X, y = population([0], 4)
    enroll(enroll(model, X[:2], y[:2]), X[2:], "p000")
    np.testing.assert_allclose(model.score_samples(tests)[:, 1:], before, atol=1e-4)
    assert final_step(model).threshold_ != threshold
    assert_alike(model, fitted([0, 1, 2]), tests)
    assert_alike(remove_speaker(model, "p001"), fitted([0, 2]), tests)


def test_without_a_background_changes_equal_a_refit(make_verifier, population):
    model, (tests, _) = (
        make_verifier().fit(*population(range(10), 4)),
        population(range(5), 1, seed=1),
    )
    remove_speaker(enroll(model, *population([10], 4)), "p000")
    assert_alike(model, make_verifier().fit(*population(range(1, 11), 4)), tests)


@pytest.mark.parametrize("background", [None, BACKGROUND], ids=["alone", "background"])
def test_a_removed_speaker_leaves_nothing(make_verifier, population, background):
    X, y = population([*range(8), *range(100, 130)], 4)
    X = list(np.float32(X))
    model = make_verifier(background=background).fit(X, y)
    own = np.concatenate(X[:4])
    assert final_step(model).threshold_ is not None
    own = model[:-1].transform(X[:4]) if hasattr(model, "steps") else own
    traces = ["p000".encode("utf-32-le"), *(row.tobytes() for row in own)]
    assert all(trace in pickle.dumps(model) for trace in traces)
    save(remove_speaker(model, "p000"), "model")
    content = pickle.dumps(model) + Path("model").read_bytes()
    assert not any(trace in content for trace in [b"p000", *traces])


@pytest.mark.parametrize("wrap", [TunedThresholdVerifierCV, lambda x: FusedVerifier([("a", x)])])
def test_nor_does_one_without_whom_a_step_cannot_be_fitted(rng, wrap):
    y = np.arange(7).repeat(3)
    X = rng.normal(size=(7, 50))[y] + 0.1 * rng.normal(size=(21, 50))
    model = wrap(make_pipeline(PCA(20), CosineVerifier())).set_params(threshold=0.5).fit(X, y)
    assert X.mean(axis=0).tobytes() in pickle.dumps(model)
    save(remove_speaker(model, 6), "model")
    assert X.mean(axis=0).tobytes() not in pickle.dumps(model) + Path("model").read_bytes()
    model = load("model")
    assert model.speakers_.tolist() == list(range(6))
    with pytest.raises(ValueError, match="too few speakers are left"):
        verify(model, X[:1], 0)
    assert verify(enroll(model, X[18:], 6), X, y).all()


@pytest.mark.parametrize("first", [0, -1])
def test_speakers_with_numbers_never_turn_into_two_classes(make_verifier, population, first):
    X, y = population(range(3), 4)[0], np.repeat([first, 1, 2], 4)
    model = remove_speaker(make_verifier().fit(X, y), 2)
    assert model.predict(X[:8]).tolist() == y[:8].tolist()
    assert final_step(model).speakers_.tolist() == [first, 1]
    assert enroll(model, X[8:], 2).predict(X).tolist() == y.tolist()


def test_a_failed_call_changes_nothing(make_verifier, population, monkeypatch):
    X, y = population([0, 1, *range(100, 130)], 4)
    model = make_verifier(background=BACKGROUND).fit(X, y)
    before = model.score_samples(X), final_step(model).threshold_
    for label, message in (("p100", "impostor label"), (7, "type of the enrolled")):
        with pytest.raises(ValueError, match=message):
            enroll(model, X[:1], label)

    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(GalleryVerifier, "_trials", interrupt)
    for change in (lambda: enroll(model, X[:1], "new"), lambda: remove_speaker(model, "p000")):
        with pytest.raises(KeyboardInterrupt):
            change()
        np.testing.assert_equal((model.score_samples(X), final_step(model).threshold_), before)


def test_later_changes_to_x_do_not_reach_the_model(rng):
    X = rng.normal(size=(4, 3))
    model, expected = CosineVerifier().fit(X, list("abcd")), X.copy()
    X[:] = 1
    assert remove_speaker(model, "d").predict(expected[:3]).tolist() == list("abc")


def test_one_background_label_grows_from_two_classes(population):
    X, y = population(range(40), 3)
    model = CosineVerifier(background="others").fit(X, np.where(y == "p000", y, "others"))
    assert model.classes_.tolist() == ["others", "p000"]
    assert enroll(model, *population([50], 3)).classes_.tolist() == ["p000", "p050"]
    with pytest.raises(ValueError, match="two-class"):
        enroll(CosineVerifier().fit(X, (y == "p000") * 1), X[:1], 2)


def test_gmm_gallery(population):
    X, y = population(range(3), 2)
    model = enroll(GMMSpeakerID(2).fit(X[2:], y[2:]), X[:2], y[:2])
    np.testing.assert_array_equal(model.means_, GMMSpeakerID(2).fit(X, y).means_)
    assert remove_speaker(remove_speaker(model, "p001"), "p002").means_.shape == (1, 2, 8)
    for speaker, message in (
        ("p001", "not enrolled"),
        (["p000"] * 2, "one label"),
    ):
        with pytest.raises(ValueError, match=message):
            remove_speaker(model, speaker)


@pytest.mark.parametrize("background", [None, BACKGROUND], ids=["alone", "background"])
def test_a_gallery_may_be_empty(make_verifier, population, background):
    X, y = population(range(100, 130 if background else 103), 4)
    model, (own, names) = make_verifier(background=background).fit(X, y), population(range(8), 4)
    for speaker in model.classes_:
        remove_speaker(model, speaker)
    save(model, "model")
    model = load("model")
    assert identify(model, own[:2]).tolist() == [None, None]
    assert top_speakers(model, own[:2]).speaker.shape == (2, 0)
    with pytest.raises(ValueError, match="Nobody is enrolled"):
        model.predict(own)
    with pytest.raises(ValueError, match="not enrolled"):
        verify(model, own, "p000")
    assert np.mean(enroll(model, own, names).predict(own) == names) > 0.9


def test_the_last_gmm_can_go_and_another_come(population):
    X, y = population(range(2), 2)
    save(remove_speaker(GMMSpeakerID(2).fit(X[:2], y[:2]), "p000"), "model")
    assert load("model").score_samples(X).shape == (4, 0)
    assert enroll(load("model"), X[2:], "bob").predict(X[:1]).tolist() == ["bob"]


@pytest.mark.parametrize("model", [CosineVerifier(threshold=0.9), GMMSpeakerID(1)], ids=repr)
def test_names(model):
    composed, decomposed, X = "Zo\u00eb", "Zoe\u0308", np.eye(4)
    enroll(model.fit(X[:3], ["ann", composed, decomposed]), X[3:], decomposed)
    assert model.classes_.tolist() == [composed, "ann"]
    for blank in ("", " \t"):
        with pytest.raises(ValueError, match=r"y\[0\] is an empty name"):
            enroll(model, X[:1], blank)
        with pytest.raises(ValueError, match=r"y\[1\] is an empty name"):
            model.fit(X[:2], ["ann", blank])
    assert remove_speaker(model, decomposed).classes_.tolist() == ["ann"]


@pytest.mark.parametrize("kind", ["cosine", "fused", "tuned", "gmm"])
def test_threads_share_a_model(rng, kind):
    """Each change shifts the columns of those who stay, so that a torn read names the wrong one."""
    voices, y = rng.normal(size=(44, 60)), np.arange(24, 44).repeat(4)
    X = voices[y] + 0.2 * rng.normal(size=(len(y), 60))
    model = {
        "cosine": CosineVerifier(),
        "fused": FusedVerifier([("a", CosineVerifier()), ("b", CosineVerifier())]),
        "tuned": TunedThresholdVerifierCV(make_pipeline(NAP(1), CosineVerifier())),
        "gmm": GMMSpeakerID(1),
    }[kind].fit(X, y)

    def write(speakers):
        for speaker in speakers:
            enroll(model, voices[speaker] + X[:4] - voices[24], speaker)
            if speaker % 2:
                remove_speaker(model, speaker)

    def read(name):
        while not all(writer.done() for writer in writers):
            assert (model.predict(X) == y).all()
            if kind != "gmm":
                assert verify(model, X, np.roll(y, 4)).mean() < 0.1
                assert (identify(model, X) == y).all()
            save(model, name)
            assert (load(name).predict(X) == y).all()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(5) as pool:
            writers = [pool.submit(write, range(start, start + 8)) for start in (0, 8, 16)]
            for job in [*writers, pool.submit(read, "model"), pool.submit(read, "model")]:
                job.result()
    finally:
        sys.setswitchinterval(interval)
    assert model.classes_.tolist() == [*range(0, 24, 2), *range(24, 44)]
