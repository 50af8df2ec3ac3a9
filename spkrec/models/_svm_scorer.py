"""Training and scoring one SVM per speaker against shared impostor frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from spkrec._base.items import object_array
from spkrec._base.parallel import Workers, batches, frame_batches
from spkrec._base.types import Matrices
from spkrec._numerics.kernel_grid import Grid, GridMap, GridStep
from spkrec._numerics.kernel_svm import (
    KEPT_VALUES,
    NystroemSolver,
    Speaker,
    check_exact_size,
    solve_exact,
)
from spkrec._numerics.kernels import Kernel, KernelMap
from spkrec.gallery._gallery import Table, stacked
from spkrec.gallery._speech import Voices

_EXACT_SPEAKERS_PER_TASK = 8
_MOST_MEANS = 2**22  # kernel values that a task holds


@dataclass(frozen=True, eq=False, repr=False)
class SVMScorer:
    kernel: Kernel
    C: float
    solver: str
    landmarks: np.ndarray
    pool: np.ndarray  # of impostor frames, speaker by speaker
    pool_names: np.ndarray
    pool_starts: np.ndarray  # and the end
    grid: Grid | None = None

    @property
    def gamma(self) -> float:
        return self.kernel.gamma

    def _speakers(self, voices: Voices) -> list[Speaker]:
        spans = map(slice, self.pool_starts.tolist(), self.pool_starts[1:].tolist(), strict=False)
        own_rows = dict(zip(self.pool_names.tolist(), spans, strict=True))
        speakers = []
        for name, items in zip(voices.names.tolist(), voices.each(), strict=True):
            rows = slice(0, 0) if name is None else own_rows.get(str(name), slice(0, 0))
            if rows == slice(0, len(self.pool)):
                raise ValueError(
                    f"Every sampled impostor frame belongs to {name!r}. Add speech of other "
                    "speakers, or raise max_impostor_frames."
                )
            speakers.append(Speaker(list(items), rows))
        return speakers

    def make_models(self, voices: Voices, workers: Workers) -> Table:
        speakers = self._speakers(voices)
        sizes = [sum(map(len, speaker.items)) for speaker in speakers]
        if self.solver == "exact":
            check_exact_size(len(self.pool) + max(sizes))
            tasks = batches(speakers, sizes, _EXACT_SPEAKERS_PER_TASK * max(sizes[0], 2500))
            return stacked(workers.map(self._exact_models, tasks, "SVMs"))
        solver = NystroemSolver(self.kernel, self.landmarks, self.pool, self.C)
        tasks = batches(speakers, sizes, KEPT_VALUES // max(len(self.landmarks), 1024))
        if self.grid is None:
            return _expansions(np.concatenate(workers.map(solver, tasks, "SVMs")))
        step = GridStep(self.kernel, self.grid, self.landmarks, self.pool)
        parts = workers.map(partial(solver.refined, step), tasks, "SVMs")
        return stacked([_expansions(weights) | {"grid": grids} for weights, grids in parts])

    def _exact_models(self, speakers: Sequence[Speaker]) -> Table:
        shared, own, intercepts = zip(
            *solve_exact(self.kernel, self.pool, self.C, speakers), strict=True
        )
        frames = (np.concatenate(speaker.items, dtype=self.pool.dtype) for speaker in speakers)
        return {
            "coefficients": np.array(shared),
            "intercept": np.array(intercepts),
            "support": object_array([x[w != 0] for x, w in zip(frames, own, strict=True)]),
            "support_coefficients": object_array([w[w != 0] for w in own]),
        }

    def make_tests(self, items: np.ndarray, workers: Workers) -> Table:
        return {"frames": items}

    def score(self, tests: Table, models: Table, workers: Workers) -> np.ndarray:
        """One kernel block against the landmarks serves every speaker."""
        used = np.count_nonzero(models["coefficients"], axis=0) > 0
        used[0] = True
        shared = models["coefficients"][:, used]
        points = np.concatenate([self.landmarks[used], *models.get("support", ())])
        kernel_map, grid_map = KernelMap(self.kernel, points), None
        width = len(points)
        if self.grid is not None:
            grid_map, width = GridMap(self.kernel, self.grid), width + models["grid"].shape[1]

        def score(items: Matrices) -> np.ndarray:
            means, start = kernel_map.means(items), shared.shape[1]
            scores = means[:, :start] @ shared.T
            for column, own in enumerate(models.get("support_coefficients", ())):
                scores[:, column] += means[:, start : start + len(own)] @ own
                start += len(own)
            return scores + grid_map.means(items) @ models["grid"].T if grid_map else scores

        runs = frame_batches(tests["frames"])
        tasks = [task for run in runs for task in batches(run, [width] * len(run), _MOST_MEANS)]
        return np.concatenate(workers.map(score, tasks, "Scoring")) + models["intercept"]


def _expansions(weights: np.ndarray) -> Table:
    return {"coefficients": weights[:, :-1].copy(), "intercept": weights[:, -1].copy()}
