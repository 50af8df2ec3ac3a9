"""Telling speech from noise, tones, music and snippets, before it is taken for anyone's voice."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.fft import next_fast_len, rfft

from spkrec._base.items import Audio, Sound, source_of
from spkrec._base.labels import group_by_label
from spkrec._base.validation import describe
from spkrec.features._framing import Framing, windowed_blocks
from spkrec.features._vad import DECIBEL, active_frames

MIN_SPEECH = 0.75

_STEP = 0.02
_PIECE_SECONDS = 30
_USUAL_LEVEL = 0.25
_TOP_BIN = 256  # frames of 32 ms put a bin every 31 Hz
_BAND_BINS = np.array([3, 10, 16, 24, 34, 45, 59, 77, 96, 122])  # 100 to 3800 Hz
_MODULATION_BANDS = np.array([0.01, 0.08, 0.22, 0.5])  # lower edges, as shares of the spectrum
_SYLLABLE_SECONDS = 0.1
_DIGITAL_SILENCE = 65 * DECIBEL

# Each cue rules out other sounds. Speech usually has four times its least value, or more.
_LEAST_LEVEL_CHANGE = 2 * DECIBEL  # over a syllable; steady noise and sirens have none
_LEAST_ENVELOPE_CHANGE = 1.2 * DECIBEL  # clicks, hum and modulated noise keep their colour
_LEAST_NEIGHBOUR = 0.05  # the power beside the strongest harmonic; a beep stands alone
_LEAST_GLIDE = 0.45 * DECIBEL  # pitch movement times level change; notes are held
_LEAST_LOW_SHARE = 0.01  # of the power, under 500 Hz; an echo hides a siren from the other cues
DOUBTFUL = 0.4  # of a cue's least value

_NOTHING = np.full(len(_MODULATION_BANDS), np.nan)


def _quantile(values: np.ndarray, share: float) -> float:
    """A tenth of the time of NumPy's, on a few hundred values."""
    return float(np.sort(values)[int(share * len(values))])


def _envelope_change(bands: np.ndarray, level: np.ndarray, pairs: np.ndarray) -> float:
    """How far the spectral envelope moves, apart from what the level or chance explains."""
    shape = np.log(bands / np.exp(level)[:, None] + 1e-3)
    shape -= shape.mean(axis=0)
    level = level - level.mean()
    shape -= np.outer(level, level @ shape / (level @ level + 1e-9))  # the noise floor's share
    return max(float(np.mean(shape[pairs] * shape[pairs + 2])), 0) ** 0.5


def _neighbour(power: np.ndarray) -> float:
    distance = np.abs(np.arange(power.shape[1]) - power.argmax(axis=1)[:, None])
    return _quantile(np.vecdot(power, (distance > 2) & (distance <= 13)) / power.max(axis=1), 0.6)


def _pitch_movement(power: np.ndarray) -> float:
    """How unlike a frame's harmonics are to those 60 ms before, and to those 60 ms after."""
    peaks = np.log(np.maximum(power, 1e-3 * power.max(axis=1, keepdims=True)))
    comb = 2 * peaks[:, 2:-2] - peaks[:, :-4] - peaks[:, 4:]
    comb /= np.sqrt(np.vecdot(comb, comb))[:, None] + 1e-9
    alike, ends = np.vecdot(comb[3:], comb[:-3]), np.zeros(3)
    return _quantile(1 - np.maximum(np.append(alike, ends), np.append(ends, alike)), 0.65)


def _is_narrow(spectrum: np.ndarray) -> bool:
    """Whether 4.6 to 7 kHz holds only leakage, and lies below a cliff: a dull voice has none."""
    high = spectrum[147:224].sum()
    return bool(high < 10**-4.7 * spectrum.sum() and high < 10**-1.9 * spectrum[70:108].sum())


def warn_if_narrow(
    X: Sequence[object], sounds: Sequence[Sound | None], remedy: str, above_share: float = 0
) -> None:
    narrow = [x for x, sound in zip(X, sounds, strict=True) if sound and sound.is_narrow]
    if len(narrow) > above_share * len(X):
        which = source_of(narrow[0]) or "a recording"
        which += f" and {len(narrow) - 1} more of these {len(X)}" if len(narrow) > 1 else ""
        warnings.warn(
            f"There is nothing above 4 kHz in {which}, as on a telephone, so the upper band is "
            f"empty and scores suffer. For such audio, {remedy}.",
            stacklevel=2,
        )


def _listen_to_piece(samples: np.ndarray, framing: Framing) -> Sound:
    duration = len(samples) / framing.sample_rate
    blocks = windowed_blocks(samples - samples.mean(), framing, framing.length, preemphasis=0)
    spectra = np.concatenate([np.abs(rfft(block)[:, :_TOP_BIN]) for _, block in blocks])
    spectra = np.square(spectra / (spectra.max() or 1)) + np.float32(1e-9)
    edges = _BAND_BINS[spectra.shape[1] > _BAND_BINS]
    bands = np.add.reduceat(spectra[:, : edges[-1]], edges[:-1], axis=1)
    level = np.log(bands.sum(axis=1))
    heard = level > level.max() - _DIGITAL_SILENCE  # zeros say nothing of the noise floor
    spectra, bands, level = spectra[heard], bands[heard], level[heard]
    active = np.count_nonzero(active_frames(level, _STEP, 40)) * _STEP

    top, floor = np.sort(level)[[-1 - min(5, len(level) // 10), len(level) // 10]]
    is_loud = level > max(top - 25 * DECIBEL, min(floor + 6 * DECIBEL, top - 6 * DECIBEL))
    loud = np.flatnonzero(is_loud)
    pairs = np.flatnonzero(loud[2:] - loud[:-2] == 2)
    if len(pairs) < 3:
        return Sound(duration, active, 0, _NOTHING)
    later = np.minimum(loud + round(_SYLLABLE_SECONDS / _STEP), len(level) - 1)
    level_change = _quantile(np.abs(level[later] - level[loud]), 0.6)
    power = spectra[loud, edges[0] : edges[-1]]
    likeness = min(
        level_change / _LEAST_LEVEL_CHANGE,
        _envelope_change(bands[loud], level[loud], pairs) / _LEAST_ENVELOPE_CHANGE,
        _neighbour(power) / _LEAST_NEIGHBOUR,
        _pitch_movement(power) * min(level_change, 8 * DECIBEL) / _LEAST_GLIDE,
        _quantile(bands[loud, :2].sum(axis=1) / np.exp(level[loud]), 0.9) / _LEAST_LOW_SHARE,
    )
    wide = np.log(np.add.reduceat(spectra, (_MODULATION_BANDS * spectra.shape[1]).astype(int), 1))
    changes = np.abs(wide[3:] - wide[:-3])[is_loud[3:] | is_loud[:-3]]
    modulation = np.log(changes.mean(axis=0) + 1e-3)
    return Sound(duration, active, likeness, modulation, _is_narrow(spectra.mean(axis=0)))


def listen(audio: Audio) -> Sound:
    """How much of a recording is speech. A long one is judged piece by piece."""
    samples, rate = audio
    framing = Framing(next_fast_len(round(0.032 * rate), real=True), round(_STEP * rate), rate)
    if len(samples) < framing.length:
        return Sound(audio.duration, 0, 0, _NOTHING)
    pieces = np.array_split(samples, 1 + len(samples) // (_PIECE_SECONDS * rate))
    return combined([_listen_to_piece(piece, framing) for piece in pieces])


def combined(pieces: Sequence[Sound]) -> Sound:
    """A recording is as much like speech as its best piece."""
    best = max(pieces, key=lambda piece: piece.likeness)
    active = sum(piece.active for piece in pieces if piece.likeness >= min(best.likeness, 1))
    return best._replace(duration=sum(piece.duration for piece in pieces), active=active)


def at_usual_level(samples: np.ndarray) -> np.ndarray:
    """Without an offset, and with the louder parts at the level of an ordinary recording."""
    centred = samples - samples.mean(dtype=np.float64).astype(np.float32)
    blocks = centred[: len(centred) // 512 * 512].reshape(-1, 512)
    power = _quantile(np.vecdot(blocks, blocks) / 512, 0.9) if len(blocks) else 0
    return centred * np.float32(_USUAL_LEVEL / ((power or centred.var()) ** 0.5 or 1))


def is_accept_or_reject(y: ArrayLike | None) -> bool:
    """Whether `predict` may be a two-class decision, which must be told what is speech."""
    return y is not None and len(set(np.ravel(y).tolist())) <= 2


def speech_in_contour(log_energy: np.ndarray, frame_step: float) -> float:
    """The seconds of speech, where only the frames' energy is left to tell by."""
    heard = log_energy[log_energy > log_energy.max() - _DIGITAL_SILENCE]
    active = heard[active_frames(heard, frame_step, dynamic_range=40)]
    lag = max(round(_SYLLABLE_SECONDS / frame_step), 1)
    changes = np.abs(active[lag:] - active[:-lag])
    is_speech = len(changes) > 0 and _quantile(changes, 0.5) >= _LEAST_LEVEL_CHANGE
    return len(active) * frame_step if is_speech else 0.0


def require_speech(
    X: Sequence[object], sounds: Sequence[Sound | None], labels: np.ndarray, *, in_fit: bool
) -> None:
    """Refuse plain noise, and a speaker with less speech than a claim needs.

    A speaker's other recordings vouch for a doubtful one. `fit` also takes corpora of single
    words, which are too short to judge as strictly.
    """
    for label, rows in group_by_label(range(len(X)), labels).items():
        heard = {row: sound for row in rows if (sound := sounds[row]) is not None}
        seconds, least = 0.0, MIN_SPEECH if heard else 0
        for row, sound in heard.items():
            is_word = sound.duration < 2 * MIN_SPEECH
            if sound.likeness < DOUBTFUL and not is_word:
                raise ValueError(
                    f"{describe(X[row], row)}: it holds no speech, only noise, tones or music. "
                    "Remove it; spkrec.datasets.find_unusable lists all such recordings."
                )
            seconds += sound.speech
            if in_fit and is_word and sound.likeness >= DOUBTFUL:
                least = 0
        if seconds < least:
            raise ValueError(
                f"{describe(X[rows[0]], rows[0])}: the recordings of {label!r} hold "
                f"{seconds:.2f} s of speech, and a speaker needs {least} s. Record them again."
            )
