"""Fewer columns per frame, or per vector."""

from spkrec.reduction._framewise import Framewise
from spkrec.reduction._nap import NAP
from spkrec.reduction._pca import PCAReducer
from spkrec.reduction._rfe import SVMRFESelector

__all__ = ["NAP", "Framewise", "PCAReducer", "SVMRFESelector"]
