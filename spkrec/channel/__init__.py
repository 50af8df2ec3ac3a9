"""Codecs, noise and rooms: transformers from recordings to recordings, aligned in time."""

from spkrec.channel._acoustic import AddNoise, RandomEqualizer, Reverberate
from spkrec.channel._amrwb import AMRWBCodec
from spkrec.channel._augmented import Augmented
from spkrec.channel._telephone import TelephoneChannel

__all__ = [
    "AMRWBCodec",
    "AddNoise",
    "Augmented",
    "RandomEqualizer",
    "Reverberate",
    "TelephoneChannel",
]
