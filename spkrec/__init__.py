"""Speaker recognition as scikit-learn estimators."""

from spkrec import channel, datasets, metrics, recipes
from spkrec.audio import Audio, AudioFile, load_audio
from spkrec.embedding import IVectorEmbedder, Mixture, ONNXEmbedder, SupervectorEmbedder, train_ubm
from spkrec.features import CMVN, EnergyVAD, FilterbankExtractor, LPCCExtractor, MFCCExtractor
from spkrec.models import (
    CalibratedVerifier,
    CosineVerifier,
    FusedVerifier,
    GMMSpeakerID,
    GMMUBMVerifier,
    PLDAVerifier,
    SVMVerifier,
    enroll,
    identify,
    remove_speaker,
    score_trials,
    score_windows,
    verify,
)
from spkrec.persistence import load, save
from spkrec.reduction import NAP, Framewise, PCAReducer, SVMRFESelector

__version__ = "0.1.0"

__all__ = [
    "CMVN",
    "NAP",
    "Audio",
    "AudioFile",
    "CalibratedVerifier",
    "CosineVerifier",
    "EnergyVAD",
    "FilterbankExtractor",
    "Framewise",
    "FusedVerifier",
    "GMMSpeakerID",
    "GMMUBMVerifier",
    "IVectorEmbedder",
    "LPCCExtractor",
    "MFCCExtractor",
    "Mixture",
    "ONNXEmbedder",
    "PCAReducer",
    "PLDAVerifier",
    "SVMRFESelector",
    "SVMVerifier",
    "SupervectorEmbedder",
    "channel",
    "datasets",
    "enroll",
    "identify",
    "load",
    "load_audio",
    "metrics",
    "recipes",
    "remove_speaker",
    "save",
    "score_trials",
    "score_windows",
    "train_ubm",
    "verify",
]
