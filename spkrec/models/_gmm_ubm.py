"""Verification by likelihood ratios against a universal background model."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from spkrec._base.parallel import Workers, frame_batches
from spkrec._base.parameters import check_between, check_count
from spkrec._base.types import Background, Seed
from spkrec._numerics.gmm import Mixture, centre_of, densities, map_offsets, top_component_scorer
from spkrec.embedding._ubm import given_or_trained
from spkrec.gallery._gallery import Table
from spkrec.gallery._speech import Speech, Voices
from spkrec.models._gallery_verifier import GalleryVerifier
from spkrec.models._scorer import learned


@dataclass(frozen=True, eq=False, repr=False)
class GMMUBMScorer:
    ubm: Mixture
    relevance: float
    n_top: int

    def make_models(self, voices: Voices, workers: Workers) -> Table:
        dtype = voices.items[0].dtype
        prepared = densities(self.ubm, centre_of(self.ubm), dtype)
        adapt = partial(map_offsets, mixture=self.ubm, prepared=prepared, relevance=self.relevance)
        return {"offsets": np.array(workers.map(adapt, voices.each(), "Adapting"), dtype)}

    def make_tests(self, items: np.ndarray, workers: Workers) -> Table:
        return {"frames": items}

    def score(self, tests: Table, models: Table, workers: Workers) -> np.ndarray:
        ratios = top_component_scorer(self.ubm, models["offsets"], self.n_top)
        return np.concatenate(workers.map(ratios, frame_batches(tests["frames"]), "Scoring"))


class GMMUBMVerifier(GalleryVerifier):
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
    background : label or collection of labels, default=None
        Labels in y that are impostors only. By default the other speakers are the impostors.
    normalization : {None, "z", "t", "s", "as"}, default=None
        Standardise scores against the background: by model, by test, both, or adaptively both.
    cohort_size : int, default=100
        The number of highest cohort scores that "as" uses.
    false_accept_rate : float, default=0.01
        The share of strangers to accept.
    threshold : float, default=None
        Use this threshold, and learn none.
    random_state : int or RandomState, default=0
    n_jobs : int, default=None
    verbose : int, default=0

    Attributes
    ----------
    ubm_ : Mixture
    classes_ : ndarray of shape (n_classes,)
    speakers_ : ndarray of shape (n_speakers,)
    threshold_, identify_threshold_ : float, or None if there are too few impostors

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

    ubm_ = learned("ubm", "The universal background model.")

    def __init__(
        self,
        n_components: int = 256,
        *,
        relevance: float = 16,
        n_top: int = 5,
        ubm: Mixture | None = None,
        background: Background = None,
        normalization: str | None = None,
        cohort_size: int = 100,
        false_accept_rate: float = 0.01,
        threshold: float | None = None,
        random_state: Seed = 0,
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

    def _check_training(self, items: np.ndarray) -> None:
        check_between("relevance", self.relevance)
        check_count("n_top", self.n_top)

    def _needs_impostors(self) -> bool:
        return self.ubm is None

    def scorer_learns(self) -> bool:
        return self.ubm is None

    def learn_scorer(self, speech: Speech, names: np.ndarray, workers: Workers) -> GMMUBMScorer:
        ubm = given_or_trained(self, speech.grouped().items, self.n_components)
        return GMMUBMScorer(ubm, self.relevance, self.n_top)
