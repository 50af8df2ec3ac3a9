import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.stats import norm
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline

from spkrec import GMMSpeakerID, MFCCExtractor, PCAReducer, SVMRFESelector, SVMVerifier
from spkrec.metrics import (
    DETDisplay,
    ScoreDisplay,
    SearchDisplay,
    SelectionCurveDisplay,
    equal_error_rate,
    min_dcf,
    neg_eer_scorer,
)

AWKWARD = r"_Ke$ha \nonsense{ $5"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_det_of_two_systems(rng):
    y = np.arange(400_000) % 2
    scores = rng.normal(size=len(y))
    first = DETDisplay.from_predictions(y, scores + 2 * y, name=AWKWARD)
    second = DETDisplay.from_predictions(y, scores + 7 * y, name="good", ax=first.ax_)
    first.figure_.canvas.draw()
    assert first.eer == pytest.approx(equal_error_rate(y, scores + 2 * y))
    assert first.min_dcf == pytest.approx(min_dcf(y, scores + 2 * y))
    assert [text.get_text().split(": ")[0] for text in first.ax_.get_legend().texts] == [
        AWKWARD,
        "good",
    ]
    assert len(first.line_.get_xdata()) < 10_000
    low, high = first.ax_.get_xlim()
    assert low < 100 * second.eer < 100 * first.eer < high
    x = first.ax_.transData.transform([[100 * norm.cdf(z), 1] for z in (-3, -2, -1)])[:, 0]
    assert x[1] - x[0] == pytest.approx(x[2] - x[1])


@pytest.mark.parametrize("scores", [[0, 1], [1, 1], [1, 0], [-np.inf, 1]])
def test_degenerate_trials_can_be_drawn(scores):
    for display in (DETDisplay, ScoreDisplay):
        ax = display.from_predictions([0, 1], scores).ax_
        ax.figure.canvas.draw()
        assert ax.get_xlim()[0] < ax.get_xlim()[1]


def test_from_estimator(frames, voices):
    model = SVMVerifier(n_landmarks=32).fit(frames[::6], voices.target[::6])
    eer = DETDisplay.from_estimator(model, frames, voices.target).eer
    assert eer == pytest.approx(-neg_eer_scorer(model, frames, voices.target))
    display = ScoreDisplay.from_estimator(model, frames, voices.target, name=AWKWARD, threshold=0)
    display.figure_.canvas.draw()
    assert (len(display.targets), len(display.non_targets)) == (36, 180)
    assert display.ax_.get_title() == AWKWARD


def test_selection_curve_ranks_once_per_fold(voices, monkeypatch):
    X, y = voices.data, voices.target
    pipeline = make_pipeline(MFCCExtractor(8, deltas=0), SVMRFESelector(2), GMMSpeakerID(2))
    expected = cross_val_score(pipeline, X, y, cv=2)
    fits, fit = [], SVMRFESelector.fit
    monkeypatch.setattr(SVMRFESelector, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    display = SelectionCurveDisplay.from_estimator(pipeline, X, y, cv=2, name=AWKWARD)
    display.figure_.canvas.draw()
    assert len(fits) == 2
    np.testing.assert_array_equal(display.scores[1], expected)
    names = [label.get_text() for label in display.ax_.child_axes[0].get_xticklabels()]
    assert sorted(names) == sorted(pipeline[0].get_feature_names_out())
    assert not display.plot(display.ax_).ax_.child_axes
    with pytest.raises(ValueError, match="SVMRFESelector"):
        SelectionCurveDisplay.from_estimator(GMMSpeakerID(), X, y)


def test_a_search_as_heat_maps(vectors):
    grid = {"svm__C": [10, 0.1], "svm__gamma": ["scale", 0.01, 1], "pca__n_components": [2, 8]}
    pipeline = Pipeline([("pca", PCAReducer()), ("svm", SVMVerifier())])
    search = GridSearchCV(pipeline, grid, scoring=neg_eer_scorer, cv=2, refit=False)
    display = SearchDisplay.from_estimator(search.fit(vectors[0][:30], vectors[1][:30]))
    display.figure_.savefig("search.png")
    ax = display.axes_[1]
    assert (ax.get_title(), ax.get_xlabel()) == ("pca__n_components = 8", "svm__C")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["0.01", "1", "scale"]
    row = search.cv_results_["params"].index(
        {"svm__C": 10, "svm__gamma": 1, "pca__n_components": 8}
    )
    assert ax.images[0].get_array()[1, 1] == -search.cv_results_["mean_test_score"][row]
    assert f"{-search.cv_results_['mean_test_score'][row]:.1%}" in [x.get_text() for x in ax.texts]
    with pytest.raises(ValueError, match="no parameter 'C'"):
        display.plot(x="C")
