from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Controls, _Floats, _Report

__all__ = ["decode", "fit", "fit_custom", "slacks"]

_Numbers: TypeAlias = NDArray[np.uint32]

def fit(
    training: object, examples: object, outputs: tuple[_Numbers, _Numbers], controls: Controls
) -> tuple[_Floats, list[_Report]]: ...
def fit_custom(
    training: object,
    shape: tuple[int, int],
    finder: Callable[[list[int], _Floats], list[tuple[float, _Numbers, _Floats]]],
    controls: Controls,
) -> tuple[_Floats, list[_Report]]: ...
def decode(examples: object, weights: _Floats, n_jobs: int | None) -> list[_Numbers]: ...
def slacks(examples: object, outputs: tuple[_Numbers, _Numbers], weights: _Floats, n_jobs: int | None) -> _Floats: ...
