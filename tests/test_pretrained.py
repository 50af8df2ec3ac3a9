"""One clip a person, and nothing else."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from spkrec import (
    SpeakerEmbedder,
    compare,
    enroll,
    identify,
    load,
    load_audio,
    recipes,
    remove_speaker,
    save,
    score_trials,
    verify,
)
from spkrec._base.splitting import take
from tests.sounds import KINDS, in_one_room, make_sound


@pytest.fixture(scope="module")
def people(speech, networks):
    """people[i][j] is the j-th clip of the i-th person."""
    return speech("sentences/test")[0].reshape(90, 4)


def test_a_gallery_from_start_to_finish(people):
    ann, bob, cy, stranger = people[:40:10]
    model = recipes.pretrained().fit([ann[0]], ["ann"])
    assert identify(model, [ann[1], bob[1]]).tolist() == ["ann", None]
    save(remove_speaker(enroll(model, [bob[0], cy[0]], ["bob", "cy"]), "ann"), "gallery")
    model = load("gallery")
    assert identify(model, [ann[1], bob[1], cy[1], stranger[1]]).tolist() == [
        None,
        "bob",
        "cy",
        None,
    ]
    assert verify(model, [bob[2], bob[2]], ["bob", "cy"]).tolist() == [True, False]
    trials = {"enrol": ["bob", "a", "a"], "test": ["b", "b", "c"]}
    scores = score_trials(model, trials, {"a": ann[0], "b": bob[1], "c": ann[1]})
    assert min(scores[[0, 2]]) > 0.5 > scores[1]
    assert identify(remove_speaker(remove_speaker(model, "bob"), "cy"), [bob[1]]).tolist() == [None]


def test_compare_needs_no_fit_and_ignores_one(people):
    a, b = (
        [people[0, 0], people[0, 0], make_sound(KINDS[0], 0)],
        [people[0, 1], people[10, 0], people[0, 1]],
    )
    unfitted = compare(recipes.pretrained(), a, b)
    assert unfitted.same.tolist() == [True, False, False]
    assert np.isnan(unfitted.score[2])
    fitted = recipes.pretrained().fit(people[20:37, 0], np.arange(17) + 2)
    np.testing.assert_allclose(compare(fitted, b, a).score, unfitted.score, atol=1e-6)
    assert compare(recipes.pretrained(), a[0], b[0]).same is True
    assert not compare(recipes.pretrained(threshold=0.99), a[0], b[0]).same
    assert not compare(recipes.pretrained(false_accept_rate=1e-12), a[0], b[0]).same


def test_a_comparison_is_its_decision_as_a_condition(people):
    assert compare(recipes.pretrained(), people[0, 0], people[0, 1])
    assert not compare(recipes.pretrained(), people[0, 0], people[1, 0])
    with pytest.raises(ValueError, match="ambiguous"):
        bool(compare(recipes.pretrained(), people[:2, 0], people[:2, 1]))


def test_threads_can_start_a_gallery_by_enrolling(people):
    model = recipes.pretrained()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda i: enroll(model, people[i, :2], i), range(3)))
    assert identify(model, people[:3, 2]).tolist() == [0, 1, 2]


def test_two_people_numbered_0_and_1_are_not_silently_one(people):
    with pytest.raises(ValueError, match="fit with names"):
        identify(recipes.pretrained().fit(people[:2, 0], [0, 1]), people[:2, 1])


def test_a_background_raises_the_threshold_to_its_own_scores(people):
    X, y = [people[0, 0], *people[1:7, 0], people[0, 1]], ["ann", *"abcdef", "twin"]
    model = recipes.pretrained(background=y[1:-1]).fit(X[:-1], y[:-1])
    assert identify(model, [people[0, 2], people[1, 1]]).tolist() == ["ann", None]
    assert recipes.pretrained(background=y[1:]).fit(X, y)[-1].threshold_ > model[-1].threshold_


def test_a_trial_list_needs_no_fit(people):
    files, model = dict(zip("ab", people[0], strict=False)), recipes.pretrained()
    (score,) = score_trials(model, {"enrol": ["a"], "test": ["b"]}, files)
    assert score == pytest.approx(compare(model, *files.values()).score)
    assert not hasattr(model, "classes_")


def test_a_search(people):
    search = GridSearchCV(
        recipes.pretrained(), {"cosine__whiten": [0, 1]}, cv=2, error_score="raise"
    )
    search.fit(people[:3, :2].ravel(), np.repeat(["ann", "bob", "cy"], 2))
    assert identify(search, people[:2, 2]).tolist() == ["ann", "bob"]


def test_other_sounds_are_never_a_person(people):
    model = recipes.pretrained(threshold=-1).fit(people[:1, 0], ["ann"])
    sounds = [make_sound(kind, seed) for kind in KINDS for seed in range(300, 320)]
    assert not verify(model, sounds, "ann").any()
    with pytest.raises(ValueError, match="speech"):
        enroll(model, sounds[-1:], "bob")


@pytest.mark.parametrize(
    ("change", "least_named"), [(list, 0.9), (in_one_room, 0.6)], ids=["clean", "one room"]
)
def test_small_galleries_turn_strangers_away(people, change, least_named):
    y, verifier = np.arange(2, 32).repeat(2), recipes.pretrained()[-1]
    X = SpeakerEmbedder().transform(change([load_audio(x) for x in people[::3, :2].ravel()]))
    for size in (1, 3, 10):
        rates = []
        for seed in range(30):
            rows = 2 * np.random.default_rng(seed).permutation(30)[:size]
            names = identify(clone(verifier).fit(take(X, rows), y[rows]), X, unknown=-1)
            rates.append(
                [np.mean(names[~np.isin(y, y[rows])] > 0), np.mean(names[rows + 1] == y[rows])]
            )
        strangers, members = np.mean(rates, axis=0)
        assert strangers < 0.02
        assert members > least_named - 0.02 * size
