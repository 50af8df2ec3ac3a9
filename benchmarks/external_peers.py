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


def senko(samples, ends):
    import kaldi_native_fbank as knf
    import torch
    from senko import Diarizer

    options = knf.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80

    class Portable(Diarizer):
        def _set_torch_num_threads(self, num=None):
            torch.set_num_threads(1)

        def _extract_fbank_features(self, audio, spans, **_):
            """Its own filterbank library needs instructions that some processors lack."""
            parts = []
            for start, end in spans:
                bank, piece = knf.OnlineFbank(options), audio[int(start * 16e3) : int(end * 16e3)]
                bank.accept_waveform(16000, np.pad(piece, (0, max(400 - len(piece), 0))))
                frames = np.array([bank.get_frame(i) for i in range(bank.num_frames_ready)])
                parts.append(frames - frames.mean(axis=0))
            lengths = np.array(list(map(len, parts)))
            return np.concatenate(parts).ravel(), lengths, 80 * (lengths.cumsum() - lengths), 80

    diarizer, recordings = Portable("cpu", warmup=False), np.split(samples.clip(-1, 1), ends[:-1])
    diarizer.diarize_samples(recordings[0][:320_000])
    start = time.perf_counter()
    results = [diarizer.diarize_samples(recording) for recording in recordings]
    seconds, columns = time.perf_counter() - start, ("start", "end", "speaker")
    segments = [result["raw_segments"] if result else [] for result in results]
    turns = [{name: [turn[name] for turn in found] for name in columns} for found in segments]
    return {"turns": turns, "seconds": seconds}


if __name__ == "__main__":
    job, folder = sys.argv[1:]
    result = {"bob_em": bob_em, "resemblyzer": resemblyzer, "senko": senko}[job](
        **np.load(Path(folder, "inputs.npz"))
    )
    Path(folder, "result.json").write_text(json.dumps(result))
