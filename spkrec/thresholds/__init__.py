"""Trials with held-out voices, and the rule from their scores to thresholds."""
