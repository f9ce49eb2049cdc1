from .._estimator import Report
from .._inputs import Outcomes
from .._types import Floats, Matrix
from . import Controls, KernelModel

__all__ = ["analytic_test", "gradients", "permutation_test"]

def permutation_test(
    refit: object, x: Matrix, outcomes: Outcomes, count: int, seed: int, controls: Controls
) -> tuple[list[Floats], list[Report]]: ...
def analytic_test(x: Matrix, y: Floats, controls: Controls) -> list[Floats]: ...
def gradients(model: KernelModel, x: Matrix, n_jobs: int | None) -> Floats: ...
