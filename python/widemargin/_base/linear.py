"""What the linear machines share. Their model is `coef_` and `intercept_`, which may be changed or sparsified."""

from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from .._common.features import check_features
from .._common.outcomes import Outcomes, check_weights
from .._common.parameters import seed_from
from .._common.samples import dense
from .._common.types import Array, Data, Floats, LinearSolver, Matrix, RandomState, Report
from .._widemargin import Controls, fit_linear_machine, linear_values
from .estimator import Estimator
from .probabilities import wants_probabilities

Fit: TypeAlias = tuple[tuple[Floats, Floats], list[tuple[Array, Floats]]]
"""The flat weights and the intercepts, and each function's support rows with their duals."""


class Recipe(NamedTuple):
    """A linear problem and how to solve it, as the core reads them."""

    machine: str
    strength: float
    """C, or nu for the one-class machine."""
    loss: str = "hinge"
    epsilon: float = 0.0
    penalty: str = "l2"
    fit_intercept: bool = True
    intercept_scaling: float | None = None
    solver: str = "auto"
    tol: float = 1e-4
    max_iter: int = 1000
    seed: int = 0


class LinearMachine(Estimator):
    """Base of the linear estimators. A subclass states its problem in `_recipe`.

    Parameters
    ----------
    penalty
        ``|w|^2 / 2``, or ``sum(|w|)``, which sets weights to zero.
    C
        The factor on the losses.
    dual
        Accepted for scikit-learn's sake. It has no effect; see `solver`.
    tol
        The largest duality gap that may remain, as a share of the objective.
    fit_intercept
        Whether the model has an intercept.
    intercept_scaling
        None leaves the intercept unpenalised. A number makes it the weight of a constant feature of that value,
        penalised like the others, as in LIBLINEAR and scikit-learn.
    random_state
        Seeds the order in which rows are visited. None is a fixed seed.
    max_iter
        The most Newton steps and passes over the data, together, for each problem.
    solver
        "auto" starts with Newton's method where its steps are cheap, and otherwise with dual coordinate descent,
        which it leaves if progress is slow. The L1 penalty always takes Newton steps found by "primal_cd".
        "out_of_core" reads memory-mapped rows in blocks; "auto" takes it for data larger than the free memory.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The weights.
    intercept_ : ndarray of shape (1,)
        The constant of the decision function; 0.0 if none is fitted.
    support_ : ndarray of shape (n_SV,)
        The training rows whose dual coefficient is not zero.
    dual_coef_ : ndarray of shape (n_functions, n_SV)
        Their coefficients. Under the L2 penalty, ``coef_ = dual_coef_ @ X[support_]`` within the tolerance.
    objective_ : float
        The value of the objective above.
    optimality_gap_ : float
        The duality gap as a share of the objective; at most `tol` after convergence.
    n_iter_ : int
        The most iterations that any problem took.
    """

    _calibration: ClassVar[str]
    """The attribute that ``probability=True`` adds."""

    tol: float
    solver: LinearSolver
    random_state: RandomState
    fit_intercept: bool = True
    coef_: Any
    intercept_: Any

    def _recipe(self) -> Recipe:
        """The problem; `_full_recipe` adds how to solve it."""
        raise NotImplementedError

    def _calibrate(self, recipe: Recipe, X: Matrix, outcomes: Outcomes, fit: Fit, controls: Controls) -> Any:
        """The value of the attribute that ``probability=True`` adds. May move the fit's intercepts, in place."""
        raise NotImplementedError

    def _set_weights(self, coef: Floats, intercept: Floats) -> None:
        """Record the weights in scikit-learn's shapes."""
        self.coef_, self.intercept_ = coef.ravel(), intercept

    def _full_recipe(self) -> Recipe:
        seed = seed_from(self.random_state)
        recipe = self._recipe()._replace(solver=self.solver, tol=self.tol, max_iter=self.max_iter, seed=seed)
        if self.solver == "primal_cd" and recipe.penalty != "l1":
            raise ValueError("solver='primal_cd' needs penalty='l1'.")
        return recipe

    def _train(self, X: Data, y: Data, sample_weight: Data, controls: Controls) -> list[Report]:
        recipe = self._full_recipe()
        start = (self._flat_weights(), self._duals) if self.warm_start and "_duals" in vars(self) else None
        X = check_features(self, X, reset=True)
        outcomes = self._outcomes(y, check_weights(sample_weight, X.shape[0]))
        (coef, intercept), duals, reports = fit_linear_machine(recipe, X, outcomes, start, controls)
        self._forget(self._calibration)
        if wants_probabilities(self):
            fit = (coef.ravel(), intercept), duals
            setattr(self, self._calibration, self._calibrate(recipe, X, outcomes, fit, controls))
        return self._keep(coef, intercept, duals, reports)

    def _keep(self, coef: Floats, intercept: Floats, duals: list[Any], reports: list[Report]) -> list[Report]:
        """Hold a model, and record how it was found."""
        self._duals: list[tuple[Array, Floats]] = duals
        self._set_weights(coef, intercept)
        if not self.fit_intercept and self.intercept_.min() == 0:
            self.intercept_ = 0.0
        self._record(reports)
        self.n_iter_ = max(report[1] for report in reports)
        return reports

    def _flat_weights(self) -> tuple[Floats, Floats]:
        """`coef_`, flattened, and an intercept for each of its rows. A user may have replaced either."""
        coef, intercept = self._fitted("coef_"), self.intercept_
        coef = np.ascontiguousarray(coef if type(coef) is np.ndarray else dense(coef), float)
        functions = len(coef) if coef.ndim == 2 else 1
        if type(intercept) is np.ndarray and intercept.shape == (functions,):
            return coef.ravel(), intercept.astype(float)
        return coef.ravel(), np.zeros(functions) + intercept

    def _values(self, X: Data) -> Floats:
        values = linear_values(self._flat_weights(), check_features(self, X, reset=False), self.n_jobs)
        return values.ravel() if values.shape[1] == 1 else values

    def _detach_model(self, state: dict[str, Any]) -> Any:
        coef, intercept = state.pop("coef_"), state.pop("intercept_")
        state["_layout"] = coef.shape, sparse.issparse(coef), np.ndim(intercept)
        return self._flat_weights()

    def _attach_model(self, model: Any) -> None:
        (shape, is_sparse, intercept_dimensions), (coef, intercept) = self.__dict__.pop("_layout"), model
        self.coef_ = sparse.csr_matrix(coef) if is_sparse else coef.reshape(shape)
        self.intercept_ = intercept if intercept_dimensions else float(intercept[0])

    @cached_property
    def support_(self) -> Array:
        return np.unique(np.concatenate([rows for rows, _ in self._fitted("_duals")])).astype(np.int32)

    @cached_property
    def dual_coef_(self) -> Floats:
        coefficients = np.zeros((len(self._fitted("_duals")), len(self.support_)))
        for out, (rows, values) in zip(coefficients, self._duals, strict=True):
            out[np.searchsorted(self.support_, rows)] = values
        return coefficients

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
