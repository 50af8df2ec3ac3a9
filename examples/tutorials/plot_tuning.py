"""
Tune an SVM verifier
====================

Search over C, gamma and the PCA size, and test whether the winner really beats the defaults. The
voices are synthetic; for yours, use ``load_folder`` with a folder per speaker and session.
"""

from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.pipeline import Pipeline

from spkrec import CMVN, EnergyVAD, LPCCExtractor, PCAReducer, SVMVerifier
from spkrec.channel import AddNoise
from spkrec.datasets import make_speakers
from spkrec.metrics import DETDisplay, SearchDisplay, eer_difference, neg_eer_scorer

voices = make_speakers(10, 9, duration=1.0, sample_rate=8000, n_sessions=3)
noisy = AddNoise((20, 35)).transform(voices.data)

# %%
# Extract features once
# ---------------------
# These steps learn nothing, so they can run before the search. One session is kept for the test.

front_end = Pipeline([("lpcc", LPCCExtractor()), ("vad", EnergyVAD()), ("cmvn", CMVN())])
frames, is_test = front_end.fit_transform(noisy), voices.session == "2"
X, X_test = ([x for x, held in zip(frames, is_test, strict=True) if held == k] for k in (0, 1))
y, y_test = voices.target[~is_test], voices.target[is_test]

# %%
# Search
# ------
# Each fold holds out whole sessions, and keeps every speaker in training.

default = Pipeline([("pca", PCAReducer()), ("svm", SVMVerifier())])
grid = {"svm__C": [0.1, 1, 10], "svm__gamma": [0.01, 0.1], "pca__n_components": [12, 36]}
search = GridSearchCV(default, grid, scoring=neg_eer_scorer, cv=StratifiedGroupKFold(2))
search.fit(X, y, groups=voices.session[~is_test])
display = SearchDisplay.from_estimator(search)

# %%
# Compare on the held-out session
# -------------------------------

default = clone(default).fit(X, y)
det = DETDisplay.from_estimator(default, X_test, y_test, name="Default")
det = DETDisplay.from_estimator(search, X_test, y_test, name="Tuned", ax=det.ax_, linestyle="--")

# %%
# If the interval holds 0, these few speakers cannot tell the two systems apart.

scores = search.score_samples(X_test), default.score_samples(X_test)
gain = eer_difference(y_test, *scores, default.classes_)
print(f"EER {gain.difference:+.1%} ({gain.low:+.1%} to {gain.high:+.1%}), p = {gain.p_value:.2f}")
