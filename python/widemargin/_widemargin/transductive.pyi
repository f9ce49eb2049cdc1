import numpy as np
from numpy.typing import NDArray

from .._estimator import Report
from .._inputs import Outcomes
from .._types import Matrix
from . import Controls, KernelModel, _KernelInput, _Weights

__all__ = ["UNLABELED", "fit_kernel", "fit_linear"]

UNLABELED: int

def fit_linear(
    estimator: object, x: Matrix, outcomes: Outcomes, prior: str | list[float] | None, controls: Controls
) -> tuple[_Weights, NDArray[np.intp], list[Report]]: ...
def fit_kernel(
    estimator: object, x: _KernelInput, outcomes: Outcomes, prior: str | list[float] | None, controls: Controls
) -> tuple[KernelModel, NDArray[np.intp], list[Report]]: ...
