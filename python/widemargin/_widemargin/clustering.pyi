import numpy as np
from numpy.typing import NDArray

from .._inputs import Outcomes
from .._types import Matrix
from . import Controls, _KernelFit

__all__ = ["fit", "nearest"]

def fit(
    estimator: object, x: Matrix, outcomes: Outcomes, controls: Controls
) -> tuple[_KernelFit, NDArray[np.intp], NDArray[np.intp]]: ...
def nearest(members: Matrix, x: Matrix, n_jobs: int | None) -> NDArray[np.intp]: ...
