"""Confidence intervals by a bootstrap over speakers, whose trials are not independent."""

from collections.abc import Callable, Mapping
from typing import cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.utils import Bunch

from spkrec._base.labels import check_labels
from spkrec._base.parameters import check_between, check_count, draw_seed
from spkrec._base.types import Label, Seed
from spkrec.metrics._rates import is_correct
from spkrec.metrics._trials import Trials

type TrialList = Mapping[str, ArrayLike]
type Statistic = Callable[[np.ndarray], float]  # of how often each speaker was drawn


def _bootstrap(
    statistic: Statistic, n_speakers: int, n_resamples: int, random_state: Seed
) -> np.ndarray:
    check_count("n_resamples", n_resamples)
    check_count("The number of speakers", n_speakers, 2)
    rng = np.random.default_rng(draw_seed(random_state))
    draws = rng.multinomial(n_speakers, np.full(n_speakers, 1 / n_speakers), size=n_resamples)
    values = np.array([statistic(counts) for counts in draws])
    return values[~np.isnan(values)]


def _interval(values: np.ndarray, confidence: float) -> tuple[float, float]:
    low, high = np.quantile(values, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)


def _speakers_in_list(trials: TrialList, known: Mapping[str, Label] | None) -> np.ndarray:
    """The numbers of the modelled and of the tested speakers, of shape (2, n_trials)."""
    ids, sides = np.unique([trials["enrol"], trials["test"]], return_inverse=True)
    sides = sides.reshape(2, -1)
    if known is not None:
        if missing := [name for name in ids.tolist() if name not in known]:
            raise ValueError(f"classes has no speaker for the id {missing[0]!r}. Add it.")
        return np.unique([known[name] for name in ids.tolist()], return_inverse=True)[1][sides]
    links = sides[:, np.asarray(trials["target"], bool)]
    graph = coo_array((np.ones(links.shape[1]), tuple(links)), shape=(len(ids), len(ids)))
    return connected_components(graph, directed=False)[1][sides]


def _weighted_eer(is_target: np.ndarray, scores: ArrayLike, speakers: np.ndarray) -> Statistic:
    trials, order = Trials.from_labels(is_target, scores), np.argsort(scores, axis=None)
    same, speakers = is_target.ravel()[order], speakers.reshape(2, -1)[:, order]
    own, (modelled, tested) = speakers[0, same], speakers[:, ~same]

    def eer(counts: np.ndarray) -> float:
        resample = Trials(
            trials.targets.repeat(counts[own]),
            trials.non_targets.repeat(counts[tested] * counts[modelled]),
        )
        return resample.equal_error_rate() if all(map(len, resample)) else np.nan

    return eer


def _weighted_eers(
    y: ArrayLike | TrialList, systems: list[ArrayLike], classes: object
) -> tuple[list[Statistic], int]:
    if isinstance(y, Mapping) or hasattr(y, "columns"):
        if (trials := cast(TrialList, y)).get("target") is None:
            raise ValueError("The trial list has no labels, so there is no EER.")
        is_target = np.asarray(trials["target"], bool)
        speakers = _speakers_in_list(trials, cast(Mapping[str, Label] | None, classes))
    elif classes is None:
        raise ValueError("Give the speaker of each column as classes, or a trial list as y.")
    else:
        labels, columns = check_labels(y, len(np.asarray(systems[0]))), np.asarray(classes)
        index = np.unique(np.concatenate([columns, labels]), return_inverse=True)[1]
        speakers = np.array(np.meshgrid(*np.split(index, [len(columns)])))
        is_target = labels[:, None] == columns
    return [_weighted_eer(is_target, x, speakers) for x in systems], int(speakers.max()) + 1


def cir_interval(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    confidence: float = 0.95,
    n_resamples: int = 1000,
    random_state: Seed = 0,
) -> tuple[float, float]:
    """A confidence interval for the CIR, resampling the test speakers.

    Parameters
    ----------
    y_true, y_pred : array of shape (n_utterances,)
    confidence : float, default=0.95
    n_resamples : int, default=1000
    random_state : int or RandomState, default=0

    Returns
    -------
    low, high : float

    References
    ----------
    R. M. Bolle, N. K. Ratha and S. Pankanti, "Error analysis of pattern recognition systems:
    the subsets bootstrap", 2004.

    Examples
    --------
    >>> from spkrec.metrics import cir_interval
    >>> cir_interval(["a", "a", "b", "b"], ["a", "a", "b", "a"])
    (0.5, 1.0)
    """
    labels = check_labels(y_true, len(np.asarray(y_pred)))
    speaker = np.unique(labels, return_inverse=True)[1]
    right, total = np.bincount(speaker, is_correct(labels, y_pred)), np.bincount(speaker)
    check_between("confidence", confidence, 0, 1)

    def cir(counts: np.ndarray) -> float:
        return float(counts @ right / (counts @ total))

    return _interval(_bootstrap(cir, len(total), n_resamples, random_state), confidence)


def eer_interval(
    y: ArrayLike | TrialList,
    scores: ArrayLike,
    classes: ArrayLike | Mapping[str, Label] | None = None,
    *,
    confidence: float = 0.95,
    n_resamples: int = 1000,
    random_state: Seed = 0,
) -> tuple[float, float]:
    """A confidence interval for the pooled EER. A drawn speaker brings its model and its tests.

    Parameters
    ----------
    y : array of shape (n_utterances,), or a trial list
        Who speaks in each test recording, enrolled or not; or a Bunch from `read_trials`.
    scores : array of shape (n_utterances, n_speakers), or (n_trials,)
        From ``score_samples``, or from `score_trials`.
    classes : array of shape (n_speakers,), or mapping, default=None
        The speaker of each column; for a trial list, of each id. By default, ids that target
        trials link are one speaker.
    confidence : float, default=0.95
    n_resamples : int, default=1000
    random_state : int or RandomState, default=0

    Returns
    -------
    low, high : float

    References
    ----------
    N. Poh and S. Bengio, "Estimating the confidence interval of expected performance curve in
    biometric authentication using joint bootstrap", ICASSP 2007.

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec.metrics import eer_interval
    >>> eer_interval(["a", "b", "c"], np.eye(3), ["a", "b", "c"])
    (0.0, 0.0)
    """
    check_between("confidence", confidence, 0, 1)
    (eer,), n_speakers = _weighted_eers(y, [scores], classes)
    return _interval(_bootstrap(eer, n_speakers, n_resamples, random_state), confidence)


def eer_difference(
    y: ArrayLike | TrialList,
    scores: ArrayLike,
    other_scores: ArrayLike,
    classes: ArrayLike | Mapping[str, Label] | None = None,
    *,
    confidence: float = 0.95,
    n_resamples: int = 1000,
    random_state: Seed = 0,
) -> Bunch:
    """Test whether two systems differ in EER, by a paired bootstrap over speakers.

    Parameters
    ----------
    y : array of shape (n_utterances,), or a trial list
        Who speaks in each test recording; or a Bunch from `read_trials`.
    scores, other_scores : array of shape (n_utterances, n_speakers), or (n_trials,)
        Of the two systems, on the same trials.
    classes : array of shape (n_speakers,), or mapping, default=None
        The speaker of each column; for a trial list, of each id. By default, ids that target
        trials link are one speaker.
    confidence : float, default=0.95
    n_resamples : int, default=1000
    random_state : int or RandomState, default=0

    Returns
    -------
    Bunch
        The ``difference``, negative if the first system is better; its interval ``low`` and
        ``high``; and the two-sided ``p_value``.

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec.metrics import eer_difference
    >>> eer_difference(list("abcdef"), np.eye(6), np.ones((6, 6)), list("abcdef")).difference
    -0.5
    """
    check_between("confidence", confidence, 0, 1)
    (first, second), n_speakers = _weighted_eers(y, [scores, other_scores], classes)
    drawn = _bootstrap(lambda x: first(x) - second(x), n_speakers, n_resamples, random_state)
    n_against = min(np.count_nonzero(drawn >= 0), np.count_nonzero(drawn <= 0))
    (low, high), everyone = _interval(drawn, confidence), np.ones(n_speakers, int)
    return Bunch(
        difference=first(everyone) - second(everyone),
        low=low,
        high=high,
        p_value=min(2 * (int(n_against) + 1) / (len(drawn) + 1), 1.0),
    )
