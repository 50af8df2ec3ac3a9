import numpy as np
import pytest
from sklearn.base import clone

from spkrec import (
    CosineVerifier,
    GMMUBMVerifier,
    PLDAVerifier,
    SVMVerifier,
    enroll,
    identify,
    load,
    remove_speaker,
    save,
    verify,
)
from spkrec._base.composition import final_step
from tests.models.helpers import BACKGROUND, small_recognizer


@pytest.mark.parametrize("background", [None, BACKGROUND], ids=["alone", "background"])
def test_strangers_are_kept_out(make_verifier, population, background):
    model = make_verifier(background=background)
    model.fit(*population([*range(15), *range(100, 160 if background else 0)], 5))
    strangers, _ = population(range(200, 500), 1)
    X, y = population(range(15), 6, seed=1)
    assert np.mean([verify(model, strangers, speaker) for speaker in model.classes_]) < 0.03
    assert np.mean(identify(model, strangers, unknown="?") != "?") < 0.03
    assert verify(model, X, y).mean() > 0.2
    passes = model.score_samples(X) >= final_step(model).speaker_thresholds()
    np.testing.assert_array_equal(verify(model, X, y), passes[y[:, None] == model.classes_])


def test_too_few_impostors(make_verifier, population):
    X, y = population(range(3), 40)
    model = make_verifier().fit(X, y)
    assert np.mean(model.predict(X) == y) > 0.9
    for decide in (lambda: verify(model, X, y), lambda: identify(model, X)):
        with pytest.raises(ValueError, match=r"background=.*threshold="):
            decide()
    final_step(model).set_params(threshold=-1e9)
    assert list(identify(model, X)) == list(model.predict(X))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_others", [2, 11, 400])
@pytest.mark.parametrize("model", [CosineVerifier(), SVMVerifier(kernel="linear")], ids=repr)
def test_one_voice_under_two_labels_costs_only_that_pair(rng, model, n_others):
    voices = rng.normal(size=(n_others + 441, 100))
    n_background = 40 if n_others == 2 or isinstance(model, SVMVerifier) else 0
    y = np.arange(n_others + 1 + n_background).repeat(4)
    X, tests = voices[y] + 0.7 * rng.normal(size=(2, len(y), 100))
    model = clone(model).set_params(
        background=np.unique(y)[n_others + 1 :] if n_background else None
    )
    others = (y > 0) & (y <= n_others)
    before = np.mean(identify(model.fit(X, y), tests[others]) == y[others])
    with pytest.warns(UserWarning, match="^-1 and 0 sound far more alike"):
        enroll(model, tests[y == 0], -1)
    assert np.mean(identify(model, tests[others]) == y[others]) >= before - 0.03 > 0.9
    assert np.mean(identify(model, voices[-400:], unknown=-2) > -2) < 0.03
    assert not verify(model, tests[y == 0], 0).any()
    assert verify(remove_speaker(model, -1), tests[y == 0], 0).all()


@pytest.mark.parametrize("twice", [[0, 1], [0, 0], [0, 0, 1]], ids=str)
def test_several_duplicates_cost_only_themselves(rng, twice):
    voices = rng.normal(size=(8, 100))
    y = np.arange(8 + len(twice)).repeat(4)
    X, tests = voices[[*range(8), *twice]][y] + 0.7 * rng.normal(size=(2, len(y), 100))
    others = (y > 1) & (y < 8)
    with pytest.warns(UserWarning, match="0 and [89]"):
        named = identify(CosineVerifier().fit(X, y), tests[others], unknown=-1)
    assert np.mean(named == y[others]) > 0.9


@pytest.mark.filterwarnings("ignore:.*far more alike")
@pytest.mark.parametrize("n_in_room", [3, 6, 10])
def test_a_group_from_one_room_is_safe_from_the_strangers_there(rng, n_in_room):
    y, in_room, rates = np.arange(30).repeat(4), np.arange(930) % 30 < n_in_room, []
    for voices in rng.normal(size=(10, 930, 100)):
        voices[in_room] += 1.2 * rng.normal(size=100)
        model = CosineVerifier().fit(voices[y] + 0.3 * rng.normal(size=(len(y), 100)), y)
        names = identify(model, voices + 0.3 * rng.normal(size=voices.shape), unknown=-1)
        rates.append([np.mean(names[30:] >= 0), np.mean(names[n_in_room:30] >= 0)])
    strangers, other_members = np.mean(rates, axis=0)
    assert strangers < 0.025
    assert other_members > 0.85


@pytest.mark.parametrize("model", [SVMVerifier(), PLDAVerifier()], ids=repr)
@pytest.mark.filterwarnings("ignore:No speaker that PLDA")
def test_impostors_under_one_label_are_held_out_by_voice(rng, model):
    y, rates = np.arange(25).repeat(6), []
    for voices in rng.normal(size=(10, 325, 60)):
        model.fit(voices[y] + 0.4 * rng.normal(size=(len(y), 60)), y == 0)
        accepted = model.predict(voices + 0.4 * rng.normal(size=voices.shape))
        rates.append([accepted[25:].mean(), accepted[0]])
    strangers, target = np.mean(rates, axis=0)
    assert strangers < 0.02
    assert target == 1


@pytest.mark.parametrize("background", [None, BACKGROUND], ids=["alone", "background"])
def test_the_order_of_x_changes_nothing(make_verifier, population, background, rng):
    X, y = population([*range(12), *range(100, 130 if background else 0)], 4)
    order = rng.permutation(len(y))
    model = make_verifier(background=background).fit(X, y)
    shuffled = make_verifier(background=background).fit([X[i] for i in order], y[order])
    np.testing.assert_allclose(shuffled.score_samples(X), model.score_samples(X), atol=2e-3)
    assert final_step(shuffled).thresholds()[:2] == pytest.approx(
        final_step(model).thresholds()[:2], abs=2e-3
    )


def test_the_order_of_recordings_changes_nothing(crowd, rng):
    order = rng.permutation(len(crowd.y))
    first, second = (
        small_recognizer(crowd.background).fit(crowd.X[rows], crowd.y[rows]).threshold_
        for rows in (order, np.sort(order))
    )
    assert first == pytest.approx(second, abs=0.01)


def test_a_large_gallery_names_its_members(rng):
    """Real embeddings vary less in each further dimension, so an exponential tail overshoots."""
    voices, *noise = rng.normal(size=(5, 12_000, 64)) * np.arange(1, 65) ** -0.25
    y = np.arange(10_000).repeat(3)
    model = CosineVerifier().fit(voices[y] + 0.4 * np.concatenate(noise[:3])[: len(y)], y)
    names = identify(model, (voices + 0.4 * noise[3])[9000:], unknown=-1)
    assert np.mean(names[:1000] == np.arange(9000, 10_000)) > 0.99
    assert np.mean(names[1000:] >= 0) < 0.02


@pytest.mark.parametrize("background", [None, BACKGROUND], ids=["alone", "background"])
def test_too_little_speech_for_the_trials_stops_only_the_decisions(population, background):
    X, y = population(range(90, 110), 2)
    model = GMMUBMVerifier(350 if background else 700, background=background).fit(X, y)
    save(model, "model")
    assert np.mean(load("model").predict(X[:20]) == y[:20]) > 0.9
    with pytest.raises(ValueError, match=r"without some speakers failed.*Gaussians"):
        verify(model, X[:1], y[:1])
