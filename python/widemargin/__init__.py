"""Fast, exact support vector machines with scikit-learn's interface."""

from ._kernel.classifiers import SVC, NuSVC
from ._kernel.outliers import SVDD, OneClassSVM
from ._kernel.regressors import SVR, NuSVR
from ._widemargin import VERSION as __version__
from ._widemargin import instruction_set, instruction_sets

__all__ = [
    "SVC",
    "SVDD",
    "SVR",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "__version__",
    "instruction_set",
    "instruction_sets",
]
