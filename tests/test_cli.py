import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkrec import load, recipes, save
from spkrec.cli import main
from spkrec.datasets import read_rttm
from tests.sounds import make_talk


@pytest.fixture
def run(capsys):
    """The exit status, the parsed output, and the lines on stderr."""

    def command(*arguments):
        try:
            status = main([*map(str, arguments), "--json"])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return status, json.loads(out or "null"), err.splitlines()

    return command


@pytest.fixture
def clips(speech, networks):
    X = speech("sentences/test")[0].reshape(90, 4)
    for name, own in zip(("ann", "bob", "cy"), X[:30:10], strict=True):
        Path("people", name).mkdir(parents=True)
        shutil.copy(own[0], Path("people", name, "0.flac"))
        shutil.copy(own[1], f"{name}.flac")
    Path("bad.wav").write_text("no audio")


def test_a_gallery_from_start_to_finish(run, clips):
    shutil.copy("bad.wav", "people/bob")
    status, added, (error,) = run("enroll", "g", "--folder", "people")
    assert (status, [row["recordings"] for row in added]) == (2, [1, 1, 1])
    assert "bad.wav: it is not audio" in error
    assert run("enroll", "g", "ann.flac", "bob.flac")[0] == 2
    soundfile.write("silent.wav", np.zeros(32000), 16000)
    assert "too little speech" in run("identify", "g", "silent.wav")[2][0]
    assert run("remove", "g", "cy")[0] == 0
    assert run("list", "g") == (0, [{"speaker": "ann"}, {"speaker": "bob"}], [])
    status, found, errors = run("identify", "g", "ann.flac", "bad.wav", "gone.wav", "cy.flac")
    assert found == [{"file": "ann.flac", "speaker": "ann"}, {"file": "cy.flac", "speaker": None}]
    assert (status, len(errors)) == (2, 2)
    assert [run("verify", "g", name, "bob.flac")[0] for name in ("bob", "ann", "cy")] == [0, 1, 2]


def test_compare_and_cluster(run, clips):
    same = "people/ann/0.flac"
    assert [run("compare", "ann.flac", x)[0] for x in (same, "bob.flac", "bad.wav")] == [0, 1, 2]
    soundfile.write("silent.wav", np.zeros(32000), 16000)
    assert run("compare", "ann.flac", "silent.wav")[:2] == (1, {"score": None, "same": False})
    status, found, errors = run("cluster", "ann.flac", "bob.flac", "silent.wav", same)
    assert (status, [row["voice"] for row in found], len(errors)) == (2, [1, 2, 1], 1)


def test_diarize(run, capsys, speech, networks):
    X, y = speech("chapters/enrol")
    soundfile.write("talk.wav", *make_talk(X[1:16], y[1:16], 2, 0, seconds_each=6)[0])
    run("enroll", "g", "--json", "Ann Lee", X[0])
    assert main(["diarize", "talk.wav", "--gallery", "g", "--rttm", "--speakers", "2-3"]) == 0
    Path("talk.rttm").write_text(capsys.readouterr().out)
    assert set(read_rttm("talk.rttm", "talk").speaker) == {"Ann_Lee", "unknown_1"}


def test_two_commands_at_once_lose_nothing(voices, voice_folder):
    save(recipes.mfcc_gmm().fit(voices.data[:12], voices.target[:12]), "g")
    both = [
        subprocess.Popen([sys.executable, "-m", "spkrec", "enroll", "g", x.name, *x.iterdir()])
        for x in (voice_folder / "s02", voice_folder / "s03")
    ]
    assert [command.wait() for command in both] == [0, 0]
    assert load("g").classes_.tolist() == ["s00", "s01", "s02", "s03"]


def test_evaluate(run):
    Path("key").write_text("a b target\na c nontarget\nd e target\n")
    Path("scores").write_text("d e 2\na c 1\na b 0\n")
    status, figures, _ = run("evaluate", "key", "scores", "--plot", "det.png")
    assert (status, figures["eer_percent"], figures["min_dcf"]) == (0, 50, 0.5)
    assert Path("det.png").stat().st_size


def test_a_table_shows_names_as_text(capsys, voices):
    save(recipes.mfcc_gmm().fit(voices.data[:12], ["a\x1b[2J\n"] * 6 + ["Zoë"] * 6), "g")
    main(["list", "g"])
    assert capsys.readouterr().out == "speaker\nZoë\na\\x1b[2J\\n\n"


@pytest.mark.parametrize(
    "line",
    ["", "list", "list gone", "list key", "enroll g", "enroll no/g a b", "cluster a --speakers x"],
)
def test_an_error_is_one_line(run, line):
    Path("key").write_text("no gallery")
    status, out, errors = run(*line.split())
    assert (status, out, len(errors)) == (2, None, 1)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "spkrec", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "diarize" in done.stdout
    assert "numpy" not in done.stderr
