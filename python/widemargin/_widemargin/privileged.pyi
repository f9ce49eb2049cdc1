from . import Controls, _KernelFit, _KernelInput, _Outcomes

__all__ = ["fit"]

def fit(
    estimator: object, x: _KernelInput, teacher: tuple[_KernelInput, object], outcomes: _Outcomes, controls: Controls
) -> _KernelFit: ...
