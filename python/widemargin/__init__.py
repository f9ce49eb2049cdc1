"""Fast, exact support vector machines with scikit-learn's interface."""

from . import _threads
from ._from_sklearn import from_sklearn
from ._kernel.classifiers import SVC, NuSVC
from ._kernel.outliers import SVDD, OneClassSVM
from ._kernel.regressors import SVR, NuSVR
from ._linear.classifier import LinearSVC, l1_min_c
from ._linear.one_class import LinearOneClassSVM
from ._linear.regressor import LinearSVR
from ._pegasos import PegasosSVC
from ._persistence import load
from ._widemargin import VERSION as __version__
from ._widemargin import instruction_set, instruction_sets

__all__ = [
    "SVC",
    "SVDD",
    "SVR",
    "LinearOneClassSVM",
    "LinearSVC",
    "LinearSVR",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "PegasosSVC",
    "__version__",
    "from_sklearn",
    "instruction_set",
    "instruction_sets",
    "l1_min_c",
    "load",
]

_threads.register()
