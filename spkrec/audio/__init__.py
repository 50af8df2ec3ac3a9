"""Decoding and resampling."""

from spkrec._base.items import Audio, AudioFile
from spkrec.audio._load import load_audio

__all__ = ["Audio", "AudioFile", "load_audio"]
