"""Every Python block of the manual, and every example script, runs."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import spkrec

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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, onnx_network):
    onnx_network(80, "voxceleb_resnet34_LM.onnx")  # stands in for the file that a user downloads
    Path("page.py").write_text(
        "\n".join(BLOCK.findall(page.read_text("utf-8"))) + "\nprint('end')", "utf-8"
    )
    assert "end" in run("page.py").split()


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
    assert heading in run(ROOT / f"examples/{script}.py")
    assert len(list(Path("results").glob("*.png"))) == n_plots


def test_importing_needs_no_extra():
    loaded = run("-c", "import spkrec, sys; print(*sys.modules)").split()
    assert not {"matplotlib", "av", "onnxruntime", "huggingface_hub", "dask", "torch"} & set(loaded)
