"""Peers whose requirements conflict with ours. harness.py runs this in their environment."""

import json
import sys
import time
from pathlib import Path

import numpy as np


def bob_em(frames, means, variances, weights, n_iter):
    from bob.learn.em import GMMMachine

    machine = GMMMachine(
        len(means),
        max_fitting_steps=int(n_iter),
        convergence_threshold=None,
        update_variances=True,
        update_weights=True,
    )
    machine.means, machine.variances, machine.weights = means, variances, weights
    start = time.perf_counter()
    machine.fit(frames)
    return {"seconds": time.perf_counter() - start}


def resemblyzer(samples, ends):
    import torch
    from resemblyzer import VoiceEncoder, preprocess_wav

    torch.set_num_threads(1)
    encoder = VoiceEncoder("cpu", verbose=False)
    recordings = np.split(samples, ends[:-1])
    encoder.embed_utterance(preprocess_wav(recordings[0]))
    embeddings, seconds = [], []
    for recording in recordings:
        start = time.perf_counter()
        embeddings.append(encoder.embed_utterance(preprocess_wav(recording)).tolist())
        seconds.append(time.perf_counter() - start)
    return {"embeddings": embeddings, "seconds": seconds}


if __name__ == "__main__":
    job, folder = sys.argv[1:]
    result = {"bob_em": bob_em, "resemblyzer": resemblyzer}[job](
        **np.load(Path(folder, "inputs.npz"))
    )
    Path(folder, "result.json").write_text(json.dumps(result))
