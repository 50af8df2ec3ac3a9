"""Scorers, the classifiers that keep a gallery of their models, and the meta-estimators."""

from spkrec.models._calibration import CalibratedVerifier
from spkrec.models._clustering import SpeakerClustering
from spkrec.models._cosine import CosineVerifier
from spkrec.models._fusion import FusedVerifier
from spkrec.models._gmm import GMMSpeakerID
from spkrec.models._gmm_ubm import GMMUBMVerifier
from spkrec.models._plda import PLDAVerifier
from spkrec.models._svm import SVMVerifier
from spkrec.models._tuned import TunedThresholdVerifierCV

__all__ = [
    "CalibratedVerifier",
    "CosineVerifier",
    "FusedVerifier",
    "GMMSpeakerID",
    "GMMUBMVerifier",
    "PLDAVerifier",
    "SVMVerifier",
    "SpeakerClustering",
    "TunedThresholdVerifierCV",
]
