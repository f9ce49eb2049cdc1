import numpy as np
from numpy.typing import NDArray

from . import Controls, _KernelFit, _Matrix, _Outcomes

__all__ = ["fit", "nearest"]

def fit(
    estimator: object, x: _Matrix, outcomes: _Outcomes, controls: Controls
) -> tuple[_KernelFit, NDArray[np.intp], NDArray[np.intp]]: ...
def nearest(members: _Matrix, x: _Matrix, n_jobs: int | None) -> NDArray[np.intp]: ...
