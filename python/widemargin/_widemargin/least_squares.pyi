from . import Controls, _Floats, _KernelInput, _Outcomes
from .multiclass import _FunctionFit

__all__ = ["fit"]

def fit(
    estimator: object,
    costs: tuple[list[float], bool],
    x: _KernelInput,
    outcomes: _Outcomes,
    outputs: int | None,
    controls: Controls,
) -> tuple[_FunctionFit, int, list[float], _Floats]: ...
