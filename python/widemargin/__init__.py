"""Fast, exact support vector machines with scikit-learn's interface."""

from . import _threads
from ._bayesian import BayesianSVC
from ._clustering import SupportVectorClustering
from ._from_sklearn import from_sklearn
from ._joint import CrammerSingerSVC, GenSVM, LeeLinWahbaSVC
from ._kernel.classifiers import SVC, NuSVC
from ._kernel.outliers import SVDD, OneClassSVM
from ._kernel.regressors import SVR, NuSVR
from ._least_squares import LSSVC, LSSVR
from ._linear.classifier import LinearSVC, l1_min_c
from ._linear.one_class import LinearOneClassSVM
from ._linear.regressor import LinearSVR
from ._pegasos import PegasosSVC
from ._persistence import load
from ._privileged import PrivilegedSVC
from ._transductive import TransductiveSVC
from ._virtual import VirtualSVC
from ._widemargin import VERSION as __version__
from ._widemargin import instruction_set, instruction_sets
from .structured import StructuredSVM

__all__ = [
    "LSSVC",
    "LSSVR",
    "SVC",
    "SVDD",
    "SVR",
    "BayesianSVC",
    "CrammerSingerSVC",
    "GenSVM",
    "LeeLinWahbaSVC",
    "LinearOneClassSVM",
    "LinearSVC",
    "LinearSVR",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "PegasosSVC",
    "PrivilegedSVC",
    "StructuredSVM",
    "SupportVectorClustering",
    "TransductiveSVC",
    "VirtualSVC",
    "__version__",
    "from_sklearn",
    "instruction_set",
    "instruction_sets",
    "l1_min_c",
    "load",
]

_threads.register()
