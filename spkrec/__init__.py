"""Speaker recognition as scikit-learn estimators."""

from importlib import import_module
from typing import TYPE_CHECKING

from spkrec._version import __version__ as __version__

if TYPE_CHECKING:
    from spkrec import channel, datasets, metrics, recipes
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
        SpeakerClustering,
        SVMVerifier,
        TunedThresholdVerifierCV,
    )
    from spkrec.persistence import load, save
    from spkrec.reduction import NAP, Framewise, PCAReducer, SVMRFESelector
    from spkrec.tasks import (
        Listener,
        compare,
        diarize,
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
    "Listener",
    "MFCCExtractor",
    "Mixture",
    "ONNXEmbedder",
    "PCAReducer",
    "PLDAVerifier",
    "SVMRFESelector",
    "SVMVerifier",
    "SileroVAD",
    "SpeakerClustering",
    "SpeakerEmbedder",
    "SupervectorEmbedder",
    "TunedThresholdVerifierCV",
    "channel",
    "compare",
    "datasets",
    "diarize",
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
_HOMES = ("audio", "features", "reduction", "embedding", "models", "tasks", "persistence")


def __getattr__(name: str) -> object:
    """Names are imported on first use, so that `spkrec --help` need not wait for scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module 'spkrec' has no attribute {name!r}")
    if name in ("channel", "datasets", "metrics", "recipes"):
        return import_module(f"spkrec.{name}")
    homes = (import_module(f"spkrec.{home}") for home in _HOMES)
    globals()[name] = next(getattr(home, name) for home in homes if name in home.__all__)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
