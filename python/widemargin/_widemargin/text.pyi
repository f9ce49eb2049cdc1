from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import KernelModel, _Floats, _Matrix

__all__ = [
    "read_liblinear_model",
    "read_libsvm_model",
    "read_samples",
    "run_command",
    "write_liblinear_model",
    "write_libsvm_model",
    "write_samples",
]

_Origin: TypeAlias = str | tuple[str, bytes]
_Destination: TypeAlias = str | Callable[[bytes], object]
_LiblinearModel: TypeAlias = tuple[int, list[int], float, tuple[_Floats, _Floats]]

def run_command(name: str, arguments: list[str]) -> int: ...
def read_samples(origin: _Origin, multilabel: bool, first_index: int, n_jobs: int | None) -> dict[str, Any]: ...
def write_samples(
    destination: _Destination,
    comment: bytes,
    x: _Matrix,
    targets: tuple[_Matrix, bool, NDArray[np.int64] | None],
    first_index: int,
    n_jobs: int | None,
) -> None: ...
def read_libsvm_model(origin: _Origin, first_index: int, width: int | None) -> tuple[KernelModel, dict[str, Any]]: ...
def write_libsvm_model(destination: _Destination, model: KernelModel, facts: object, first_index: int) -> None: ...
def read_liblinear_model(origin: _Origin) -> _LiblinearModel: ...
def write_liblinear_model(destination: _Destination, model: _LiblinearModel) -> None: ...
