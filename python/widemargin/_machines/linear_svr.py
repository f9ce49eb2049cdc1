"""The linear regressor."""

from typing import Annotated, Literal

from .._base.linear import Fit, LinearMachine, Recipe
from .._base.persistence import machine
from .._base.probabilities import PredictionIntervals
from .._base.roles import Regressor
from .._common.outcomes import Outcomes
from .._common.rules import one_of
from .._common.types import Jobs, LinearSolver, Matrix, Penalty, Probability, RandomState, Steps, Verbose
from .._widemargin import REGRESSION_LOSSES, Controls, selection


@machine
class LinearSVR(PredictionIntervals, Regressor, LinearMachine):
    """Linear support vector regression.

    Minimises ``penalty(w) + C sum(weight * loss(y, w . x + b))``.

    Parameters
    ----------
    epsilon
        Half the width of the tube in which errors are free.
    loss
        "epsilon_insensitive" is ``max(0, |y - f(x)| - epsilon)``, "squared_epsilon_insensitive" is its square, and
        "squared" is ``(y - f(x))^2``.

    Examples
    --------
    >>> from widemargin import LinearSVR
    >>> model = LinearSVR(C=10).fit([[0], [1], [2], [3], [4]], [1, 3, 50, 7, 9])
    >>> model.predict([[10]]).round(1).tolist()
    [21.0]
    """

    _calibration = "noise_scale_"

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        tol: float = 1e-4,
        C: float = 1.0,
        loss: Annotated[str, one_of(*REGRESSION_LOSSES)] = "epsilon_insensitive",
        fit_intercept: bool = True,
        intercept_scaling: float | None = None,
        dual: Literal["auto"] | bool = "auto",
        verbose: Verbose = 0,
        random_state: RandomState = None,
        max_iter: Steps = 1000,
        penalty: Penalty = "l2",
        probability: Probability = False,
        solver: LinearSolver = "auto",
        n_jobs: Jobs = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _recipe(self) -> Recipe:
        return Recipe(
            "regression", self.C, self.loss, self.epsilon, self.penalty, self.fit_intercept, self.intercept_scaling
        )

    def _calibrate(self, recipe: Recipe, X: Matrix, outcomes: Outcomes, fit: Fit, controls: Controls) -> float:
        return selection.linear_noise_scale(recipe, X, outcomes, fit, controls)
