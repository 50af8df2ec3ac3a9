"""Every Python block of the manual, and every example script, runs."""

import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import spkrec
from spkrec.cli import main
from tests.sounds import make_talk

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if BLOCK.search(page.read_text("utf-8"))
]
PUBLIC = [
    (name, getattr(module, name))
    for module in (spkrec, spkrec.channel, spkrec.datasets, spkrec.metrics, spkrec.recipes)
    for name in module.__all__
    if not inspect.ismodule(getattr(module, name))
]


def run(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


@pytest.fixture
def recordings(speech, networks, encode_media):
    """The files that the manual speaks of."""
    X, y = speech("chapters/enrol")
    encode_media("ann.m4a", spkrec.load_audio(X[0]), "aac", 44100)
    for name, row in {"ann2": 1, "door": 2, "bob": 8, "guest": 16}.items():
        soundfile.write(f"{name}.wav", *spkrec.load_audio(X[row]))
    rows = np.arange(24) % 8 > 3
    talk, turns = make_talk(X[:24][rows], y[:24][rows], 3, 0, seconds_each=8)
    soundfile.write("meeting.mp3", *talk)
    spkrec.datasets.write_rttm("reference.rttm", turns)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, onnx_network, request):
    onnx_network(80, "voxceleb_resnet34_LM.onnx")  # stands in for the file that a user downloads
    code = "\n".join(BLOCK.findall(page.read_text("utf-8")))
    if "pretrained(" in code:
        request.getfixturevalue("recordings")
    exec(compile(code, page.name, "exec"), {})


def test_the_shell_session(recordings, capsys):
    Path("voices/bob").mkdir(parents=True)
    shutil.copy("bob.wav", "voices/bob")
    Path("key.txt").write_text("1 a b\n0 a c\n")
    Path("scores.txt").write_text("a b 1\na c 0\n")
    lines = re.findall(r"^spkrec (.*)", (ROOT / "docs/recordings.md").read_text("utf-8"), re.M)
    assert [main(line.split()) for line in lines] == [0] * 10
    assert re.search(r"ann2.wav +ann\nguest.wav +-", capsys.readouterr().out)


def test_every_public_name_has_an_example_and_a_place_in_the_reference():
    listed = (ROOT / "docs/api.rst").read_text().split()
    assert [
        name for name, thing in PUBLIC if ">>>" not in thing.__doc__ or name not in listed
    ] == []


def test_quickstart(voice_folder):
    for arguments in ([], [voice_folder]):
        output = run(ROOT / "examples/quickstart.py", *arguments)
        cir, eer = (float(re.search(rf"{name} ([\d.]+)%", output)[1]) for name in ("CIR", "EER"))
        assert cir > 80
        assert eer < 20
        assert ("synthetic" in output) == (not arguments)


@pytest.mark.parametrize(
    ("script", "heading", "n_plots"),
    [("mazibuko_mashao", "Table 1", 1), ("fedila_amrouche", "Table II", 2)],
)
def test_paper_scripts(script, heading, n_plots):
    assert heading in (output := run(ROOT / f"examples/{script}.py"))
    assert output.count("Wrote results") == n_plots
    assert " 0.00%" not in output
    assert len(list(Path("results").glob("*.png"))) == n_plots


def test_importing_needs_no_extra():
    loaded = run("-c", "import spkrec, sys; print(*sys.modules)").split()
    assert not {"matplotlib", "av", "onnxruntime", "huggingface_hub", "dask", "torch"} & set(loaded)
