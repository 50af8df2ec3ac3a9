"""Sphinx settings. Build with: sphinx-build -W docs site"""

import spkrec

project = "spkrec"
release = spkrec.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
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
