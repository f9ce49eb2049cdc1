from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Controls, _Floats, _Machine, _Matrix, _Outcomes, _Report

__all__ = [
    "add_expansion",
    "against_rest",
    "check_outcomes",
    "common_shift",
    "coordinate_linear",
    "improve",
    "linear_reply",
    "nominate",
]

_Shift: TypeAlias = list[tuple[int, float]]
_Kernel: TypeAlias = tuple[str, float, float, int]
_Variables: TypeAlias = tuple[_Floats, ...]

def check_outcomes(outcomes: _Outcomes, rows: int) -> None: ...
def against_rest(outcomes: _Outcomes, function: int) -> list[_Floats] | None: ...
def common_shift(recipe: object, x: _Matrix) -> _Shift: ...
def linear_reply(
    recipe: object, shard: tuple[_Matrix, _Floats, _Floats], shift: _Shift, memory: _Floats, request: _Floats
) -> tuple[_Floats, _Floats]: ...
def coordinate_linear(
    recipe: object, columns: int, shift: _Shift, ask: Callable[[_Floats], _Floats], controls: Controls
) -> tuple[_Floats, _Report]: ...
def add_expansion(products: _Floats, x: _Matrix, kernel: _Kernel, vectors: _Matrix, changes: _Floats) -> _Floats: ...
def nominate(machine: _Machine, variables: _Variables, count: int) -> tuple[list[float], NDArray[np.uint32]]: ...
def improve(
    machine: _Machine, estimator: object, x: _Matrix, kernel: _Kernel, variables: _Variables, controls: Controls
) -> tuple[_Floats, _Report]: ...
