from typing import TypeAlias

from .._estimator import Report
from .._inputs import Outcomes
from . import Controls, KernelModel, _KernelFit, _KernelInput, _Weights

__all__ = ["fit_joint", "fit_split"]

_FunctionFit: TypeAlias = tuple[KernelModel | _Weights, list[Report]]

def fit_split(
    problem: tuple[tuple[str, list[float]], object],
    estimator: object,
    x: _KernelInput,
    outcomes: Outcomes,
    warm_start: KernelModel | None,
    probability_seed: int | None,
    controls: Controls,
) -> _KernelFit: ...
def fit_joint(
    machine: tuple[str, list[float]], estimator: object, x: _KernelInput, outcomes: Outcomes, controls: Controls
) -> _FunctionFit: ...
