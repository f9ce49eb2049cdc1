"""Support vector regression, with a tube of a given width or with a given share of the rows outside it."""

from typing import Any

import numpy as np

from .._base.kernel_roles import KernelRegressor
from .._base.persistence import machine
from .._base.probabilities import PredictionIntervals, wants_probabilities
from .._common.outcomes import Outcomes
from .._common.parameters import seed_from
from .._common.types import (
    Count,
    Degree,
    Gamma,
    Jobs,
    Kernel,
    KernelSolver,
    Limit,
    Probability,
    RandomState,
    Report,
    Verbose,
)
from .._widemargin import Controls, selection


class TubeRegressor(PredictionIntervals, KernelRegressor):
    """Functions that keep most targets within a tube around them."""

    random_state: RandomState

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        reports = super()._solve(samples, outcomes, controls)
        self._forget("noise_scale_")
        if wants_probabilities(self):
            self.noise_scale_ = self._noise_scale(samples, outcomes, controls)
        return reports

    def _noise_scale(self, samples: Any, outcomes: Outcomes, controls: Controls) -> Any:
        y, seed = np.asarray(outcomes.targets), seed_from(self.random_state)

        def scale(targets: Any, start: Any) -> float:
            own = Outcomes(outcomes.sample_weight, np.ascontiguousarray(targets))
            return selection.kernel_noise_scale(self._machine(), self, samples, own, start, seed, controls)

        return scale(y, self._model) if y.ndim == 1 else np.array([scale(column, None) for column in y.T])


@machine
class SVR(TubeRegressor):
    """Epsilon-support vector regression.

    Minimises ``|w|^2 / 2 + C sum(weight * max(0, |y - f(x)| - epsilon))``.

    Parameters
    ----------
    C
        The cost of an error beyond the tube. ``inf`` gives the hard tube.
    epsilon
        Half the width of the tube in which errors are free.

    Examples
    --------
    >>> import numpy as np
    >>> from widemargin import SVR
    >>> X = np.linspace(0, 6, 100)[:, None]
    >>> model = SVR(C=10, epsilon=0.01).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[np.pi / 2]]).round(1).tolist()
    [1.0]
    """

    def __init__(
        self,
        *,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float | None = None,
        verbose: Verbose = False,
        max_iter: Limit = -1,
        probability: Probability = False,
        random_state: RandomState = None,
        solver: KernelSolver = "auto",
        rank: Count | None = None,
        n_jobs: Jobs = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _machine(self) -> tuple[str, list[float]]:
        return "svr", [self.C, self.epsilon]


@machine
class NuSVR(TubeRegressor):
    """Nu-support vector regression.

    Minimises ``|w|^2 / 2 + C nu n e + C sum(weight * max(0, |y - f(x)| - e))`` over f and the tube's half-width e,
    where n is the total weight.

    Parameters
    ----------
    nu
        An upper bound on the share of rows outside the tube, and a lower bound on that of support vectors.
    C
        The cost of an error beyond the tube.

    Attributes
    ----------
    epsilon_ : float, or ndarray of shape (n_outputs,)
        Half the width of the tube that was found.

    Examples
    --------
    >>> from widemargin import NuSVR
    >>> model = NuSVR(kernel="linear", nu=0.2, C=100).fit([[0], [0], [1], [1]], [-1, 1, 1, 3])
    >>> round(model.epsilon_, 2)
    1.0
    """

    _width_attribute = "epsilon_"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float | None = None,
        verbose: Verbose = False,
        max_iter: Limit = -1,
        probability: Probability = False,
        random_state: RandomState = None,
        solver: KernelSolver = "auto",
        rank: Count | None = None,
        n_jobs: Jobs = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _machine(self) -> tuple[str, list[float]]:
        return "nu_svr", [self.C, self.nu]
