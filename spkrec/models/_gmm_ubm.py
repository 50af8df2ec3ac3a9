"""Verification by likelihood ratios against a universal background model."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from spkrec._base.parallel import parallel_map
from spkrec._base.parameters import check_between, check_count
from spkrec._numerics.gmm import Mixture, centre_of, densities, map_offsets, top_component_scorer
from spkrec.embedding._ubm import given_or_trained
from spkrec.models._verifier import Model, ModelVerifier
from spkrec.models._voices import Items


class GMMUBMVerifier(ModelVerifier):
    """Adapt a universal background model (UBM) to each speaker, and score likelihood ratios.

    X holds a (n_frames, n_features) matrix per utterance. A score is the mean over frames of the
    log-likelihood ratio between the speaker's model and the UBM.

    Parameters
    ----------
    n_components : int, default=256
    relevance : float, default=16
        MAP adaptation moves a mean halfway once it has seen this many frames.
    n_top : int, default=5
        Only each frame's likeliest UBM components are evaluated.
    ubm : Mixture, default=None
        From `train_ubm`, or another model's ``ubm_``; it survives cloning. By default one is
        trained on the background, or without one on all speakers.
    background, normalization, cohort_size, false_accept_rate, threshold
        As for `SVMVerifier`.
    random_state : int or RandomState, default=0
    n_jobs : int, default=None
    verbose : int, default=0

    Attributes
    ----------
    ubm_ : Mixture
    classes_, speakers_, threshold_, identify_threshold_
        As for `SVMVerifier`.

    References
    ----------
    D. A. Reynolds, T. F. Quatieri and R. B. Dunn, "Speaker verification using adapted Gaussian
    mixture models", Digital Signal Processing, 2000.

    Examples
    --------
    >>> import numpy as np
    >>> from spkrec import GMMUBMVerifier
    >>> rng = np.random.default_rng(0)
    >>> X = [rng.normal(mean, size=(100, 4)) for mean in (0, 1, 1)]
    >>> GMMUBMVerifier(2).fit(X[:2], ["ann", "bob"]).predict(X[2:])
    array(['bob'], dtype='<U3')
    """

    def __init__(
        self,
        n_components: int = 256,
        *,
        relevance: float = 16,
        n_top: int = 5,
        ubm: Mixture | None = None,
        background: Any = None,
        normalization: str | None = None,
        cohort_size: int = 100,
        false_accept_rate: float = 0.01,
        threshold: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.relevance = relevance
        self.n_top = n_top
        self.ubm = ubm
        self.background = background
        self.normalization = normalization
        self.cohort_size = cohort_size
        self.false_accept_rate = false_accept_rate
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_training(self, items: Items) -> None:
        check_between("relevance", self.relevance)
        check_count("n_top", self.n_top)

    def _needs_impostors(self) -> bool:
        return self.ubm is None

    def _fit_shared(self, voices: dict[Any, Items]) -> None:
        items = [item for own in voices.values() for item in own]
        self.ubm_ = given_or_trained(self, items, self.n_components)

    def _make_models(self, voices: dict[Any, Items]) -> list[Model]:
        speakers = list(voices.values())
        dtype = speakers[0][0].dtype
        prepared = densities(self.ubm_, centre_of(self.ubm_), dtype)
        adapt = partial(map_offsets, mixture=self.ubm_, prepared=prepared, relevance=self.relevance)
        adapted = parallel_map(adapt, speakers, self.n_jobs, self.verbose, "Adapting")
        return [{"offsets": offsets.astype(dtype)} for offsets in adapted]

    def _scorer(self, models: Sequence[Model]) -> Callable[[Items], np.ndarray]:
        offsets = np.array([model["offsets"] for model in models])
        return top_component_scorer(self.ubm_, offsets, self.n_top)
