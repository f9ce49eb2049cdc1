from .._inputs import Outcomes
from . import Controls, _KernelFit, _KernelInput

__all__ = ["fit"]

def fit(
    estimator: object, x: _KernelInput, teacher: tuple[_KernelInput, object], outcomes: Outcomes, controls: Controls
) -> _KernelFit: ...
