"""Frames to one vector per utterance."""

from spkrec._numerics.gmm import Mixture
from spkrec.embedding._ivector import IVectorEmbedder
from spkrec.embedding._onnx import ONNXEmbedder
from spkrec.embedding._speaker import SpeakerEmbedder
from spkrec.embedding._supervector import SupervectorEmbedder
from spkrec.embedding._ubm import train_ubm

__all__ = [
    "IVectorEmbedder",
    "Mixture",
    "ONNXEmbedder",
    "SpeakerEmbedder",
    "SupervectorEmbedder",
    "train_ubm",
]
