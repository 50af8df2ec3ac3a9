"""Codecs, noise and rooms: transformers from recordings to recordings, aligned in time."""

from spkrec.channel._amrwb import AMRWBCodec
from spkrec.channel._augmented import Augmented
from spkrec.channel._microphone import RandomEqualizer
from spkrec.channel._noise import AddNoise
from spkrec.channel._room import Reverberate
from spkrec.channel._telephone import TelephoneChannel

__all__ = [
    "AMRWBCodec",
    "AddNoise",
    "Augmented",
    "RandomEqualizer",
    "Reverberate",
    "TelephoneChannel",
]
