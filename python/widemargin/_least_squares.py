"""Least-squares support vector machines."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, TypeAlias, get_args

import numpy as np

from ._docstrings import documented
from ._estimator import Report
from ._inputs import Outcomes
from ._kernel.base import KernelMachine
from ._kernel.classifiers import KernelClassifier
from ._kernel.docstrings import COMMON_ATTRIBUTES, FUNCTION_ENTRIES
from ._kernel.regressors import KernelRegressor
from ._kernel.several import FUNCTION_RULES, by_column
from ._parameters import FLOAT, Rule, one_of
from ._types import ClassWeight, Gamma, Kernel
from ._widemargin import Controls, least_squares

Solver: TypeAlias = Literal["auto", "cholesky", "cg"]

_ATTRIBUTES = f"C_ loo_errors_ loo_values_ {COMMON_ATTRIBUTES}"
_ENTRIES = FUNCTION_ENTRIES | {
    "C": """float or sequence of float
        The cost of a squared error. Of a sequence, the fit keeps that with the least leave-one-out error.""",
    "solver": """{"auto", "cholesky", "cg"}
        One factorisation for all outputs, or preconditioned conjugate gradients. "auto" iterates where that is
        quicker, or where the kernel matrix would exceed `cache_size`.""",
    "tol": """float
        The largest residual of the linear system that may remain, as a share of the targets' spread.""",
    "cache_size": """float or None
        Megabytes for the kernel matrix and the preconditioner; None is half of the free memory. The factorisation,
        if it is asked for or C is a sequence, takes what it needs.""",
    "max_iter": "int\nThe most steps of conjugate gradients; -1 sets no limit.",
    "C_": "float\nThe cost that the model has.",
    "loo_errors_": """ndarray of shape (len(C),)
        If C is a sequence: for each, the weighted mean of the squared leave-one-out residuals.""",
    "loo_values_": """ndarray of shape (n_samples,) or (n_samples, n_functions)
        If C is a sequence: each row's value under the fit at `C_` without that row. NaN for a row of no weight.""",
    "support_": "ndarray of shape (n_SV,)\nThe training rows of positive weight. Not kept for the linear kernel.",
    "objective_": "float or ndarray\nThe value of the objective above, for each function.",
    "optimality_gap_": "float or ndarray\nThe residual that remains, as a share of the targets' spread.",
    "n_iter_": "int or ndarray\nThe number of steps; 1 for a factorisation that needed no refinement.",
}


def _is_floats(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray) and np.ndim(value) == 1 and all(map(FLOAT.accepts, value))


class LeastSquaresMachine(KernelMachine):
    """Functions whose coefficients solve one linear system."""

    _may_hold_weights = True
    _rules: ClassVar[Mapping[str, Rule]] = {
        **FUNCTION_RULES,
        "C": FLOAT | Rule("a sequence of floats", _is_floats),
        "solver": one_of(*get_args(Solver)),
    }

    C: float | Sequence[float]

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        costs, chooses = np.ravel(self.C).astype(float).tolist(), np.ndim(self.C) > 0
        fit, chosen, errors, values = least_squares.fit(self, (costs, chooses), samples, *by_column(outcomes), controls)
        self.C_: float = costs[chosen]
        self._forget("loo_errors_", "loo_values_")
        if chooses:
            functions = len(fit[1])
            self.loo_errors_ = np.array(errors)
            self.loo_values_ = values if functions == 1 else values.reshape(functions, -1).T
        return self._keep(*fit)


@documented(_ENTRIES, f"classes_ class_weight_ {_ATTRIBUTES}")
class LSSVC(LeastSquaresMachine, KernelClassifier):
    """Least-squares support vector classification.

    For each class, minimises ``|w|^2 / 2 + C / 2 sum(weight * (y - f(x))^2)``, where y is +1 for that class and -1 for
    the others. The highest function wins. Two classes have one function.
    """

    def __init__(
        self,
        *,
        C: float | Sequence[float] = 1.0,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        solver: Solver = "auto",
        tol: float = 1e-6,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        max_time: float | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.max_time = max_time


@documented(_ENTRIES, _ATTRIBUTES)
class LSSVR(LeastSquaresMachine, KernelRegressor):
    """Least-squares support vector regression.

    For each column of y, minimises ``|w|^2 / 2 + C / 2 sum(weight * (y - f(x))^2)``. Without an intercept it is
    scikit-learn's ``KernelRidge(alpha=1 / C)``.
    """

    def __init__(
        self,
        *,
        C: float | Sequence[float] = 1.0,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        solver: Solver = "auto",
        tol: float = 1e-6,
        cache_size: float | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        max_time: float | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.tol = tol
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.max_time = max_time
