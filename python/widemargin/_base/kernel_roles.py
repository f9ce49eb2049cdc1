"""Classifiers and regressors with a kernel."""

from typing import Any

import numpy as np

from .._common.outcomes import Outcomes, as_table
from .._common.types import Array, Data, Floats, ValueShape
from .._widemargin import KernelModel
from .kernel import KernelMachine
from .roles import Classifier, Regressor


class KernelClassifier(Classifier, KernelMachine):
    """A machine for each pair of classes, or a function for each class.

    Parameters
    ----------
    C
        The cost of a margin error. ``inf`` gives the hard margin.
    decision_function_shape
        Whether `decision_function` has a column for each class or for each pair. Two classes have one value.
    break_ties
        Whether tied votes go to the class with the highest `decision_function`, and not to the first.

    Attributes
    ----------
    n_support_ : ndarray of shape (n_classes,)
        The number of support vectors in each class.
    dual_coef_ : ndarray or CSR matrix of shape (n_classes - 1, n_SV)
        The support vectors' coefficients, in scikit-learn's layout and signs.
    intercept_ : ndarray of shape (n_pairs,)
        The constant of each pair's function.
    coef_ : ndarray or CSR matrix of shape (n_pairs, n_features)
        The weights of the features, for the linear kernel alone.
    objective_ : ndarray of shape (n_pairs,)
        The value of the objective above, as the dual gives it: a lower bound that meets it at the optimum.
    optimality_gap_ : ndarray of shape (n_pairs,)
        The violation of the optimality conditions that remains; at most `tol` after convergence.
    n_iter_ : ndarray of shape (n_pairs,)
        The number of solver steps.
    """

    decision_function_shape: ValueShape = "ovr"
    break_ties: bool = False
    _tie_order: Array
    """Only in a model read from LIBSVM's file: the classes in that file's order, whose earliest wins a tied vote."""

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        self._forget("_tie_order")
        before, outcomes = vars(self).get("classes_", ()), super()._outcomes(y, weights)
        if not (self.warm_start and np.array_equal(before, self.classes_)):
            self._forget_start()
        return outcomes

    def _forget_start(self) -> None:
        self._forget("_model")

    def _has_pairs(self) -> bool:
        return not self._fitted("_model").has_functions

    def _sign(self) -> float:
        return -1.0 if self._has_pairs() and len(self.classes_) == 2 else 1.0

    def decision_function(self, X: Data) -> Floats:
        has_pairs = self._has_pairs()
        if len(self.classes_) == 2:
            return -self._values(X) if has_pairs else self._values(X)
        return self._values(X) if has_pairs and self.decision_function_shape == "ovo" else self._class_scores(X)

    def _class_scores(self, X: Data) -> Floats:
        return self._evaluate(KernelModel.class_scores, X)

    def _winners(self, X: Data) -> Array:
        if self.break_ties:
            if self.decision_function_shape == "ovo":
                raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
            if self._has_pairs() and len(self.classes_) > 2:
                return np.asarray(self._class_scores(X).argmax(axis=1))
        return self._classify(X)

    def _classify(self, X: Data) -> Array:
        """Each row's class by the model's own rule."""
        if "_tie_order" not in self.__dict__:
            return self._evaluate(KernelModel.classify, X)
        winners: Array = np.rint(self._class_scores(X))[:, self._tie_order].argmax(axis=1)
        return self._tie_order.take(winners)


class KernelRegressor(Regressor, KernelMachine):
    """A function for each column of the targets.

    Attributes
    ----------
    dual_coef_ : ndarray or CSR matrix of shape (n_outputs, n_SV)
        The support vectors' coefficients.
    intercept_ : ndarray of shape (n_outputs,)
        The constant of each function.
    coef_ : ndarray or CSR matrix of shape (n_outputs, n_features)
        The weights of the features, for the linear kernel alone.
    objective_ : float, or ndarray of shape (n_outputs,)
        The value of the objective above, as the dual gives it: a lower bound that meets it at the optimum.
    optimality_gap_ : float, or ndarray of shape (n_outputs,)
        The violation of the optimality conditions that remains; at most `tol` after convergence.
    n_iter_ : int, or ndarray of shape (n_outputs,)
        The number of solver steps.
    """

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        table = as_table(y)
        return super()._outcomes(y, weights) if table is None else Outcomes(weights, targets=table.astype(np.float64))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
