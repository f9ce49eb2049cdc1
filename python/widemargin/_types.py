"""Names for the types that the package passes around."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]

Data: TypeAlias = Any
"""Whatever scikit-learn accepts: an array, a sparse matrix, a data frame or nested lists."""

Matrix: TypeAlias = Any
"""What the core reads in place: a contiguous array or a CSR matrix, of float32 or float64."""

KernelName: TypeAlias = Literal["linear", "poly", "rbf", "sigmoid", "laplacian", "precomputed"]
Kernel: TypeAlias = KernelName | Callable[[Any, Any], Any]
KernelSolver: TypeAlias = Literal["auto", "smo", "interior_point"]
LinearSolver: TypeAlias = Literal["auto", "dual_cd", "newton", "primal_cd", "interior_point", "out_of_core"]
Gamma: TypeAlias = Literal["scale", "auto"] | float
ClassWeight: TypeAlias = Literal["balanced"] | Mapping[Any, float] | None
RandomState: TypeAlias = int | np.random.RandomState | None
