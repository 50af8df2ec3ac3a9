"""Sphinx settings. Build with: sphinx-build -W docs site"""

import os

import spkrec

project = "spkrec"
release = spkrec.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_gallery.gen_gallery",
]
html_theme = "furo"
html_show_copyright = False
default_role = "literal"
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]
strip_signature_backslash = True  # keeps the trailing underscores of fitted attributes
napoleon_use_rtype = False
myst_heading_anchors = 3
templates_path = ["_templates"]
exclude_patterns = ["_templates"]

if data := os.environ.get("SPKREC_DATA"):
    os.environ["SPKREC_DATA"] = os.path.abspath(data)  # noqa: PTH100
    os.environ.setdefault("SPKREC_MODELS", os.environ["SPKREC_DATA"] + "/networks")
sphinx_gallery_conf = {
    "examples_dirs": "../examples/tutorials",
    "gallery_dirs": "tutorials",
    "filename_pattern": "plot_" if data else "plot_tuning",  # the other needs real speech
    "write_computation_times": False,
}
