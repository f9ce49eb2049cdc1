"""The estimators and functions that the package offers at its top level."""

from ._from_sklearn import from_sklearn
from ._kernel.classifiers import SVC, NuSVC
from ._kernel.outliers import SVDD, OneClassSVM
from ._kernel.regressors import SVR, NuSVR
from ._linear.classifier import LinearSVC, l1_min_c
from ._linear.one_class import LinearOneClassSVM
from ._linear.regressor import LinearSVR
from ._pegasos import PegasosSVC
from ._persistence import load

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
    "from_sklearn",
    "l1_min_c",
    "load",
]
