import numpy as np
from hypothesis import strategies as st

LENGTHS = st.lists(st.integers(1, 1500), min_size=1, max_size=6)


def utterances(lengths, mean=0.0):
    rng = np.random.default_rng(lengths)
    return [rng.normal(mean, 1, (n, 3)).astype(np.float32) for n in lengths]
