"""The one-class machine, which parts the rows from the origin in feature space."""

from typing import Any

import numpy as np

from .._base import callable_kernel
from .._base.kernel import KernelMachine
from .._base.persistence import machine
from .._base.probabilities import DensityProbabilities, wants_probabilities
from .._base.roles import OutlierDetector
from .._common.outcomes import Outcomes
from .._common.types import (
    Array,
    Count,
    Data,
    Degree,
    Gamma,
    Jobs,
    Kernel,
    KernelSolver,
    Limit,
    Probability,
    Report,
    Verbose,
)
from .._widemargin import Controls, KernelModel, selection


@machine
class OneClassSVM(DensityProbabilities, OutlierDetector, KernelMachine):
    """The one-class support vector machine.

    Minimises ``|w|^2 / 2 - nu n r + sum(weight * max(0, r - w . phi(x)))``, where n is the total weight.

    Attributes
    ----------
    margin_ : float
        The distance in feature space from the boundary to the origin.

    Examples
    --------
    >>> import numpy as np
    >>> from widemargin import OneClassSVM
    >>> X = np.random.RandomState(0).randn(200, 2)
    >>> OneClassSVM(nu=0.1, gamma=0.1).fit(X).predict([[0, 0], [6, 6]]).tolist()
    [1, -1]
    """

    _width_attribute = "margin_"

    def __init__(
        self,
        *,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float | None = None,
        verbose: Verbose = False,
        max_iter: Limit = -1,
        probability: Probability = False,
        solver: KernelSolver = "auto",
        rank: Count | None = None,
        n_jobs: Jobs = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _machine(self) -> tuple[str, list[float]]:
        return "one_class", [self.nu]

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        reports, model = super()._solve(samples, outcomes, controls), self._model
        self.offset_ = -model.intercepts()
        self._forget("density_marks_")
        if wants_probabilities(self):
            blocks = callable_kernel.against_support(samples, model.support()) if callable(self.kernel) else [samples]
            values = np.concatenate([model.values(block, self.n_jobs).ravel() for block in blocks])
            self.density_marks_ = np.array(selection.density_marks(values, outcomes.sample_weight))
        return reports

    def predict(self, X: Data) -> Array:
        # The core finds the signs faster than the values.
        labels: Array = 1 - 2 * self._evaluate(KernelModel.classify, X)
        return labels
