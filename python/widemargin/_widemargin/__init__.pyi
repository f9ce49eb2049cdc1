from collections.abc import Callable
from typing import Any, Protocol, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from . import (
    active,
    bayesian,
    clustering,
    distributed,
    inspection,
    least_squares,
    multiclass,
    privileged,
    selection,
    structured,
    text,
    transductive,
)

__all__ = [
    "CLASSIFICATION_LOSSES",
    "KERNELS",
    "NEVER",
    "REGRESSION_LOSSES",
    "VERSION",
    "Controls",
    "KernelModel",
    "active",
    "assemble_kernel_model",
    "bayesian",
    "clustering",
    "decode_model",
    "default_threads",
    "distributed",
    "encode_model",
    "fit_kernel_machine",
    "fit_kernel_pegasos",
    "fit_linear_machine",
    "fit_linear_pegasos",
    "inspection",
    "instruction_set",
    "instruction_sets",
    "l1_min_c",
    "least_squares",
    "linear_classes",
    "linear_values",
    "multiclass",
    "privileged",
    "selection",
    "set_thread_limit",
    "structured",
    "text",
    "transductive",
    "write_atomically",
]

VERSION: str
KERNELS: dict[str, list[str]]
CLASSIFICATION_LOSSES: list[str]
REGRESSION_LOSSES: list[str]
NEVER: float

_Floats: TypeAlias = NDArray[np.float64]
_Matrix: TypeAlias = Any  # a contiguous array or a CSR matrix, of float32 or float64
_Report: TypeAlias = tuple[str, int, float, float]  # status, iterations, objective and gap
_Machine: TypeAlias = tuple[str, list[float]]  # a name and parameters

class _Outcomes(Protocol):
    @property
    def sample_weight(self) -> _Floats | None: ...
    @property
    def targets(self) -> _Floats | None: ...
    @property
    def labels(self) -> NDArray[np.uint32] | None: ...
    @property
    def class_weight(self) -> _Floats | None: ...

def default_threads() -> int: ...
def set_thread_limit(limit: int | None) -> None: ...
def instruction_set() -> str: ...
def instruction_sets() -> list[str]: ...

@final
class Controls:
    def __new__(
        cls, n_jobs: int | None = None, max_time: float | None = None, progress: Callable[[float], object] | None = None
    ) -> Self: ...

@final
class KernelModel:
    @property
    def gamma(self) -> float: ...
    @property
    def has_functions(self) -> bool: ...
    @property
    def columns(self) -> int: ...
    def code(self) -> tuple[list[list[int]], bool] | None: ...
    def dag_order(self) -> list[int] | None: ...
    def support(self) -> NDArray[np.int32]: ...
    def class_sizes(self) -> NDArray[np.int32]: ...
    def coefficients(self) -> _Floats: ...
    def intercepts(self) -> _Floats: ...
    def vectors(self) -> Any: ...
    def weight_vectors(self) -> _Floats: ...
    def values(self, x: _Matrix, n_jobs: int | None) -> _Floats: ...
    def sphere_values(self, x: _Matrix, n_jobs: int | None, diagonal: _Floats | None) -> _Floats: ...
    def calibration(self) -> tuple[list[float], list[float], bool] | None: ...
    def probabilities(self, x: _Matrix, n_jobs: int | None, order: list[int] | None = None) -> _Floats: ...
    def class_scores(self, x: _Matrix, n_jobs: int | None) -> _Floats: ...
    def classify(self, x: _Matrix, n_jobs: int | None) -> NDArray[np.intp]: ...

_KernelInput: TypeAlias = _Matrix | tuple[int, Callable[[NDArray[np.uint32], NDArray[np.uint32]], _Floats]]
_KernelFit: TypeAlias = tuple[KernelModel, list[_Report], list[float]]
_Weights: TypeAlias = tuple[_Floats, _Floats]
_Duals: TypeAlias = list[tuple[NDArray[np.uint32], _Floats]]
_PegasosState: TypeAlias = tuple[_Floats, list[int], tuple[float, float]]

def fit_kernel_machine(
    machine: _Machine,
    estimator: object,
    x: _KernelInput,
    outcomes: _Outcomes,
    warm_start: KernelModel | None,
    probability_seed: int | None,
    controls: Controls,
) -> _KernelFit: ...
def fit_linear_machine(
    recipe: object, x: _Matrix, outcomes: _Outcomes, warm_start: tuple[_Weights, _Duals] | None, controls: Controls
) -> tuple[_Weights, _Duals, list[_Report]]: ...
def l1_min_c(recipe: object, x: _Matrix, outcomes: _Outcomes) -> float: ...
def linear_values(weights: _Weights, x: _Matrix, n_jobs: int | None) -> _Floats: ...
def linear_classes(weights: _Weights, x: _Matrix, n_jobs: int | None) -> NDArray[np.intp]: ...
def fit_kernel_pegasos(
    estimator: object, schedule: tuple[int, int], x: _KernelInput, outcomes: _Outcomes, controls: Controls
) -> _KernelFit: ...
def fit_linear_pegasos(
    estimator: object,
    schedule: tuple[int, int],
    x: _Matrix,
    outcomes: _Outcomes,
    state: _PegasosState | None,
    controls: Controls,
) -> tuple[_Weights, _PegasosState, int, str]: ...
def encode_model(model: KernelModel | _Weights, text: str, blocks: dict[str, bytes]) -> bytes: ...
def decode_model(data: bytes) -> tuple[KernelModel | _Weights, str, dict[str, bytes]]: ...
def write_atomically(path: str, data: bytes) -> None: ...
def assemble_kernel_model(parts: object) -> KernelModel: ...
