"""The scores that thresholds are learned from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

FEWEST_VOICES = 5
_KINDS = ("enrolled", "held_out", "background")


class NoThresholdError(ValueError):
    """The trials support no threshold. The message is the reason."""


@dataclass(frozen=True, eq=False, repr=False)
class NonTargets:
    """Recordings against the models of other speakers. NaN stands where there was no trial."""

    scores: np.ndarray  # (n_recordings, n_models); a large gallery's models are sampled
    voices: np.ndarray  # who speaks in each recording
    models: np.ndarray
    best: np.ndarray  # each recording's highest score, over the whole gallery
    rivals: np.ndarray  # whose model gave it

    @classmethod
    def of(cls, scores: np.ndarray, voices: np.ndarray, models: np.ndarray) -> Self:
        best = np.nan_to_num(scores, nan=-np.inf).argmax(axis=1)
        return cls(scores, voices, models, scores[np.arange(len(best)), best], models[best])

    def take(self, rows: np.ndarray | slice) -> Self:
        taken = {name: getattr(self, name)[rows] for name in ("scores", "voices", "best", "rivals")}
        return replace(self, **taken)

    @property
    def values(self) -> np.ndarray:
        return self.scores[~np.isnan(self.scores)]

    @property
    def n_voices(self) -> int:
        return len(np.unique(self.voices[~np.isnan(self.best)]))

    @property
    def n_pairs(self) -> float:
        """Of a voice and a model. The trials of one pair count for little more than one."""
        return len(self.values) * self.n_voices / max(int(np.isfinite(self.best).sum()), 1)


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """Everything that the rule needs to know of one gallery."""

    n_speakers: int
    enrolled: NonTargets  # the enrolled against each other
    held_out: NonTargets  # the same, by models that have not learned from the voice
    background: NonTargets
    targets: np.ndarray  # the lowest speaker's mean score, with the test left out and enrolled
    mismatch: float  # how unlike the background the enrolment sounds, in standard deviations
    modulation: float  # the enrolment's own, over all bands

    @classmethod
    def fused(cls, members: list[Self], weights: np.ndarray) -> Self:
        """The trials of a weighted sum of scores. The members have run the same trials."""
        first = members[0]

        def kind(name: str) -> NonTargets:
            n_rows = min(len(getattr(member, name).scores) for member in members)
            parts = [getattr(member, name).take(slice(n_rows)) for member in members]
            scores = np.tensordot(weights, [part.scores for part in parts], 1)
            if len(parts[0].models) == first.n_speakers:
                return NonTargets.of(scores, parts[0].voices, parts[0].models)
            # No sum of scores is above the sum of the best ones.
            return replace(parts[0], scores=scores, best=weights @ [part.best for part in parts])

        targets = weights @ [member.targets for member in members]
        mismatch = float(np.fmax.reduce([member.mismatch for member in members]))
        kinds = {name: kind(name) for name in _KINDS}
        return cls(
            first.n_speakers,
            **kinds,
            targets=targets,
            mismatch=mismatch,
            modulation=first.modulation,
        )

    def mapped(self, rescale: Callable[[np.ndarray], np.ndarray]) -> Self:
        """On another scale of scores."""
        kinds = {
            name: replace(kind, scores=rescale(kind.scores), best=rescale(kind.best))
            for name in _KINDS
            for kind in [getattr(self, name)]
        }
        return replace(self, targets=rescale(self.targets), **kinds)

    def mentions(self, speaker: np.ndarray) -> bool:
        kinds = self.enrolled, self.held_out
        named = [
            self.background.models,
            *(x for k in kinds for x in (k.voices, k.models, k.rivals)),
        ]
        return any(np.isin(speaker, labels).any() for labels in named)
