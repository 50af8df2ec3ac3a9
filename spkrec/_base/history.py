"""How a Pipeline's training vectors were made, so that its verifier can make them again.

A threshold must be tried on voices that no step has learned from, but a Pipeline gives its last
step only the vectors. So `fit_transform` notes the steps and their input, for as long as the
vectors that it returned exist. The note is kept beside them, so that they stay a plain array or
table, and copies and pickles of them carry nothing more.
"""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from sklearn.base import clone


class History(NamedTuple):
    steps: tuple[Any, ...]  # unfitted, from the first that learned voices
    X: Any  # the input of the first


_histories: dict[int, History] = {}
_recording = ContextVar("recording", default=True)


def history_of(X: Any) -> History:
    return _histories.get(id(X), History((), X)) if _recording.get() else History((), X)


@contextmanager
def without_history() -> Iterator[None]:
    """For a caller that refits whole pipelines itself."""
    token = _recording.set(False)
    try:
        yield
    finally:
        _recording.reset(token)


class VoiceLearner:
    """A step that may fit the very voices it is trained on better than it fits a stranger's."""

    fit: Any
    transform: Any

    def _learns_voices(self) -> bool:
        """Whether this fitted step has learned from the enrolled speakers' whole utterances."""
        raise NotImplementedError

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Fit to X, then transform it."""
        result = self.fit(X, y, **fit_params).transform(X)
        steps, source = history_of(X)
        if steps or self._learns_voices():
            _histories[id(result)] = History((*steps, clone(self)), source)
            weakref.finalize(result, _histories.pop, id(result), None)
        return result
