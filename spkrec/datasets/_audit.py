"""Finding a corpus's bad recordings before a long run does."""

from typing import Any

from sklearn.utils import Bunch

from spkrec._base.validation import as_items
from spkrec.audio._batch import map_recordings, read_recording


def find_unusable(
    X: Any,
    *,
    min_duration: float = 0.1,
    sample_rate: int | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> list[Bunch]:
    """Read every recording, and list those that are missing, damaged, silent or too short.

    Parameters
    ----------
    X : sequence of recordings
    min_duration : float, default=0.1
        In seconds.
    sample_rate : int, default=None
        The rate of bare arrays.
    n_jobs : int, default=None
    verbose : int, default=0

    Returns
    -------
    list of Bunch
        Each with the recording's ``index`` in X, the ``recording``, and the ``reason``.

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec.datasets import find_unusable
    >>> [bad.reason for bad in find_unusable([(np.zeros(8000), 8000)])]
    ['the recording is silent: all its samples are equal. Remove it.']
    """

    def fault(item: Any) -> str | None:
        try:
            duration = read_recording(item, None, sample_rate).duration
        except (ValueError, OSError, ImportError) as error:
            return str(error)
        if duration < min_duration:
            return f"it lasts {duration:g} s, less than {min_duration:g} s. Remove it."
        return None

    reasons = map_recordings(fault, X, n_jobs, verbose, "Checking")
    return [
        Bunch(index=index, recording=item, reason=reason)
        for index, (item, reason) in enumerate(zip(as_items(X), reasons, strict=True))
        if reason is not None
    ]
