"""Classifiers, their thresholds, and the helpers that decide and enrol with them."""

from spkrec.models._calibration import CalibratedVerifier
from spkrec.models._cosine import CosineVerifier
from spkrec.models._decisions import identify, verify
from spkrec.models._fusion import FusedVerifier
from spkrec.models._gallery import enroll, remove_speaker
from spkrec.models._gmm import GMMSpeakerID
from spkrec.models._gmm_ubm import GMMUBMVerifier
from spkrec.models._plda import PLDAVerifier
from spkrec.models._svm import SVMVerifier
from spkrec.models._trial_lists import score_trials
from spkrec.models._windows import score_windows

__all__ = [
    "CalibratedVerifier",
    "CosineVerifier",
    "FusedVerifier",
    "GMMSpeakerID",
    "GMMUBMVerifier",
    "PLDAVerifier",
    "SVMVerifier",
    "enroll",
    "identify",
    "remove_speaker",
    "score_trials",
    "score_windows",
    "verify",
]
