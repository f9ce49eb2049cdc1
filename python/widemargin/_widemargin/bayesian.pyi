from typing import Self, TypeAlias, final

from . import Controls, KernelModel, _Floats, _KernelInput, _Matrix, _Outcomes, _Weights
from .multiclass import _FunctionFit

__all__ = ["Posterior", "fit", "probabilities"]

_Spread: TypeAlias = tuple[float, _Floats, _Floats]

def fit(
    estimator: object, seed: int, x: _KernelInput, outcomes: _Outcomes, controls: Controls
) -> tuple[_FunctionFit, _Spread, str]: ...
def probabilities(scores: _Floats) -> _Floats: ...

@final
class Posterior:
    def __new__(cls, mean: KernelModel | _Weights, spread: _Spread) -> Self: ...
    def moments(self, x: _Matrix, n_jobs: int | None, diagonal: _Floats | None) -> _Floats: ...
