"""The linear regressor."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self, TypeAlias, get_args

from sklearn.base import RegressorMixin

from .._docstrings import documented
from .._inputs import Outcomes, check_targets
from .._parameters import Rule, one_of
from .._probabilities import NOISE_ENTRIES, PredictionIntervals
from .._types import Data, Floats, LinearSolver, Matrix, RandomState
from .._widemargin import Controls, selection
from .base import LINEAR_RULES, Fit, LinearMachine, Recipe
from .docstrings import COMMON_ATTRIBUTES, ENTRIES

Loss: TypeAlias = Literal["epsilon_insensitive", "squared_epsilon_insensitive", "squared"]


@documented(
    ENTRIES | NOISE_ENTRIES,
    f"noise_scale_ {COMMON_ATTRIBUTES}",
    epsilon="float\nHalf the width of the tube in which errors are free.",
    loss="""{"epsilon_insensitive", "squared_epsilon_insensitive", "squared"}
        ``max(0, |y - f(x)| - epsilon)``, its square, or ``(y - f(x))^2``.""",
)
class LinearSVR(PredictionIntervals, RegressorMixin, LinearMachine):
    """Linear support vector regression.

    Minimises ``penalty(w) + C sum(weight * loss(y, w . x + b))``.
    """

    _rules: ClassVar[Mapping[str, Rule]] = {**LINEAR_RULES, "loss": one_of(*get_args(Loss))}
    _calibration = "noise_scale_"

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        tol: float = 1e-4,
        C: float = 1.0,
        loss: Loss = "epsilon_insensitive",
        fit_intercept: bool = True,
        intercept_scaling: float | None = None,
        dual: bool | Literal["auto"] = "auto",
        verbose: bool | int = 0,
        random_state: RandomState = None,
        max_iter: int = 1000,
        penalty: Literal["l1", "l2"] = "l2",
        probability: bool = False,
        solver: LinearSolver = "auto",
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.epsilon = epsilon
        self.tol = tol
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.dual = dual
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.penalty = penalty
        self.probability = probability
        self.solver = solver
        self.n_jobs = n_jobs
        self.max_time = max_time
        self.warm_start = warm_start

    def _recipe(self) -> Recipe:
        return Recipe(
            "regression", self.C, self.loss, self.epsilon, self.penalty, self.fit_intercept, self.intercept_scaling
        )

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        return Outcomes(weights, targets=check_targets(self, y))

    def _calibrate(self, recipe: Recipe, X: Matrix, outcomes: Outcomes, fit: Fit, controls: Controls) -> float:
        return selection.linear_noise_scale(recipe, X, outcomes, fit, controls)

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    def predict(self, X: Data) -> Floats:
        """Predict the target of each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._values(X)
