"""The largest recording that spkrec takes, checked before memory is spent on it."""

MAX_SECONDS = 6 * 3600
MIN_SAMPLE_RATE = 1000  # anything lower is a number of kHz
MAX_SAMPLE_RATE = 384_000
MAX_CHANNELS = 64
MAX_SAMPLES = 2**30


def check_sample_rate(sample_rate: object) -> int:
    if not isinstance(sample_rate, str) and hasattr(sample_rate, "__float__"):
        rate = float(sample_rate)
        if MIN_SAMPLE_RATE <= rate <= MAX_SAMPLE_RATE and rate.is_integer():
            return int(rate)
    raise ValueError(
        f"a sample rate must be a whole number of Hz, such as 16000, from {MIN_SAMPLE_RATE} up to "
        f"the limit of {MAX_SAMPLE_RATE}, got {sample_rate!r}."
    )


def check_channels(n_channels: int) -> None:
    if not 1 <= n_channels <= MAX_CHANNELS:
        raise ValueError(
            f"it has {n_channels} channels, and the limit is {MAX_CHANNELS}. Keep only the "
            "channels with the speaker."
        )


def check_duration(seconds: float, sample_rate: int) -> None:
    limit = min(MAX_SECONDS, MAX_SAMPLES / sample_rate)
    if seconds > limit:
        raise ValueError(
            f"it is longer than the limit of {limit / 3600:.2g} hours at {sample_rate} Hz. "
            "Read it in parts, with AudioFile.at(path, start, end)."
        )
