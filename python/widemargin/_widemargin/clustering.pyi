from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from . import Controls, _KernelFit, _Matrix, _Outcomes

__all__ = ["Members", "fit"]

def fit(
    estimator: object, x: _Matrix, outcomes: _Outcomes, controls: Controls
) -> tuple[_KernelFit, NDArray[np.intp], NDArray[np.intp]]: ...

@final
class Members:
    def __new__(cls, rows: _Matrix, n_jobs: int | None) -> Self: ...
    def nearest(self, x: _Matrix, n_jobs: int | None) -> NDArray[np.intp]: ...
