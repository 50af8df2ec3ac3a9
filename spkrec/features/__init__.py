"""Recordings to frames: extractors, voice activity detection and normalisation."""

from spkrec.features._cmvn import CMVN
from spkrec.features._filterbank import FilterbankExtractor
from spkrec.features._lpcc import LPCCExtractor
from spkrec.features._mfcc import MFCCExtractor
from spkrec.features._silero import SileroVAD
from spkrec.features._vad import EnergyVAD

__all__ = [
    "CMVN",
    "EnergyVAD",
    "FilterbankExtractor",
    "LPCCExtractor",
    "MFCCExtractor",
    "SileroVAD",
]
