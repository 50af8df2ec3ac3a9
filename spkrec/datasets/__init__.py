"""Corpora, trial lists, stored features and synthetic voices."""

from spkrec.datasets._audit import find_unusable
from spkrec.datasets._folder import load_folder
from spkrec.datasets._frame_store import load_frames, store_frames
from spkrec.datasets._kaldi import load_kaldi
from spkrec.datasets._manifest import load_manifest
from spkrec.datasets._rttm import read_rttm, write_rttm
from spkrec.datasets._synthetic import make_speakers
from spkrec.datasets._timit import load_timit
from spkrec.datasets._trials import read_scores, read_trials, write_scores
from spkrec.datasets._vectors import read_vectors

__all__ = [
    "find_unusable",
    "load_folder",
    "load_frames",
    "load_kaldi",
    "load_manifest",
    "load_timit",
    "make_speakers",
    "read_rttm",
    "read_scores",
    "read_trials",
    "read_vectors",
    "store_frames",
    "write_rttm",
    "write_scores",
]
