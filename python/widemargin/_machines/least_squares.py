"""Least-squares support vector machines."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from .._base.functions import FunctionClassifier, FunctionMachine
from .._base.kernel_roles import KernelRegressor
from .._base.persistence import machine
from .._common.outcomes import Outcomes
from .._common.rules import FLOAT, sequence_of
from .._common.types import ClassWeight, Degree, Gamma, Jobs, Kernel, PositiveLimit, Report, Verbose
from .._widemargin import Controls, least_squares

Costs: TypeAlias = float | Annotated[Sequence[float], sequence_of("sequence of floats", FLOAT)]
Solver: TypeAlias = Literal["auto", "cholesky", "cg"]


class LeastSquaresMachine(FunctionMachine):
    """Functions whose coefficients solve one linear system.

    Parameters
    ----------
    C
        The cost of a squared error. Of a sequence, the fit keeps that with the least leave-one-out error.
    solver
        One factorisation for all outputs, or preconditioned conjugate gradients. "auto" iterates where that is
        quicker, or where the kernel matrix would exceed `cache_size`.
    tol
        The largest residual of the linear system that may remain, as a share of the targets' spread.
    cache_size
        Megabytes for the kernel matrix and the preconditioner; None is half of the free memory. The factorisation,
        if it is asked for or C is a sequence, takes what it needs.
    max_iter
        The most steps of conjugate gradients; -1 sets no limit.

    Attributes
    ----------
    C_ : float
        The cost that the model has.
    loo_errors_ : ndarray of shape (len(C),)
        If C is a sequence: for each, the weighted mean of the squared leave-one-out residuals.
    loo_values_ : ndarray of shape (n_samples,) or (n_samples, n_functions)
        If C is a sequence: each row's value under the fit at `C_` without that row. NaN for a row of no weight.
    support_ : ndarray of shape (n_SV,)
        The training rows of positive weight. Not kept for the linear kernel.
    objective_ : ndarray of shape (n_functions,), or float for one target
        The value of the objective above.
    optimality_gap_ : ndarray of shape (n_functions,), or float for one target
        The residual that remains, as a share of the targets' spread.
    n_iter_ : ndarray of shape (n_functions,), or int for one target
        The number of steps; 1 for a factorisation that needed no refinement.
    """

    C: Costs

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        given = np.asarray(self.C, float)
        costs, chooses = given.ravel().tolist(), given.ndim > 0
        fit, chosen, errors, values = least_squares.fit(
            self, (costs, chooses), samples, *outcomes.by_column(), controls
        )
        self.C_: float = costs[chosen]
        self._forget("loo_errors_", "loo_values_")
        if chooses:
            functions = len(fit[1])
            self.loo_errors_ = np.array(errors)
            self.loo_values_ = values if functions == 1 else values.reshape(functions, -1).T
        return self._keep(*fit)


@machine
class LSSVC(LeastSquaresMachine, FunctionClassifier):
    """Least-squares support vector classification.

    For each class, minimises ``|w|^2 / 2 + C / 2 sum(weight * (y - f(x))^2)``, where y is +1 for that class and -1 for
    the others. The highest function wins. Two classes have one function.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from widemargin import LSSVC
    >>> LSSVC(C=[0.001, 100.0]).fit(*load_iris(return_X_y=True)).C_
    100.0
    """

    def __init__(
        self,
        *,
        C: Costs = 1.0,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        solver: Solver = "auto",
        tol: float = 1e-6,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: Verbose = False,
        max_iter: PositiveLimit = -1,
        n_jobs: Jobs = None,
        max_time: float | None = None,
    ) -> None:
        self._store_parameters(locals())


@machine
class LSSVR(LeastSquaresMachine, KernelRegressor):
    """Least-squares support vector regression.

    For each column of y, minimises ``|w|^2 / 2 + C / 2 sum(weight * (y - f(x))^2)``. Without an intercept it is
    scikit-learn's ``KernelRidge(alpha=1 / C)``.
    """

    def __init__(
        self,
        *,
        C: Costs = 1.0,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        solver: Solver = "auto",
        tol: float = 1e-6,
        cache_size: float | None = None,
        verbose: Verbose = False,
        max_iter: PositiveLimit = -1,
        n_jobs: Jobs = None,
        max_time: float | None = None,
    ) -> None:
        self._store_parameters(locals())
