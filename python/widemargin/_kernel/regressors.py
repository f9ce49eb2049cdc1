"""Kernel regressors."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from .._docstrings import documented
from .._estimator import Report
from .._inputs import Outcomes, check_targets
from .._probabilities import NOISE_ENTRIES, PredictionIntervals
from .._types import Array, Data, Floats, Gamma, Kernel, KernelSolver, RandomState
from .._widemargin import Controls
from .base import KernelMachine
from .docstrings import COMMON_ATTRIBUTES, ENTRIES, OUTPUT_ENTRIES
from .noise import record_noise
from .several import as_table

_ENTRIES = ENTRIES | NOISE_ENTRIES | OUTPUT_ENTRIES
_ATTRIBUTES = f"noise_scale_ {COMMON_ATTRIBUTES}"


class KernelRegressor(RegressorMixin, KernelMachine):
    """A function for each column of the targets."""

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows; for a precomputed kernel, of shape (n_samples, n_samples).
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        table = as_table(y)
        return Outcomes(weights, targets=check_targets(self, y) if table is None else table.astype(np.float64))

    def _summarize(self, values: Array) -> Any:
        return values.item() if len(values) == 1 else values

    def predict(self, X: Data) -> Floats:
        """Predict the target of each row, in float64.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
        """
        return self._values(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class TubeRegressor(PredictionIntervals, KernelRegressor):
    """Functions that keep most targets within a tube around them."""

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        reports = super()._solve(samples, outcomes, controls)
        record_noise(self, samples, outcomes, controls)
        return reports


@documented(
    _ENTRIES,
    _ATTRIBUTES,
    C="float\nThe cost of an error beyond the tube. ``inf`` gives the hard tube.",
    epsilon="float\nHalf the width of the tube in which errors are free.",
)
class SVR(TubeRegressor):
    """epsilon-support vector regression.

    Minimises ``|w|^2 / 2 + C sum(weight * max(0, |y - f(x)| - epsilon))``.
    """

    def __init__(
        self,
        *,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        probability: bool = False,
        random_state: RandomState = None,
        solver: KernelSolver = "auto",
        rank: int | None = None,
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.probability = probability
        self.random_state = random_state
        self.solver = solver
        self.rank = rank
        self.n_jobs = n_jobs
        self.max_time = max_time
        self.warm_start = warm_start

    def _machine(self) -> tuple[str, list[float]]:
        return "svr", [self.C, self.epsilon]


@documented(
    _ENTRIES,
    f"epsilon_ {_ATTRIBUTES}",
    C="float\nThe cost of an error beyond the tube.",
    nu="float\nAn upper bound on the share of rows outside the tube, and a lower bound on that of support vectors.",
    epsilon_="float\nHalf the width of the tube that was found.",
)
class NuSVR(TubeRegressor):
    """nu-support vector regression.

    Minimises ``|w|^2 / 2 + C nu n e + C sum(weight * max(0, |y - f(x)| - e))`` over f and the tube's half-width e,
    where n is the total weight.
    """

    _width_attribute = "epsilon_"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        probability: bool = False,
        random_state: RandomState = None,
        solver: KernelSolver = "auto",
        rank: int | None = None,
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.probability = probability
        self.random_state = random_state
        self.solver = solver
        self.rank = rank
        self.n_jobs = n_jobs
        self.max_time = max_time
        self.warm_start = warm_start

    def _machine(self) -> tuple[str, list[float]]:
        return "nu_svr", [self.C, self.nu]
