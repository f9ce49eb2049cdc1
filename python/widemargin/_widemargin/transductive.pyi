import numpy as np
from numpy.typing import NDArray

from . import Controls, KernelModel, _KernelInput, _Matrix, _Outcomes, _Report, _Weights

__all__ = ["UNLABELED", "fit_kernel", "fit_linear"]

UNLABELED: int

def fit_linear(
    estimator: object, x: _Matrix, outcomes: _Outcomes, prior: str | list[float] | None, controls: Controls
) -> tuple[_Weights, NDArray[np.intp], list[_Report]]: ...
def fit_kernel(
    estimator: object, x: _KernelInput, outcomes: _Outcomes, prior: str | list[float] | None, controls: Controls
) -> tuple[KernelModel, NDArray[np.intp], list[_Report]]: ...
