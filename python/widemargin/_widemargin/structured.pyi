from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._estimator import Report
from .._types import Floats
from . import Controls

__all__ = ["decode", "fit", "fit_custom", "slacks"]

_Numbers: TypeAlias = NDArray[np.uint32]

def fit(
    training: object, examples: object, outputs: tuple[_Numbers, _Numbers], controls: Controls
) -> tuple[Floats, list[Report]]: ...
def fit_custom(
    training: object,
    shape: tuple[int, int],
    finder: Callable[[list[int], Floats], list[tuple[float, _Numbers, Floats]]],
    controls: Controls,
) -> tuple[Floats, list[Report]]: ...
def decode(examples: object, weights: Floats, n_jobs: int | None) -> list[_Numbers]: ...
def slacks(examples: object, outputs: tuple[_Numbers, _Numbers], weights: Floats, n_jobs: int | None) -> Floats: ...
