"""Sounds that are nobody's voice, each kind with random settings; and voices in bad shape."""

import numpy as np
from scipy.signal import butter, oaconvolve, sawtooth, sosfilt, square

from spkrec import Audio, load_audio
from spkrec.channel import AddNoise

RATE = 16_000
TIME = np.arange(3 * RATE) / RATE


def _tone(frequency, n_harmonics=1, slope=1.0):
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(frequency, TIME.shape)) / RATE
    numbers = [k for k in range(1, n_harmonics + 1) if k * np.max(frequency) < RATE / 2]
    return sum(np.sin(k * phase) / k**slope for k in numbers)


def _bursts(rng):
    return square(2 * np.pi * rng.uniform(1, 6) * TIME, rng.uniform(0.3, 0.7)) > 0


def _syllables(rng):
    return (1 + 0.95 * np.sin(2 * np.pi * rng.uniform(2, 7) * TIME)) ** rng.uniform(0.5, 2)


def _notes(rng, shortest, longest):
    """Each sample's note number, and the time since that note began."""
    length = rng.uniform(shortest, longest)
    return (TIME // length).astype(int), TIME % length


def noise(rng):
    white, low = rng.normal(size=len(TIME)), rng.uniform(50, 800)
    band = butter(2, (low, rng.uniform(2 * low, 7000)), "band", fs=RATE, output="sos")
    return [white, white.cumsum(), sosfilt(band, white)][rng.integers(3)]


def modulated_noise(rng):
    return noise(rng) * (_bursts(rng) if rng.random() < 0.4 else _syllables(rng))


def siren(rng):
    shape = [np.sin, sawtooth, square][rng.integers(3)](2 * np.pi * rng.uniform(0.3, 5) * TIME)
    tone = _tone(rng.uniform(600, 1200) * (1 + rng.uniform(0.2, 0.6) * shape), rng.integers(1, 8))
    return tone * (_syllables(rng) if rng.random() < 0.3 else 1)


def street_siren(rng):
    low, high = rng.uniform(550, 750), rng.uniform(1000, 1700)
    shape = sawtooth(2 * np.pi * rng.uniform(0.3, 4) * TIME, rng.choice([0.5, 1]))
    return _tone(np.interp(shape, [-1, 1], [low, high]), rng.integers(1, 8))


def beeps(rng):
    note, since = _notes(rng, 0.12, 0.5)
    keys = rng.uniform(300, 2500, (rng.integers(1, 3), 30 if rng.random() < 0.6 else 1))
    tones = sum(_tone(key[note % len(key)], rng.integers(1, 4)) for key in keys)
    return tones * (since < rng.uniform(0.4, 0.8) * since.max())


def chords(rng):
    note, since = _notes(rng, 0.2, 1.5)
    roots, n_harmonics = rng.uniform(100, 500, 16)[note], rng.integers(1, 9)
    chord = sum(_tone(roots * 2 ** (step / 12), n_harmonics) for step in (0, 4, 7))
    return chord * np.exp(-rng.uniform(0, 8) * since)


def melody(rng):
    note, since = _notes(rng, 0.15, 0.5)
    pitch = 130 * 2 ** (rng.integers(0, 25, 21) / 12)[note]
    return _tone(pitch, rng.integers(3, 15), rng.uniform(0.7, 2)) * np.exp(-6 * since)


def clicks(rng):
    samples, source = np.zeros(len(TIME)), noise(rng)
    for start in rng.integers(len(TIME) - 1600, size=rng.integers(8, 40)):
        decay = np.exp(-TIME[:1600] / rng.uniform(0.002, 0.02))
        samples[start : start + 1600] += rng.uniform(0.3, 1) * source[start : start + 1600] * decay
    return samples


def hum_bursts(rng):
    hum = _tone(rng.choice([50, 60, 100, 120]), rng.integers(1, 40), rng.uniform(0.5, 1.5))
    return hum * (_bursts(rng) if rng.random() < 0.6 else _syllables(rng))


KINDS = [noise, modulated_noise, siren, beeps, chords, melody, clicks, hum_bursts]


def make_sound(kind, seed):
    """Three seconds of a kind of sound, over a faint hiss."""
    rng = np.random.default_rng(seed)
    sound = kind(rng)
    hiss = 10 ** -rng.uniform(1.25, 4) * rng.normal(size=len(TIME))
    return Audio((0.05 * (sound / sound.std() + hiss)).astype(np.float32), RATE)


def with_room_tone(audio, seed=0):
    """A second of zeros, then the clip with two seconds of room tone on either side."""
    rng, (samples, rate) = np.random.default_rng(seed), audio
    padded = np.pad(samples, 2 * rate)
    padded = padded + samples.std() * 10 ** -rng.uniform(1.2, 2) * rng.normal(size=len(padded))
    return Audio(np.pad(padded, (rate, 0)).astype(np.float32), rate)


def in_one_room(recordings):
    """One echo of 0.4 s as strong as the direct sound, 200 to 4000 Hz, and noise at 15 dB."""
    tail = np.random.default_rng(0).standard_normal(6400) * np.logspace(0, -3, 6400)
    response = np.append(1, tail / np.linalg.norm(tail))
    band = butter(6, (200, 4000), "band", fs=16000, output="sos")
    dry = [load_audio(recording).samples for recording in recordings]
    wet = [sosfilt(band, oaconvolve(x, response)[: len(x)]) for x in dry]
    return [Audio(*x) for x in AddNoise(15).transform([(x, 16000) for x in wet])]


def make_talk(X, y, n_speakers, seed, *, gaps=True, seconds_each=20):
    """People take turns of 1 to 8 s, each cut from their own recordings. Gives the reference."""
    rng = np.random.default_rng(seed)
    left = {}
    for speaker in rng.permutation(np.unique(y))[:n_speakers]:
        clips = [_trimmed(load_audio(X[row]).samples) for row in np.flatnonzero(y == speaker)]
        left[speaker] = np.concatenate(clips)[: seconds_each * RATE]
    parts, turns, position, last = [], [], 0, None
    while ready := [s for s in left if len(left[s]) >= RATE and (s != last or n_speakers == 1)]:
        weights = np.array([len(left[s]) for s in ready], float) ** 2
        last = rng.choice(ready, p=weights / weights.sum())
        turn, left[last] = np.split(left[last], [int(rng.uniform(1, 8) * RATE)])
        gap = 1e-4 * rng.standard_normal(int(gaps * rng.uniform(0.2, 1) * RATE), np.float32)
        turns.append((position / RATE, (position + len(turn)) / RATE, last))
        parts += turn, gap
        position += len(turn) + len(gap)
    reference = dict(
        zip(("start", "end", "speaker"), map(np.array, zip(*turns, strict=True)), strict=True)
    )
    return Audio(np.concatenate(parts), RATE), reference


def _trimmed(samples):
    power = np.square(samples[: len(samples) // 320 * 320]).reshape(-1, 320).mean(axis=1)
    loud = np.flatnonzero(power > 10**-2.5 * power.max())
    return samples[320 * loud[0] : 320 * (loud[-1] + 1)]
