"""The reference covers every public name, with docstrings that match the code and examples that run."""

import doctest
import importlib
import inspect
import pkgutil
import shutil
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

import widemargin
from samples import EVERY_CLASS, noisy, with_known_options

SUBMODULES = [f"widemargin.{found.name}" for found in pkgutil.iter_modules(widemargin.__path__) if found.name[0] != "_"]
MODULES = [widemargin, *map(importlib.import_module, SUBMODULES)]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in MODULES
    for name in module.__all__
    if name[0] != "_"
}
METHODS = {
    f"{path}.{name}": method
    for path, owner in PUBLIC.items()
    if isinstance(owner, type)
    for name, method in inspect.getmembers(owner, inspect.isroutine)
    if name[0] != "_" and not name.endswith("_") and (getattr(method, "__module__", "") or "").startswith("widemargin")
}


def entries(value, section):
    """The type and the description of each name in a section."""
    listed = NumpyDocString(inspect.getdoc(value))[section]
    return {name.strip(" *"): (entry.type, entry.desc) for entry in listed for name in entry.name.split(",")}


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
def test_the_reference_has_every_public_name(tmp_path):
    source = shutil.copytree(
        Path(__file__).parents[1] / "docs" / "api", tmp_path / "api", ignore=lambda *_: ["generated"]
    )
    with docutils_namespace():
        app = Sphinx(source, source, tmp_path / "out", tmp_path / "trees", "dummy", status=None, warningiserror=True)
        app.build()
    assert app.statuscode == 0
    assert {"widemargin.SVC.predict_proba", "widemargin.io.load_libsvm_model"} <= {*PUBLIC, *METHODS}
    wanted = {path.replace("structured.StructuredSVM", "StructuredSVM") for path in PUBLIC | METHODS}
    assert wanted - app.env.domains["py"].objects.keys() == set()


def test_docstrings_describe_every_parameter_and_result():
    faults = []
    for path, value in (PUBLIC | METHODS).items():
        is_class = isinstance(value, type)
        if is_class and (path.startswith("widemargin.distributed") or path.endswith("StructuredModel")):
            continue  # the former refer to their bases, and the latter is a protocol
        signature, described = inspect.signature(value), entries(value, "Parameters")
        if list(described) != [name for name in signature.parameters if name != "self"]:
            faults.append(f"{path}: {list(described)}")
        results = entries(value, "Returns")
        if not (is_class or inspect.isbuiltin(value)) and signature.return_annotation is not None and not results:
            faults.append(f"{path}: no Returns")
        faults += [f"{path}: {name}" for name, parts in (described | results).items() if not all(parts)]
    assert faults == []


@pytest.mark.parametrize("machine", EVERY_CLASS)
def test_the_documented_attributes_are_the_fitted_ones(machine):
    X, y = noisy(30, 2)
    found = set()
    for options in ({"kernel": "rbf", "probability": True}, {"kernel": "linear"}):
        model = with_known_options(machine(), **options).fit(X + 1, y)
        found |= {name for name in dir(model) if name.endswith("_") and name[0] != "_" and hasattr(model, name)}
    under_other_options = {"feature_names_in_", "code_", "loo_errors_", "loo_values_"}
    assert found == entries(machine, "Attributes").keys() - under_other_options


@pytest.mark.parametrize("path", [path for path, value in PUBLIC.items() if ">>>" in value.__doc__])
def test_examples_run(path):
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(PUBLIC[path].__doc__, {}, path, None, 0))
    assert outcome.attempted > 0 == outcome.failed
