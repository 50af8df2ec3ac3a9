"""Finding a corpus's bad recordings before a long run does."""

from sklearn.utils import Bunch

from spkrec._base.types import Recording, Utterances
from spkrec._base.validation import as_items
from spkrec.audio._batch import map_recordings, read_recording
from spkrec.features._speech import MIN_SPEECH, listen


def find_unusable(
    X: Utterances,
    *,
    min_duration: float = 0.1,
    min_speech: float = MIN_SPEECH,
    sample_rate: int | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> list[Bunch]:
    """Read every recording, and list those that are missing, damaged, too short or not speech.

    Parameters
    ----------
    X : sequence of recordings
    min_duration : float, default=0.1
        In seconds.
    min_speech : float, default=0.75
        In seconds, as `verify` and `identify` need. Noise, tones and music hold none.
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

    def fault(item: Recording) -> str | None:
        try:
            sound = listen(read_recording(item, None, sample_rate))
        except (ValueError, OSError, ImportError) as error:
            return str(error)
        if sound.duration < min_duration:
            return f"it lasts {sound.duration:g} s, less than {min_duration:g} s. Remove it."
        if sound.speech == 0 or sound.speech < min_speech:
            return (
                f"it holds {sound.speech:.2f} s of speech, less than {min_speech:g} s. Remove it."
            )
        return None

    reasons = map_recordings(fault, X, n_jobs, verbose, "Checking")
    return [
        Bunch(index=index, recording=item, reason=reason)
        for index, (item, reason) in enumerate(zip(as_items(X), reasons, strict=True))
        if reason is not None
    ]
