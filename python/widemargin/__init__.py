"""Fast, exact support vector machines with scikit-learn's interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from . import _threads
from ._widemargin import VERSION as __version__
from ._widemargin import instruction_set, instruction_sets

if TYPE_CHECKING:
    from ._public import *  # noqa: F403
else:
    # The commands start without NumPy and scikit-learn, so names are imported on first use.
    _HOMES = {
        "._public": "SVC SVDD SVR LinearOneClassSVM LinearSVC LinearSVR NuSVC NuSVR OneClassSVM PegasosSVC"
        " from_sklearn l1_min_c load",
        "._joint": "CrammerSingerSVC LeeLinWahbaSVC GenSVM",
        "._least_squares": "LSSVC LSSVR",
        "._bayesian": "BayesianSVC",
        "._transductive": "TransductiveSVC",
        "._clustering": "SupportVectorClustering",
        "._privileged": "PrivilegedSVC",
        "._virtual": "VirtualSVC",
        ".structured": "StructuredSVM",
    }
    __all__ = [*_HOMES["._public"].split(), "__version__", "instruction_set", "instruction_sets"]

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names.split():
                globals()[name] = getattr(import_module(home, __name__), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


_threads.register()
