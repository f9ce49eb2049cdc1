from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._estimator import Report
from .._types import Floats, Matrix
from . import Controls

__all__ = ["add_expansion", "common_shift", "coordinate_linear", "improve", "linear_reply", "nominate"]

_Shift: TypeAlias = list[tuple[int, float]]
_Machine: TypeAlias = tuple[str, list[float]]
_Kernel: TypeAlias = tuple[str, float, float, int]
_Variables: TypeAlias = tuple[Floats, ...]

def common_shift(recipe: object, x: Matrix) -> _Shift: ...
def linear_reply(
    recipe: object, shard: tuple[Matrix, Floats, Floats], shift: _Shift, memory: Floats, request: Floats
) -> tuple[Floats, Floats]: ...
def coordinate_linear(
    recipe: object, columns: int, shift: _Shift, ask: Callable[[Floats], Floats], controls: Controls
) -> tuple[Floats, Report]: ...
def add_expansion(products: Floats, x: Matrix, kernel: _Kernel, vectors: Matrix, changes: Floats) -> Floats: ...
def nominate(machine: _Machine, variables: _Variables, count: int) -> tuple[list[float], NDArray[np.uint32]]: ...
def improve(
    machine: _Machine, estimator: object, x: Matrix, kernel: _Kernel, variables: _Variables, controls: Controls
) -> tuple[Floats, Report]: ...
