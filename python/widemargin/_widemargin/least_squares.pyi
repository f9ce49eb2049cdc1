from .._inputs import Outcomes
from .._types import Floats
from . import Controls, _KernelInput
from .multiclass import _FunctionFit

__all__ = ["fit"]

def fit(
    estimator: object,
    costs: tuple[list[float], bool],
    x: _KernelInput,
    outcomes: Outcomes,
    outputs: int | None,
    controls: Controls,
) -> tuple[_FunctionFit, int, list[float], Floats]: ...
