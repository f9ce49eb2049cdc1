"""Sphinx's settings for the API reference, which `make docs` builds from the docstrings. It needs no network."""

import widemargin

project, release = "widemargin", widemargin.__version__
extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
templates_path = exclude_patterns = ["templates"]
default_role = "py:obj"
smartquotes = False  # quoted values are code

autosummary_ignore_module_all = False
autodoc_typehints = "none"  # the docstrings give types with shapes
autodoc_use_type_comments = False  # looking for them parses the source of every function
numpydoc_show_class_members = False
numpydoc_attributes_as_param_list = True

html_title = f"widemargin {release}"
html_theme_options = {"page_width": "1100px", "sidebar_width": "280px"}
html_copy_source = html_show_copyright = False


def as_plain_text(app, env, reference, text):
    """Methods that are inherited from scikit-learn link to its glossary and guide, which are not here."""
    return text if reference["refdomain"] == "std" and reference["reftype"] in ("term", "ref") else None


def setup(app):
    app.connect("missing-reference", as_plain_text)
