from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Controls, KernelModel, _Duals, _Floats, _KernelInput, _Machine, _Matrix, _Outcomes, _Report, _Weights

__all__ = [
    "calibrate_linear",
    "cross_validate_kernel",
    "cross_validate_linear",
    "density_marks",
    "inside_probabilities",
    "kernel_noise_scale",
    "linear_noise_scale",
]

_Plan: TypeAlias = tuple[Sequence[tuple[NDArray[np.uint32], NDArray[np.uint32], _Floats | None]], Sequence[str]]
_Cells: TypeAlias = list[list[tuple[list[_Floats], _Report, list[float]] | None]]

def cross_validate_kernel(
    candidates: Sequence[tuple[_Machine, object | None]],
    estimator: object,
    x: _KernelInput,
    outcomes: _Outcomes,
    plan: _Plan,
    probability_seed: int | None,
    controls: Controls,
) -> _Cells: ...
def cross_validate_linear(
    recipes: Sequence[object], x: _Matrix, outcomes: _Outcomes, plan: _Plan, controls: Controls
) -> _Cells: ...
def kernel_noise_scale(
    machine: _Machine,
    estimator: object,
    x: _KernelInput,
    outcomes: _Outcomes,
    fitted: KernelModel | None,
    seed: int,
    controls: Controls,
) -> float: ...
def linear_noise_scale(
    recipe: object, x: _Matrix, outcomes: _Outcomes, fitted: tuple[_Weights, _Duals], controls: Controls
) -> float: ...
def calibrate_linear(
    recipe: object, x: _Matrix, outcomes: _Outcomes, fitted: tuple[_Weights, _Duals], controls: Controls
) -> tuple[float, list[float]]: ...
def density_marks(values: _Floats, weights: _Floats | None) -> list[float]: ...
def inside_probabilities(marks: _Floats, values: _Floats) -> _Floats: ...
