"""The linear classifier."""

from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from scipy import sparse, special

from .. import _widemargin
from .._base.linear import Fit, LinearMachine, Recipe
from .._base.persistence import machine
from .._base.probabilities import ClassProbabilities, calibration
from .._base.roles import Classifier
from .._common.features import check_features
from .._common.outcomes import Outcomes, check_weights
from .._common.rules import one_of
from .._common.samples import dense
from .._common.types import (
    Array,
    ClassWeight,
    Data,
    Floats,
    Jobs,
    LinearSolver,
    Matrix,
    Penalty,
    Probability,
    RandomState,
    Steps,
    Verbose,
)
from .._widemargin import CLASSIFICATION_LOSSES, Controls, selection


@machine
class LinearSVC(ClassProbabilities, Classifier, LinearMachine):
    """Linear support vector classification.

    Minimises ``penalty(w) + C sum(weight * loss(y, w . x + b))``.

    Parameters
    ----------
    loss
        With ``m = y f(x)``, "hinge" is ``max(0, 1 - m)``, "squared_hinge" is its square, "logistic" is
        ``log(1 + exp(-m))``, and "squared" is ``(1 - m)^2``.
    multi_class
        One problem for each class against the rest, or Crammer and Singer's single problem, which ignores `loss` and
        `penalty`.
    class_weight
        A factor on the weights of each class. "balanced" gives every class the same total weight. As in LIBLINEAR,
        with more than two classes under "ovr", a class's factor applies in its own problem alone.
    probability
        Whether to calibrate `predict_proba`, by Platt's method on five folds with one slope for all pairs of classes.
        The intercepts, if there are any, then move to where each pair's probability is a half.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The weights.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The constant of each decision function; 0.0 if none is fitted.
    margin_ : ndarray of shape (1,) or (n_classes,)
        The distance from each boundary to its margin: ``1 / |w|``.
    probability_slope_ : float
        With ``probability=True``: the log-odds for a unit of `decision_function`.
    objective_ : ndarray of shape (n_problems,)
        The value of the objective above.
    optimality_gap_ : ndarray of shape (n_problems,)
        The duality gap as a share of the objective; at most `tol` after convergence.

    Examples
    --------
    >>> from widemargin import LinearSVC
    >>> model = LinearSVC(loss="hinge").fit([[98], [99], [101], [102]], [0, 0, 1, 1])
    >>> model.coef_.round(2).tolist(), model.intercept_.round().tolist()
    ([[1.0]], [-100.0])
    """

    _calibration = "probability_slope_"

    def __init__(
        self,
        penalty: Penalty = "l2",
        loss: Annotated[str, one_of(*CLASSIFICATION_LOSSES)] = "squared_hinge",
        *,
        dual: Literal["auto"] | bool = "auto",
        tol: float = 1e-4,
        C: float = 1.0,
        multi_class: Literal["ovr", "crammer_singer"] = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float | None = None,
        class_weight: ClassWeight = None,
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
        return Recipe(
            self.multi_class, self.C, self.loss, 0.0, self.penalty, self.fit_intercept, self.intercept_scaling
        )

    def _calibrate(self, recipe: Recipe, X: Matrix, outcomes: Outcomes, fit: Fit, controls: Controls) -> float:
        slope, fit[0][1][:] = selection.calibrate_linear(recipe, X, outcomes, fit, controls)
        return slope

    def _set_weights(self, coef: Floats, intercept: Floats) -> None:
        self._forget("_normalises_sigmoids")
        if len(coef) == 2:  # Crammer and Singer's two functions, of which only the difference matters
            coef, intercept = coef[1:] - coef[:1], intercept[1:] - intercept[:1]
            self._duals = [(self._duals[1][0], 2 * self._duals[1][1])]
        self.coef_, self.intercept_ = coef, intercept

    @cached_property
    def margin_(self) -> Floats:
        coef = dense(self._fitted("coef_"))
        with np.errstate(divide="ignore", under="ignore"):
            return np.asarray(1 / np.sqrt(np.einsum("ij,ij->i", coef, coef)))

    def _use_liblinears_probabilities(self) -> None:
        """Give each class the sigmoid of its value, divided by their sum, until the next fit."""
        self.probability, self.probability_slope_, self._normalises_sigmoids = True, 1.0, True

    def _winners(self, X: Data) -> Array:
        return _widemargin.linear_classes(self._flat_weights(), check_features(self, X, reset=False), self.n_jobs)

    def _probabilities(self, X: Data) -> Floats:
        odds = calibration(self, "probability_slope_") * self._values(X)
        if odds.ndim == 1:
            return np.asarray(special.expit(odds[:, None] * (-1.0, 1.0)))
        return np.asarray(special.softmax(special.log_expit(odds) if "_normalises_sigmoids" in vars(self) else odds, 1))

    def sparsify(self) -> Self:
        """Store `coef_` as a sparse matrix, which saves memory after an L1 fit.

        Returns
        -------
        self
            This estimator.
        """
        self.coef_ = sparse.csr_matrix(self._fitted("coef_"))
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array again.

        Returns
        -------
        self
            This estimator.
        """
        self.coef_ = dense(self._fitted("coef_"))
        return self


def l1_min_c(
    X: Data,
    y: Data,
    *,
    loss: str = "squared_hinge",
    fit_intercept: bool = True,
    intercept_scaling: float | None = None,
    sample_weight: Data = None,
) -> float:
    """Return the C above which ``LinearSVC(penalty="l1")`` has a penalised weight that is not zero.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        The class labels.
    loss : str, default="squared_hinge"
        A loss of `LinearSVC` other than "hinge". scikit-learn's "log" means "logistic".
    fit_intercept : bool, default=True
        Whether the model has an intercept.
    intercept_scaling : float or None, default=None
        As for `LinearSVC`. scikit-learn's function corresponds to 1.0.
    sample_weight : array-like of shape (n_samples,), default=None
        A row of weight k counts as k copies of itself.

    Returns
    -------
    float
        The lowest C that is worth trying.
    """
    model = LinearSVC(
        "l1", "logistic" if loss == "log" else loss, fit_intercept=fit_intercept, intercept_scaling=intercept_scaling
    )
    model._check_parameters()
    X = check_features(model, X, reset=True)
    return _widemargin.l1_min_c(model._recipe(), X, model._outcomes(y, check_weights(sample_weight, X.shape[0])))
