import numpy as np
from numpy.typing import NDArray

from . import _Floats, _KernelInput

__all__ = ["choose"]

def choose(
    kernel: object, pool: _KernelInput, margins: _Floats, query: tuple[int, float], n_jobs: int | None
) -> NDArray[np.intp]: ...
