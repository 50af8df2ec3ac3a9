"""What users do with a fitted model. Each task takes the model first."""

from spkrec.tasks._compare import compare
from spkrec.tasks._decisions import identify, top_speakers, verify
from spkrec.tasks._diarize import diarize
from spkrec.tasks._enrolment import enroll, remove_speaker
from spkrec.tasks._listener import Listener
from spkrec.tasks._trial_lists import score_trials
from spkrec.tasks._windows import score_windows

__all__ = [
    "Listener",
    "compare",
    "diarize",
    "enroll",
    "identify",
    "remove_speaker",
    "score_trials",
    "score_windows",
    "top_speakers",
    "verify",
]
