"""Features on disk, for corpora larger than memory."""

from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator

from spkrec._base.items import log_energy_of, make_frames, object_array
from spkrec._base.parallel import progress
from spkrec._base.types import FilePath, Utterances
from spkrec._base.validation import check_recordings
from spkrec.features._extractor import Extractor

_RECORDINGS_PER_PASS = 128


def store_frames(
    front_end: BaseEstimator, X: Utterances, path: FilePath, *, verbose: int = 0
) -> np.ndarray:
    """Extract features into a new folder, a few recordings at a time, and map them into memory.

    Parameters
    ----------
    front_end : extractor, or Pipeline from recordings to frames
        Fitted, or with ``sample_rate`` set.
    X : sequence of n_utterances recordings
    path : path
        A folder that is new or empty.
    verbose : int, default=0

    Returns
    -------
    ndarray of shape (n_utterances,)
        As from `load_frames`.

    Examples
    --------
    >>> from spkrec import MFCCExtractor
    >>> from spkrec.datasets import make_speakers, store_frames
    >>> frames = store_frames(MFCCExtractor(sample_rate=16000), make_speakers(2, 1).data, "mfcc")
    >>> frames[0].shape
    (298, 63)
    """
    items, path = check_recordings(X), Path(path)
    for step in (front_end, *front_end.get_params().values()):
        if isinstance(step, Extractor) and not getattr(step, "sample_rate_", step.sample_rate):
            raise ValueError("Fit the extractor first, or set its sample_rate=.")
    path.mkdir(parents=True, exist_ok=True)
    if any(path.iterdir()):
        raise FileExistsError(
            f"{path} is not empty. Open it with load_frames, or use a new folder."
        )
    starts, lengths = range(0, len(items), _RECORDINGS_PER_PASS), []
    files = [path / "frames.f32", path / "log_energy.f32"]
    try:
        with (
            files[0].open("wb") as values,
            files[1].open("wb") as energies,
            progress("Storing", len(starts), verbose) as advance,
        ):
            for start in starts:
                for frames in _extract(front_end, items, start):
                    values.write(np.ascontiguousarray(frames, dtype="<f4").data)
                    energies.write(frames.log_energy.astype("<f4").data)
                    lengths.append(len(frames))
                advance()
    except BaseException:
        for file in files:
            file.unlink(missing_ok=True)
        raise
    np.savez(path / "index.npz", lengths=lengths, frame_step=frames.frame_step)
    return load_frames(path)


def _extract(front_end: BaseEstimator, items: list, start: int) -> list:
    try:
        extracted = front_end.transform(items[start : start + _RECORDINGS_PER_PASS])
    except ValueError as error:
        raise ValueError(f"Counting from recording {start}, {error}") from error
    if log_energy_of(extracted[0]) is None:
        raise ValueError("The front end must give frames: an extractor, and no embedder.")
    return extracted


def load_frames(path: FilePath) -> np.ndarray:
    """Open the features that `store_frames` wrote, without reading them.

    Parameters
    ----------
    path : path

    Returns
    -------
    ndarray of shape (n_utterances,)
        Of read-only, memory-mapped (n_frames, n_features) matrices that remember their energy.

    Examples
    --------
    >>> from spkrec import MFCCExtractor
    >>> from spkrec.datasets import load_frames, make_speakers, store_frames
    >>> _ = store_frames(MFCCExtractor(sample_rate=16000), make_speakers(2, 1).data, "mfcc")
    >>> len(load_frames("mfcc"))
    2
    """
    path = Path(path)
    with np.load(path / "index.npz") as index:
        cuts, frame_step = np.cumsum(index["lengths"]), float(index["frame_step"])
    values, energies = (
        np.split(np.asarray(np.memmap(path / name, "<f4", "r")).reshape(cuts[-1], -1), cuts[:-1])
        for name in ("frames.f32", "log_energy.f32")
    )
    pairs = zip(values, energies, strict=True)
    return object_array([make_frames(matrix, energy[:, 0], frame_step) for matrix, energy in pairs])
