"""Error rates, costs, scorers and plots. A higher score always means the same speaker."""

from spkrec.metrics._calibration import fit_calibration
from spkrec.metrics._costs import actual_dcf, cllr, min_cllr, min_dcf
from spkrec.metrics._det_display import DETDisplay
from spkrec.metrics._diarization import diarization_error_rate
from spkrec.metrics._intervals import cir_interval, eer_difference, eer_interval
from spkrec.metrics._rates import correct_identification_ratio, det_curve, equal_error_rate
from spkrec.metrics._score_display import ScoreDisplay
from spkrec.metrics._scorers import (
    cir_scorer,
    neg_eer_scorer,
    neg_min_dcf_scorer,
    verification_trials,
)
from spkrec.metrics._search_display import SearchDisplay
from spkrec.metrics._selection_display import SelectionCurveDisplay
from spkrec.metrics._turns_display import TurnsDisplay

__all__ = [
    "DETDisplay",
    "ScoreDisplay",
    "SearchDisplay",
    "SelectionCurveDisplay",
    "TurnsDisplay",
    "actual_dcf",
    "cir_interval",
    "cir_scorer",
    "cllr",
    "correct_identification_ratio",
    "det_curve",
    "diarization_error_rate",
    "eer_difference",
    "eer_interval",
    "equal_error_rate",
    "fit_calibration",
    "min_cllr",
    "min_dcf",
    "neg_eer_scorer",
    "neg_min_dcf_scorer",
    "verification_trials",
]
