import sys

import pytest

from spkrec.metrics import DETDisplay


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        DETDisplay.from_predictions([0, 1], [0, 1])
