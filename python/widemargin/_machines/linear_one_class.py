"""The linear one-class machine."""

import numpy as np

from .._base.linear import Fit, LinearMachine, Recipe
from .._base.persistence import machine
from .._base.probabilities import DensityProbabilities
from .._base.roles import OutlierDetector
from .._common.outcomes import Outcomes
from .._common.types import Floats, Jobs, LinearSolver, Matrix, Probability, RandomState, Steps, Verbose
from .._widemargin import Controls, linear_values, selection


@machine
class LinearOneClassSVM(DensityProbabilities, OutlierDetector, LinearMachine):
    """The one-class machine with a linear kernel, as LIBLINEAR's ``-s 21``.

    Minimises ``|w|^2 / 2 - nu n r + sum(weight * max(0, r - w . x))``, where n is the total weight. It parts the rows
    from the origin, so it suits non-negative features or a kernel's feature map; on centred data, w is zero.

    Examples
    --------
    >>> import numpy as np
    >>> from widemargin import LinearOneClassSVM
    >>> X = 5 + np.random.RandomState(0).randn(200, 2)
    >>> LinearOneClassSVM(nu=0.1).fit(X).predict([[5, 5], [1, 1]]).tolist()
    [1, -1]
    """

    _calibration = "density_marks_"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        tol: float = 1e-4,
        verbose: Verbose = 0,
        random_state: RandomState = None,
        max_iter: Steps = 1000,
        probability: Probability = False,
        solver: LinearSolver = "auto",
        n_jobs: Jobs = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _recipe(self) -> Recipe:
        return Recipe("one_class", self.nu)

    def _set_weights(self, coef: Floats, intercept: Floats) -> None:
        super()._set_weights(coef, intercept)
        self.offset_ = -intercept

    def _calibrate(self, recipe: Recipe, X: Matrix, outcomes: Outcomes, fit: Fit, controls: Controls) -> Floats:
        values = linear_values(fit[0], X, self.n_jobs).ravel()
        return np.array(selection.density_marks(values, outcomes.sample_weight))
