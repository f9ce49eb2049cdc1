"""Fast, exact support vector machines with scikit-learn's interface."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ._common import threads as _threads
from ._widemargin import VERSION as _VERSION
from ._widemargin import instruction_set as instruction_set
from ._widemargin import instruction_sets as instruction_sets

__version__ = _VERSION

if TYPE_CHECKING:
    from ._exports import *  # noqa: F403
else:
    # The estimators need scikit-learn, whose import takes about a second. So they and the public modules are
    # loaded on first use.

    def _load():
        exports = {name: value for name, value in vars(import_module("._exports", __name__)).items() if name[0] != "_"}
        globals().update(exports, __all__=sorted([*exports, "__version__", "instruction_set", "instruction_sets"]))

    def __getattr__(name):
        if name.isidentifier() and not name.startswith("_") and find_spec(f"{__name__}.{name}"):
            return import_module(f".{name}", __name__)
        if name == "__all__" or not name.startswith("_"):
            _load()
        try:
            return globals()[name]
        except KeyError:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}") from None

    def __dir__():
        _load()
        return list(globals())


# A pickle names the module of its class. Older pickles name these, which lead here.
_FORMER_MODULES = """_bayesian _clustering _joint _kernel _kernel.classifiers _kernel.outliers _kernel.regressors
    _least_squares _linear _linear.classifier _linear.one_class _linear.regressor _pegasos _privileged _transductive
    _virtual"""
sys.modules.update({f"{__name__}.{name}": sys.modules[__name__] for name in _FORMER_MODULES.split()})

_threads.register()
