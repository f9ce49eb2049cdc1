"""The linear classifier."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self, TypeAlias, get_args

import numpy as np
from scipy import sparse, special
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from .. import _widemargin
from .._docstrings import documented
from .._inputs import Outcomes, check_features, check_weights, class_outcomes
from .._parameters import Rule, check_parameters, one_of
from .._probabilities import LogProbabilities, calibration, has_probabilities
from .._types import Array, ClassWeight, Data, Floats, LinearSolver, Matrix, RandomState
from .._widemargin import Controls, selection
from .base import LINEAR_RULES, Fit, LinearMachine, Recipe, weights_of
from .docstrings import COMMON_ATTRIBUTES, ENTRIES

Loss: TypeAlias = Literal["hinge", "squared_hinge", "logistic", "squared"]


@documented(
    ENTRIES,
    f"classes_ class_weight_ margin_ probability_slope_ {COMMON_ATTRIBUTES}",
    loss="""{"squared_hinge", "hinge", "logistic", "squared"}
        With ``m = y f(x)``: ``max(0, 1 - m)^2``, ``max(0, 1 - m)``, ``log(1 + exp(-m))`` or ``(1 - m)^2``.""",
    multi_class="""{"ovr", "crammer_singer"}
        One problem for each class against the rest, or Crammer and Singer's single problem, which ignores `loss` and
        `penalty`.""",
    class_weight="""dict, "balanced" or None
        A factor on the weights of each class. "balanced" gives every class the same total weight. As in LIBLINEAR,
        with more than two classes under "ovr", a class's factor applies in its own problem alone.""",
    probability="""bool
        Whether to calibrate `predict_proba`, by Platt's method on five folds with one slope for all pairs of classes.
        The intercepts, if there are any, then move to where each pair's probability is a half.""",
    probability_slope_="float\nWith ``probability=True``: the log-odds for a unit of `decision_function`.",
    coef_="ndarray of shape (1, n_features) or (n_classes, n_features)\nThe weights.",
    intercept_="ndarray of shape (1,) or (n_classes,)\nThe constant of each decision function.",
    margin_="ndarray of shape (1,) or (n_classes,)\nThe distance from each boundary to its margin: ``1 / |w|``.",
)
class LinearSVC(LogProbabilities, ClassifierMixin, LinearMachine):
    """Linear support vector classification.

    Minimises ``penalty(w) + C sum(weight * loss(y, w . x + b))``.
    """

    _rules: ClassVar[Mapping[str, Rule]] = {**LINEAR_RULES, "loss": one_of(*get_args(Loss))}

    _calibration = "probability_slope_"

    classes_: Array

    def __init__(
        self,
        penalty: Literal["l1", "l2"] = "l2",
        loss: Loss = "squared_hinge",
        *,
        dual: bool | Literal["auto"] = "auto",
        tol: float = 1e-4,
        C: float = 1.0,
        multi_class: Literal["ovr", "crammer_singer"] = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float | None = None,
        class_weight: ClassWeight = None,
        verbose: bool | int = 0,
        random_state: RandomState = None,
        max_iter: int = 1000,
        probability: bool = False,
        solver: LinearSolver = "auto",
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.penalty = penalty
        self.loss = loss
        self.dual = dual
        self.tol = tol
        self.C = C
        self.multi_class = multi_class
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.probability = probability
        self.solver = solver
        self.n_jobs = n_jobs
        self.max_time = max_time
        self.warm_start = warm_start

    def _recipe(self) -> Recipe:
        return Recipe(
            self.multi_class, self.C, self.loss, 0.0, self.penalty, self.fit_intercept, self.intercept_scaling
        )

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        return class_outcomes(self, y, weights)

    def _calibrate(self, recipe: Recipe, X: Matrix, outcomes: Outcomes, fit: Fit, controls: Controls) -> float:
        slope, fit[0][1][:] = selection.calibrate_linear(recipe, X, outcomes, fit, controls)
        return slope

    def _keep(self, coef: Floats, intercept: Floats) -> None:
        self.__dict__.pop("_normalises_sigmoids", None)
        if len(coef) == 2:  # Crammer and Singer's two functions, of which only the difference matters
            coef, intercept = coef[1:] - coef[:1], intercept[1:] - intercept[:1]
            self._duals = [(self._duals[1][0], 2 * self._duals[1][1])]
        self.coef_, self.intercept_ = coef, intercept
        with np.errstate(divide="ignore", under="ignore"):
            self.margin_ = 1 / np.sqrt(np.einsum("ij,ij->i", coef, coef))

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            The class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    def decision_function(self, X: Data) -> Floats:
        """Evaluate the decision functions. With two classes, a positive value means ``classes_[1]``.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
        """
        return self._values(X)

    def predict(self, X: Data) -> Array:
        """Predict the class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        found = _widemargin.linear_classes(weights_of(self), check_features(self, X, reset=False), self.n_jobs)
        return self.classes_.take(found)

    @available_if(has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Data) -> Floats:
        """Estimate each class's probability. The most probable class is the one that `predict` gives.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        odds = calibration(self, "probability_slope_") * self._values(X)
        if odds.ndim == 2 and vars(self).get("_normalises_sigmoids"):  # a model imported from LIBLINEAR
            odds = special.log_expit(odds)
        shares: Floats = special.softmax(odds, 1) if odds.ndim == 2 else special.expit(np.outer(odds, [-1, 1]))
        return shares

    def sparsify(self) -> Self:
        """Store `coef_` as a sparse matrix, which saves memory after an L1 fit."""
        self.coef_ = sparse.csr_matrix(self._fitted("coef_"))
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array again."""
        if sparse.issparse(self._fitted("coef_")):
            self.coef_ = self.coef_.toarray()
        return self


def l1_min_c(
    X: Data,
    y: Data,
    *,
    loss: Literal["squared_hinge", "log", "logistic", "squared"] = "squared_hinge",
    fit_intercept: bool = True,
    intercept_scaling: float | None = None,
    sample_weight: Data = None,
) -> float:
    """Return the C above which ``LinearSVC(penalty="l1")`` has a penalised weight that is not zero.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
    loss : {"squared_hinge", "logistic", "squared"}, default="squared_hinge"
        scikit-learn's "log" means "logistic".
    fit_intercept : bool, default=True
    intercept_scaling : float or None, default=None
        As for `LinearSVC`. scikit-learn's function corresponds to 1.0.
    sample_weight : array-like of shape (n_samples,), default=None

    Returns
    -------
    float
    """
    model = LinearSVC(
        "l1", "logistic" if loss == "log" else loss, fit_intercept=fit_intercept, intercept_scaling=intercept_scaling
    )
    check_parameters(model, model._rules)
    X = check_features(model, X, reset=True)
    return _widemargin.l1_min_c(model._recipe(), X, model._outcomes(y, check_weights(sample_weight, X.shape[0])))
