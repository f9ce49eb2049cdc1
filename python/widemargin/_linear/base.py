"""What the linear machines share. Their model is `coef_` and `intercept_`, which may be changed or sparsified."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from scipy import sparse

from .._estimator import Estimator, Report
from .._inputs import Outcomes, check_features, check_weights, seed_from
from .._parameters import RULES, Rule, integer, one_of
from .._probabilities import wants_probabilities
from .._types import Array, Data, Floats, LinearSolver, Matrix, RandomState
from .._widemargin import Controls, fit_linear_machine, linear_values

LINEAR_RULES = {**RULES, "max_iter": integer(0), "solver": one_of(*get_args(LinearSolver))}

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


def weights_of(estimator: Estimator) -> tuple[Floats, Floats]:
    """An estimator's `coef_`, flattened, and an intercept for each of its rows."""
    coef = estimator._fitted("coef_")
    coef = np.ascontiguousarray(
        coef if type(coef) is np.ndarray or not sparse.issparse(coef) else coef.toarray(), float
    )
    return coef.ravel(), np.zeros(len(coef) if coef.ndim == 2 else 1) + estimator.intercept_


class LinearMachine(Estimator):
    """Base of the linear estimators."""

    _rules: ClassVar[Mapping[str, Rule]] = LINEAR_RULES

    _calibration: ClassVar[str]
    """The attribute that ``probability=True`` adds."""

    coef_: Any
    intercept_: Any
    tol: float
    solver: LinearSolver
    random_state: RandomState

    def _recipe(self) -> Recipe:
        """The problem; how to solve it is filled in here."""
        raise NotImplementedError

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        return Outcomes(weights)

    def _keep(self, coef: Floats, intercept: Floats) -> None:
        """Record the weights in scikit-learn's shapes."""
        self.coef_, self.intercept_ = coef.ravel(), intercept

    def _calibrate(self, recipe: Recipe, X: Matrix, outcomes: Outcomes, fit: Fit, controls: Controls) -> Any:
        """The value of the attribute that ``probability=True`` adds. May move the fit's intercepts, in place."""
        raise NotImplementedError

    def _full_recipe(self) -> Recipe:
        seed = seed_from(self.random_state)
        recipe = self._recipe()._replace(solver=self.solver, tol=self.tol, max_iter=self.max_iter, seed=seed)
        if self.solver == "primal_cd" and recipe.penalty != "l1":
            raise ValueError("solver='primal_cd' needs penalty='l1'.")
        return recipe

    def _fit(self, X: Data, y: Data, sample_weight: Data) -> Self:
        with self._fitting() as controls:
            recipe = self._full_recipe()
            start = (weights_of(self), self._duals) if self.warm_start and "_duals" in vars(self) else None
            X = check_features(self, X, reset=True)
            outcomes = self._outcomes(y, check_weights(sample_weight, X.shape[0]))
            weights, duals, reports = fit_linear_machine(recipe, X, outcomes, start, controls)
            self.__dict__.pop(self._calibration, None)
            if wants_probabilities(self):
                fit = (weights[0].ravel(), weights[1]), duals
                setattr(self, self._calibration, self._calibrate(recipe, X, outcomes, fit, controls))
            self._duals: list[tuple[Array, Floats]] = duals
            self._store(*weights, reports)
        self._warn_if_stopped_early(reports)
        return self

    def _store(self, coef: Floats, intercept: Floats, reports: list[Report]) -> None:
        self._keep(coef, intercept)
        if not self._recipe().fit_intercept and self.intercept_.min() == 0:
            self.intercept_ = 0.0
        self._record(reports)
        self.n_iter_ = int(np.max(self.n_iter_))

    def _values(self, X: Data) -> Floats:
        """Each row's value of each function; a vector if there is one function."""
        values = linear_values(weights_of(self), check_features(self, X, reset=False), self.n_jobs)
        return values.ravel() if values.shape[1] == 1 else values

    def _detach_model(self, state: dict[str, Any]) -> Any:
        coef, intercept = state.pop("coef_"), state.pop("intercept_")
        state["_layout"] = coef.shape, sparse.issparse(coef), np.ndim(intercept)
        return weights_of(self)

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
