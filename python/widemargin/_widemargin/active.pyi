import numpy as np
from numpy.typing import NDArray

from .._types import Floats
from . import _KernelInput

__all__ = ["choose"]

def choose(
    kernel: object, pool: _KernelInput, margins: Floats, query: tuple[int, float], n_jobs: int | None
) -> NDArray[np.intp]: ...
