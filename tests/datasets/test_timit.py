from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkrec import load_audio
from spkrec.datasets import load_timit
from tests.datasets.helpers import write


def test_timit(clip):
    names = ["SA1", "SA2", "SI1027", "SI1657", "SI648", "SX127", "SX217", "SX307", "SX37", "SX397"]
    for folder, case in (("TIMIT/TRAIN/DR1/FCJF0", str.upper), ("TIMIT/test/dr2/mabc0", str.lower)):
        write({f"{folder}/{case(name)}.PHN": "" for name in names} | {f"{folder}/SA1.WAV.wav": ""})
        for name in names:
            soundfile.write(f"{folder}/{case(name + '.wav')}", *clip, "PCM_16", format="NIST")
    timit = load_timit("TIMIT")
    assert timit.target.tolist() == ["FCJF0"] * 10 + ["MABC0"] * 10
    assert timit.sentence[timit.split == "test"].tolist() == ["SI1027", "SI1657"] * 2
    np.testing.assert_allclose(load_audio(timit.data[-1]).samples, clip.samples, atol=1e-4)
    Path("empty").mkdir()
    with pytest.raises(ValueError, match="no TIMIT"):
        load_timit("empty")
