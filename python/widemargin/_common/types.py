"""Names for the types that the package passes around, and for those of the parameters that estimators share."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._widemargin import KERNELS
from .rules import BOOL, Rule, integer, one_of, such_as

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Numbers: TypeAlias = NDArray[np.uint32]

Data: TypeAlias = Any
"""Whatever scikit-learn accepts: an array, a sparse matrix, a data frame or nested lists."""
Matrix: TypeAlias = Any
"""What the core reads in place: a contiguous array or a CSR matrix, of float32 or float64."""
Report: TypeAlias = tuple[str, int, float, float]
"""Why a solver stopped, its iterations, its objective and its gap."""
Progress: TypeAlias = Callable[[float], object] | None
"""What is told how far a job has come."""

Count: TypeAlias = Annotated[int, integer(1)]
Limit: TypeAlias = Annotated[int, integer(-1)]
_LIMITS = integer(1) | integer(-1, -1)
PositiveLimit: TypeAlias = Annotated[int, Rule("int", "-1 or a positive int", _LIMITS.accepts)]
Jobs: TypeAlias = Annotated[int, integer(-(2**31), 2**31 - 1)] | None
Verbose: TypeAlias = bool | Annotated[int, integer(0)]
RandomState: TypeAlias = Annotated[int, integer(0, 2**32 - 1)] | np.random.RandomState | None
ClassWeight: TypeAlias = Literal["balanced"] | Mapping[Any, float] | None
# "deprecated" is scikit-learn's default, which is accepted so that its parameters can be copied.
Probability: TypeAlias = Annotated[bool, such_as("bool", (BOOL | one_of("deprecated")).accepts)]

BuiltInKernel: TypeAlias = Annotated[str, one_of(*KERNELS)]
Kernel: TypeAlias = Annotated[str, one_of(*KERNELS, "precomputed")] | Callable[[Any, Any], Any]
Degree: TypeAlias = Annotated[int, integer(0, 2**31 - 1)]
Gamma: TypeAlias = Literal["scale", "auto"] | float
KernelSolver: TypeAlias = Literal["auto", "smo", "interior_point"]
ValueShape: TypeAlias = Literal["ovr", "ovo"]

LinearSolver: TypeAlias = Literal["auto", "dual_cd", "newton", "primal_cd", "interior_point", "out_of_core"]
Penalty: TypeAlias = Literal["l2", "l1"]
Steps: TypeAlias = Annotated[int, integer(0)]
