"""The package's imports run one way, and the slow ones wait until they are needed."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import widemargin
from processes import python

LAYERS = [
    {"_widemargin"},
    {"_common"},
    {"_base"},
    {"_machines", "structured"},
    {"_exports"},
    {"active", "inspection", "io", "model_selection", "onnx", "plots", "preprocessing"},
    {"distributed"},
    {""},
]
"""A module imports only from its own folder, and from the layers before its own."""

ROOT = Path(widemargin.__file__).parent
FILES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def imports_of(module):
    """What a module imports from the package, at any depth and also for typing."""
    package = module if FILES[module].name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name.split(".")[0] == "widemargin")
        elif isinstance(node, ast.ImportFrom) and (node.level or node.module.split(".")[0] == "widemargin"):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{source}.{alias.name}" for alias in node.names):
                yield name if name in FILES or name == "widemargin._widemargin" else source


def folder(module):
    return [*module.split("."), ""][1]


def test_no_import_goes_upward_or_sideways():
    layer = {name: number for number, names in enumerate(LAYERS) for name in names}
    edges = [(module, source) for module in FILES for source in imports_of(module) if folder(module) != folder(source)]
    assert ("widemargin._machines.svc", "widemargin._base.persistence") in edges
    assert [(module, source) for module, source in edges if layer[folder(source)] >= layer[folder(module)]] == []


def test_no_imports_form_a_cycle():
    assert set(TopologicalSorter({module: set(imports_of(module)) for module in FILES}).static_order()) >= set(FILES)


def test_slow_libraries_load_only_when_they_are_needed():
    code = """
import sys, widemargin
def loaded(*names):
    print(any(name in sys.modules for name in names))
widemargin.instruction_set(), widemargin.__version__, hasattr(widemargin, "__wrapped__")
loaded("numpy", "scipy", "sklearn")
widemargin.SVC().fit([[0], [1]], [0, 1])
loaded("sklearn.metrics", "sklearn.model_selection", "sklearn.svm", "dask", "matplotlib", "optuna", "skl2onnx")
widemargin.model_selection.GridSearchCV
loaded("sklearn.model_selection")
"""
    assert python(code) == ["False", "False", "True"]


def test_every_name_is_there_for_a_star_import():
    code = "from widemargin import *; import widemargin; print(*(n for n in widemargin.__all__ if n in globals()))"
    assert python(code) == widemargin.__all__
    assert {"SVC", "load", "instruction_set"} <= {*widemargin.__all__} <= {*dir(widemargin)}
    assert not hasattr(widemargin, "SVM")
