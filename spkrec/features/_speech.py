"""Telling speech from noise, tones and snippets, before a voice is accepted as anyone's."""

import numpy as np

from spkrec._base.items import Audio
from spkrec.features._framing import Bands, Framing, band_energies
from spkrec.features._vad import DECIBEL, active_frames

_SPEECH_BAND = (300, 3000)
_SYLLABLE_SECONDS = 0.1
# Within a syllable the level of speech moves by about 6 dB, and that of noise by 1 dB at most.
_LEAST_MODULATION = 2 * DECIBEL


def is_speech_contour(log_energy: np.ndarray, frame_step: float, min_speech: float) -> bool:
    """Whether enough frames are active, and their level rises and falls as syllables do."""
    active = log_energy[active_frames(log_energy, frame_step, dynamic_range=40)]
    lag = max(round(_SYLLABLE_SECONDS / frame_step), 1)
    if len(active) * frame_step < min_speech or len(active) <= lag:
        return False
    return bool(np.median(np.abs(active[lag:] - active[:-lag])) >= _LEAST_MODULATION)


def is_speech(audio: Audio, min_speech: float) -> bool:
    framing = Framing.from_seconds(0.032, 0.02, audio.sample_rate)
    if len(audio.samples) < framing.length:
        return False
    frequencies = np.fft.rfftfreq(framing.n_fft, 1 / audio.sample_rate)
    band = (frequencies >= _SPEECH_BAND[0]) & (frequencies <= _SPEECH_BAND[1])
    bands = Bands(band[None], framing.n_fft)
    energy = band_energies(audio.samples, framing, bands, preemphasis=0).ravel()
    # A tone outside the band leaks into it at a level that wavers; this floor hides that.
    floor = 1e-4 * framing.length * framing.n_fft * float(audio.samples.var()) + 1e-30
    return is_speech_contour(np.log(energy + floor), framing.step_seconds, min_speech)
