"""The entry points of the commands, which are written in Rust.

On a small file, imports take longer than the command itself. So this package stands outside `widemargin`, and loads
only its extension module.
"""

import _signal  # type: ignore[import-not-found]  # `signal` adds 6 ms of enums to this
import os
import sys
from importlib.machinery import ExtensionFileLoader, PathFinder


def _run(name: str) -> int:
    # Python's handler would only take effect once the command returns.
    if _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler:
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    package = os.path.join(os.path.dirname(os.path.dirname(__file__)), "widemargin")
    spec = PathFinder.find_spec("widemargin._widemargin", [package])
    if spec is None or not isinstance(spec.loader, ExtensionFileLoader):
        raise ImportError(f"{package} has no extension module: install widemargin again")
    extension = spec.loader.create_module(spec)
    spec.loader.exec_module(extension)
    status: int = extension.text.run_command(name, sys.argv[1:])
    return status


def train() -> int:
    return _run("wm-train")


def predict() -> int:
    return _run("wm-predict")


def scale() -> int:
    return _run("wm-scale")


def linear_train() -> int:
    return _run("wm-linear-train")


def linear_predict() -> int:
    return _run("wm-linear-predict")
