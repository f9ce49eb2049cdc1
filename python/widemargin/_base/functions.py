"""Kernel machines whose solvers work on the features themselves if the kernel is linear, and then keep weights."""

from typing import Any

from .._common.features import check_features
from .._common.types import Array, Data, Floats
from .._widemargin import KernelModel, linear_classes, linear_values
from .kernel import KernelMachine
from .kernel_roles import KernelClassifier


class FunctionMachine(KernelMachine):
    """A function for each class or output. Two classes have one function.

    Parameters
    ----------
    fit_intercept
        Whether each function has an intercept, which is not penalised.

    Attributes
    ----------
    support_ : ndarray of shape (n_SV,)
        The training rows that are support vectors. Not kept for the linear kernel.
    n_support_ : ndarray of shape (n_classes,) or (1,)
        The number of support vectors, by class if they are stored so.
    dual_coef_ : ndarray or CSR matrix of shape (n_functions, n_SV)
        The support vectors' coefficients in each function.
    intercept_ : ndarray of shape (n_functions,)
        The constant of each function.
    coef_ : ndarray of shape (n_functions, n_features)
        The weights of the features, for the linear kernel alone.
    """

    _weights: tuple[Floats, Floats]
    """The weights and the intercepts, held in place of `_model`."""

    def _has_weights(self) -> bool:
        return "_weights" in self.__dict__

    def _flat_weights(self) -> tuple[Floats, Floats]:
        return self._weights[0].ravel(), self._weights[1]

    def _core_model(self) -> Any:
        return self._flat_weights() if self._has_weights() else self._model

    def _detach_model(self, state: dict[str, Any]) -> Any:
        del state["_weights" if self._has_weights() else "_model"]
        return self._core_model()

    def _attach_model(self, model: Any) -> None:
        self._forget("_model", "_weights")
        setattr(self, "_model" if isinstance(model, KernelModel) else "_weights", model)

    def _values(self, X: Data) -> Floats:
        if not self._has_weights():
            return super()._values(X)
        values = linear_values(self._flat_weights(), check_features(self, X, reset=False), self.n_jobs)
        return values.ravel() if values.shape[1] == 1 else values

    def _vector_model(self) -> KernelModel:
        if self._has_weights():
            raise AttributeError(f"With the linear kernel, {type(self).__name__} keeps coef_ and no support vectors.")
        return super()._vector_model()

    def _intercepts(self) -> Floats:
        return self._weights[1] if self._has_weights() else super()._intercepts()

    def _coefficients(self) -> Any:
        return self._weights[0] if self._has_weights() else super()._coefficients()


class FunctionClassifier(FunctionMachine, KernelClassifier):
    """The class with the highest function wins."""

    def _has_pairs(self) -> bool:
        return not self._has_weights() and super()._has_pairs()

    def _class_scores(self, X: Data) -> Floats:
        return self._values(X) if self._has_weights() else super()._class_scores(X)

    def _classify(self, X: Data) -> Array:
        if not self._has_weights():
            return self._evaluate(KernelModel.classify, X)
        return linear_classes(self._flat_weights(), check_features(self, X, reset=False), self.n_jobs)
