from typing import TypeAlias

from . import Controls, KernelModel, _KernelFit, _KernelInput, _Machine, _Outcomes, _Report, _Weights

__all__ = ["fit_joint", "fit_split"]

_FunctionFit: TypeAlias = tuple[KernelModel | _Weights, list[_Report]]

def fit_split(
    problem: tuple[_Machine, object],
    estimator: object,
    x: _KernelInput,
    outcomes: _Outcomes,
    warm_start: KernelModel | None,
    probability_seed: int | None,
    controls: Controls,
) -> _KernelFit: ...
def fit_joint(
    machine: _Machine, estimator: object, x: _KernelInput, outcomes: _Outcomes, controls: Controls
) -> _FunctionFit: ...
