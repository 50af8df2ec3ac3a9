"""Synthetic source-filter voices."""

from collections.abc import Callable
from typing import Literal, NamedTuple, overload

import numpy as np
from scipy import fft
from sklearn.utils import Bunch

from spkrec._base.items import Audio
from spkrec._base.parameters import check_between, check_count, draw_seed
from spkrec._base.types import Seed
from spkrec.datasets._corpus import DataAndTarget, corpus

# Typical formant frequencies of six vowels, and the formants' bandwidths, in Hz.
_VOWELS = np.array(
    [
        [280, 2250, 2950, 3600, 4600],
        [420, 1950, 2550, 3550, 4550],
        [680, 1700, 2450, 3450, 4500],
        [720, 1120, 2450, 3400, 4450],
        [520, 880, 2450, 3350, 4400],
        [320, 900, 2300, 3300, 4350],
    ]
)
_BANDWIDTHS = np.array([70, 100, 140, 200, 280])


class _Voice(NamedTuple):
    pitch: float
    formants: np.ndarray
    bandwidths: np.ndarray
    tilt: float
    breathiness: float
    hiss: float  # the centre frequency of fricatives


def _draw_voice(rng: np.random.Generator) -> _Voice:
    tract = rng.uniform(0.92, 1.18)
    habits = rng.lognormal(0, 0.04, 5) * rng.lognormal(0, 0.04, _VOWELS.shape)
    return _Voice(
        pitch=120 * tract**3 * rng.lognormal(0, 0.12),
        formants=_VOWELS * tract * habits,
        bandwidths=_BANDWIDTHS * rng.lognormal(0, 0.2, 5),
        tilt=rng.uniform(0.5, 1.0),
        breathiness=rng.uniform(0.01, 0.05),
        hiss=4500 * tract * rng.lognormal(0, 0.08),
    )


def _resonances(frequencies: np.ndarray, centres: np.ndarray, widths: np.ndarray) -> np.ndarray:
    f = frequencies[:, None]
    return np.prod(centres**2 / (centres**2 - f**2 + 1j * f * widths), axis=1)


def _filtered(
    source: np.ndarray, rate: int, response: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The source through a filter that is given as a function of frequency, at unit power."""
    size = fft.next_fast_len(len(source), real=True)
    sound = fft.irfft(fft.rfft(source, size) * response(fft.rfftfreq(size, 1 / rate)), size)
    return sound[: len(source)] / sound.std()


def _syllable(voice: _Voice, rate: int, rng: np.random.Generator) -> np.ndarray:
    length = round(rng.uniform(0.12, 0.28) * rate)
    pitch = voice.pitch * np.linspace(rng.lognormal(0, 0.1), rng.lognormal(0, 0.1), length)
    cycles = np.cumsum(pitch / rate)
    source = (
        np.diff(np.floor(cycles), prepend=0) + voice.breathiness * rng.standard_normal(length) / 4
    )
    formants = voice.formants[rng.integers(len(_VOWELS))] * rng.lognormal(0, 0.03, 5)

    def tract(f: np.ndarray) -> np.ndarray:
        return _resonances(f, formants, voice.bandwidths) * f / (200 + f) ** (1 + voice.tilt)

    vowel = _filtered(source, rate, tract) * np.hanning(length) ** 0.6 * rng.lognormal(0, 0.3)
    if rng.random() < 0.6:
        return vowel
    noise = rng.standard_normal(round(rng.uniform(0.04, 0.1) * rate))
    centre = np.array([voice.hiss * rng.lognormal(0, 0.1)])
    hiss = _filtered(noise, rate, lambda f: f * _resonances(f, centre, centre / 4))
    return np.concatenate([0.2 * hiss * np.hanning(len(hiss)), vowel])


def _utterance(voice: _Voice, length: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    samples, position = np.zeros(length), round(min(rng.uniform(0.05, 0.2) * rate, length / 10))
    while position < length:
        syllable = _syllable(voice, rate, rng)[: length - position]
        samples[position : position + len(syllable)] = syllable
        position += len(syllable) + round((rng.random() < 0.2) * rng.uniform(0.1, 0.3) * rate)
    return samples


def _record(samples: np.ndarray, rate: int, session_seed: list, rng: np.random.Generator) -> Audio:
    """The session sets the microphone's response, the level and the noise."""
    session = np.random.default_rng(session_seed)
    gains = 10 ** (session.normal(0, 3, 8) / 20)
    coloured = _filtered(samples, rate, lambda f: np.interp(f, np.linspace(0, 8000, 8), gains))
    noise = 10 ** (-session.uniform(35, 50) / 20) * rng.standard_normal(len(samples))
    return Audio((session.uniform(0.02, 0.06) * (coloured + noise)).astype(np.float32), rate)


@overload
def make_speakers(
    n_speakers: int = ...,
    n_utterances: int = ...,
    *,
    duration: float = ...,
    n_sessions: int = ...,
    sample_rate: int = ...,
    random_state: Seed = ...,
    return_X_y: Literal[False] = ...,
) -> Bunch: ...
@overload
def make_speakers(
    n_speakers: int = ...,
    n_utterances: int = ...,
    *,
    duration: float = ...,
    n_sessions: int = ...,
    sample_rate: int = ...,
    random_state: Seed = ...,
    return_X_y: Literal[True],
) -> DataAndTarget: ...
def make_speakers(
    n_speakers: int = 10,
    n_utterances: int = 8,
    *,
    duration: float = 3.0,
    n_sessions: int = 2,
    sample_rate: int = 16_000,
    random_state: Seed = 0,
    return_X_y: bool = False,
) -> Bunch | DataAndTarget:
    """Make synthetic voices, for examples and tests. They say nothing of accuracy on real ones.

    A voice has its own pitch, vocal tract and vowel habits, and utters random syllables with
    pauses. Each session has its own microphone, level and noise.

    Parameters
    ----------
    n_speakers : int, default=10
        Asking for more leaves the first voices as they are.
    n_utterances : int, default=8
        Per speaker.
    duration : float, default=3.0
        Of each utterance, in seconds.
    n_sessions : int, default=2
        A speaker's utterances are divided among them, in order.
    sample_rate : int, default=16000
    random_state : int or RandomState, default=0
    return_X_y : bool, default=False
        Return ``(data, target)``.

    Returns
    -------
    Bunch
        ``data`` (of `Audio`), ``target`` ("s00", "s01", ...) and ``session`` ("0", "1", ...),
        each of shape (n_speakers * n_utterances,), speaker by speaker.

    References
    ----------
    G. Fant, "Acoustic theory of speech production", 1960.

    Examples
    --------
    >>> from spkrec.datasets import make_speakers
    >>> voices = make_speakers(2, 2)
    >>> voices.target.tolist(), voices.data[0].duration
    (['s00', 's00', 's01', 's01'], 3.0)
    """
    check_count("n_speakers", n_speakers)
    check_count("n_utterances", n_utterances)
    check_count("n_sessions", n_sessions)
    check_count("sample_rate", sample_rate, 4000)
    check_between("duration", duration, 0.05, inclusive=True)
    seed, length = draw_seed(random_state), round(duration * sample_rate)
    data, target, sessions = [], [], []
    for speaker in range(n_speakers):
        rng = np.random.default_rng([seed, speaker])
        voice = _draw_voice(rng)
        for utterance in range(n_utterances):
            session = utterance * min(n_sessions, n_utterances) // n_utterances
            samples = _utterance(voice, length, sample_rate, rng)
            data.append(_record(samples, sample_rate, [seed, speaker, 1 + session], rng))
            target.append(f"s{speaker:02d}")
            sessions.append(str(session))
    return corpus(data, target, sessions, return_X_y)
