from typing import Self, TypeAlias, final

from .._inputs import Outcomes
from .._types import Floats, Matrix
from . import Controls, KernelModel, _KernelInput, _Weights
from .multiclass import _FunctionFit

__all__ = ["Posterior", "fit", "probabilities"]

_Spread: TypeAlias = tuple[float, Floats, Floats]

def fit(
    estimator: object, seed: int, x: _KernelInput, outcomes: Outcomes, controls: Controls
) -> tuple[_FunctionFit, _Spread, str]: ...
def probabilities(scores: Floats) -> Floats: ...

@final
class Posterior:
    def __new__(cls, mean: KernelModel | _Weights, spread: _Spread) -> Self: ...
    def moments(self, x: Matrix, n_jobs: int | None, diagonal: Floats | None) -> Floats: ...
