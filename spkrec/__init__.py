"""Speaker recognition as scikit-learn estimators."""

from spkrec import channel, datasets, metrics, recipes
from spkrec._version import __version__ as __version__
from spkrec.audio import Audio, AudioFile, load_audio
from spkrec.embedding import (
    IVectorEmbedder,
    Mixture,
    ONNXEmbedder,
    SpeakerEmbedder,
    SupervectorEmbedder,
    train_ubm,
)
from spkrec.features import (
    CMVN,
    EnergyVAD,
    FilterbankExtractor,
    LPCCExtractor,
    MFCCExtractor,
    SileroVAD,
)
from spkrec.models import (
    CalibratedVerifier,
    CosineVerifier,
    FusedVerifier,
    GMMSpeakerID,
    GMMUBMVerifier,
    PLDAVerifier,
    SVMVerifier,
    TunedThresholdVerifierCV,
)
from spkrec.persistence import load, save
from spkrec.reduction import NAP, Framewise, PCAReducer, SVMRFESelector
from spkrec.tasks import (
    compare,
    enroll,
    identify,
    remove_speaker,
    score_trials,
    score_windows,
    top_speakers,
    verify,
)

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
    "SileroVAD",
    "SpeakerEmbedder",
    "SupervectorEmbedder",
    "TunedThresholdVerifierCV",
    "channel",
    "compare",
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
    "top_speakers",
    "train_ubm",
    "verify",
]
