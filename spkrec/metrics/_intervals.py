"""Confidence intervals by a bootstrap over speakers, whose trials are not independent."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.labels import check_labels
from spkrec._base.parameters import check_between, check_count, draw_seed
from spkrec._base.types import Seed
from spkrec.metrics._rates import is_correct
from spkrec.metrics._trials import Trials


def _bootstrap(
    statistic: Callable[[np.ndarray], float],
    n_speakers: int,
    confidence: float,
    n_resamples: int,
    random_state: Seed,
) -> tuple[float, float]:
    """The percentile interval of a statistic of how often each speaker was drawn."""
    check_between("confidence", confidence, 0, 1)
    check_count("n_resamples", n_resamples)
    check_count("The number of speakers", n_speakers, 2)
    rng = np.random.default_rng(draw_seed(random_state))
    draws = rng.multinomial(n_speakers, np.full(n_speakers, 1 / n_speakers), size=n_resamples)
    tails = [(1 - confidence) / 2, (1 + confidence) / 2]
    low, high = np.nanquantile([statistic(counts) for counts in draws], tails)
    return float(low), float(high)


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
    return _bootstrap(
        lambda counts: counts @ right / (counts @ total),
        len(total),
        confidence,
        n_resamples,
        random_state,
    )


def eer_interval(
    y: ArrayLike,
    scores: ArrayLike,
    classes: ArrayLike,
    *,
    confidence: float = 0.95,
    n_resamples: int = 1000,
    random_state: Seed = 0,
) -> tuple[float, float]:
    """A confidence interval for the pooled EER. A drawn speaker brings its model and its tests.

    Parameters
    ----------
    y : array of shape (n_utterances,)
        Who speaks in each test recording, enrolled or not.
    scores : array of shape (n_utterances, n_speakers)
        From ``score_samples``.
    classes : array of shape (n_speakers,)
        The speaker of each column.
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
    scores, classes = np.asarray(scores), np.asarray(classes)
    labels = check_labels(y, len(scores))
    trials = Trials.from_labels(labels[:, None] == classes, scores)
    speakers, index = np.unique(np.concatenate([labels, classes]), return_inverse=True)
    rows, columns = np.divmod(scores.argsort(axis=None), len(classes))
    tested, modelled = index[rows], index[len(labels) + columns]
    same = tested == modelled
    target_speaker, tested, modelled = tested[same], tested[~same], modelled[~same]

    def resampled_eer(counts: np.ndarray) -> float:
        resample = Trials(
            trials.targets.repeat(counts[target_speaker]),
            trials.non_targets.repeat(counts[tested] * counts[modelled]),
        )
        return resample.equal_error_rate() if all(map(len, resample)) else np.nan

    return _bootstrap(resampled_eer, len(speakers), confidence, n_resamples, random_state)
