"""
Three people, one clip each
===========================

Enrol three people, name them in other recordings, and follow them through a conversation. The
clips are LibriSpeech readers from the development data in ``SPKREC_DATA``; any files will do.
"""

import os
from pathlib import Path

import numpy as np

from spkrec import diarize, identify, load_audio, recipes
from spkrec.datasets import load_manifest
from spkrec.metrics import ScoreDisplay, TurnsDisplay, verification_trials

manifest = Path(os.environ["SPKREC_DATA"], "speech/chapters/manifest.csv")
first, later = (load_manifest(manifest, split=split) for split in ("enrol", "test"))
readers = dict(zip(["ann", "bob", "cy", "guest"], np.unique(first.target), strict=False))
clips = {name: later.data[later.target == reader] for name, reader in readers.items()}

# %%
# Enrol
# -----
# The guest is left out. The test clips are from other chapters than the enrolled ones.

names = ["ann", "bob", "cy"]
model = recipes.pretrained().fit([first.data[first.target == readers[x]][0] for x in names], names)
print(identify(model, [own[0] for own in clips.values()], unknown="a stranger"))

# %%
# How close was that?
# -------------------
# A claim passes to the right of the threshold, which aims at letting 1% of false ones through.

X = [clip for own in clips.values() for clip in own[:4]]
trials = verification_trials(model, X, np.repeat(list(clips), 4))
display = ScoreDisplay.from_predictions(*trials, threshold=model[-1].threshold_, bins=25)

# %%
# Who speaks when
# ---------------

order = ["ann", "guest", "bob", "ann", "cy", "guest", "bob"]
talk = [load_audio(clips[name][turn]).samples for turn, name in enumerate(order)]
edges = np.cumsum([0, *map(len, talk)]) / 16000
turns = diarize(model, (np.concatenate(talk), 16000))
truth = {"start": edges[:-1], "end": edges[1:], "speaker": order}
display = TurnsDisplay.from_predictions(turns, reference=truth)
