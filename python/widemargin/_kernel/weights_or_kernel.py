"""A classifier that holds plain weight vectors in place of support vectors when its kernel is linear."""

from typing import Any

from .._inputs import check_features
from .._types import Array, Data, Floats
from .._widemargin import linear_classes, linear_values
from .classifiers import KernelClassifier


class WeightsOrKernel(KernelClassifier):
    """A fit sets either `_weights` or `_model`, and removes the other."""

    _weights: tuple[Floats, Floats]

    def _detach_model(self, state: dict[str, Any]) -> Any:
        if "_model" in state:
            return super()._detach_model(state)
        coef, intercept = state.pop("_weights")
        return coef.ravel(), intercept

    def _attach_model(self, model: Any) -> None:
        if isinstance(model, tuple):
            self._weights = model
        else:
            super()._attach_model(model)

    @property
    def coef_(self) -> Floats:
        coef: Floats = self._weights[0] if "_weights" in vars(self) else super().coef_
        return coef

    @property
    def intercept_(self) -> Floats:
        intercept: Floats = (
            self._weights[1] if "_weights" in vars(self) else self._fitted("_model").intercepts() * self._sign()
        )
        return intercept

    def decision_function(self, X: Data) -> Floats:
        """Evaluate the decision function, as `LinearSVC` does for the linear kernel and as `SVC` does for others."""
        if "_weights" not in vars(self):
            return super().decision_function(X)
        values = linear_values((self.coef_.ravel(), self.intercept_), check_features(self, X, reset=False), self.n_jobs)
        return values.ravel() if len(self.classes_) == 2 else values

    def predict(self, X: Data) -> Array:
        """Predict the class of each row."""
        if "_weights" not in vars(self):
            return super().predict(X)
        X = check_features(self, X, reset=False)
        return self.classes_.take(linear_classes((self.coef_.ravel(), self.intercept_), X, self.n_jobs))
