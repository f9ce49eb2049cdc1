"""What the kernel machines share: the call into the core, and scikit-learn's view of the fitted model."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn import get_config

from .._estimator import Estimator, Report
from .._inputs import Outcomes, check_features, check_weights
from .._types import Array, Data, Floats, Gamma, Kernel, Matrix
from .._widemargin import Controls, KernelModel, fit_kernel_machine, linear_values, multiclass
from . import callable_kernel
from .several import by_column


class KernelMachine(Estimator):
    """Base of the kernel estimators."""

    _model: KernelModel
    _weights: tuple[Floats, Floats]
    """What a machine that worked on the features of a linear kernel holds in place of `_model`."""
    _may_hold_weights: ClassVar[bool] = False
    _width_attribute: ClassVar[str | None] = None
    """The attribute for what the core calls a problem's width: its margin, tube or radius."""

    kernel: Kernel
    degree: int
    gamma: Gamma
    coef0: float
    warm_start = False

    def _machine(self) -> tuple[str, list[float]]:
        """The core's name for this formulation, and its parameters."""
        raise NotImplementedError

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        """What the core needs to know of y. May record attributes, and may drop `_model` if it is no use as a start."""
        return Outcomes(weights)

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        """Set `_model`, and record how it was found."""
        start = vars(self).get("_model") if self.warm_start else None
        seed, (outcomes, columns) = self._probability_seed(), by_column(outcomes)
        if split := columns if (columns or 0) > 1 else self._reduction():
            fit = multiclass.fit_split((self._machine(), split), self, samples, outcomes, start, seed, controls)
        else:
            fit = fit_kernel_machine(self._machine(), self, samples, outcomes, start, seed, controls)
        model, reports, widths = fit
        self._keep(model, reports)
        if self._width_attribute:
            setattr(self, self._width_attribute, self._summarize(np.array(widths)))
        return reports

    def _reduction(self) -> object:
        """How classes become binary problems, unless that is by pairs and a vote."""
        return None

    def _keep(self, model: Any, reports: list[Report]) -> list[Report]:
        """Hold a kernel model or weights, and record how they were found."""
        self._forget("_model", "_weights")
        self._attach_model(model)
        self._record(reports)
        return reports

    def _forget(self, *names: str) -> None:
        """Drop what an earlier fit may have left."""
        for name in names:
            self.__dict__.pop(name, None)

    def _record_diagonal(self, X: Data) -> None:
        """Keep a precomputed kernel's diagonal, if it is constant."""
        is_constant = self.kernel == "precomputed" and np.allclose(X.diagonal(), X[0, 0], rtol=1e-6, atol=0)
        self._constant_diagonal = float(X.diagonal().min()) if is_constant else None

    def _precomputed_diagonal(self, X: Matrix, given: Data) -> Floats | None:
        """Each row's ``K(x, x)``, if the kernel is precomputed."""
        if self._fitted_kernel != "precomputed":
            return None
        if given is None and self._constant_diagonal is None:
            raise ValueError("This precomputed kernel's diagonal is not constant: pass K(x, x) as kernel_diagonal.")
        return np.array(np.full(X.shape[0], self._constant_diagonal) if given is None else given, np.float64).ravel()

    def _finish_fit(self, X: Data) -> None:
        """Record whatever else the estimator keeps."""

    def _fit(self, X: Data, y: Data, sample_weight: Data) -> Self:
        with self._fitting() as controls:
            X, samples = self._training_samples(X)
            rows = callable_kernel.count(X)
            reports = self._solve(samples, self._outcomes(y, check_weights(sample_weight, rows)), controls)
            self.shape_fit_: tuple[int, ...] = getattr(X, "shape", (rows,))
            self._fitted_kernel = self.kernel
            self._sparse = not callable(self.kernel) and not isinstance(X, np.ndarray)
            self._support_samples = callable_kernel.take(X, self._model.support()) if callable(self.kernel) else None
            self._finish_fit(X)
        self._warn_if_stopped_early(reports)
        return self

    def _training_samples(self, X: Data) -> tuple[Data, Any]:
        """X, checked, and the form in which the core takes it."""
        kernel = self.kernel
        if not callable(kernel):
            if kernel == "precomputed" and sparse.issparse(X):
                raise TypeError("Sparse precomputed kernels are not supported.")
            X = check_features(self, X, reset=True)
            return X, X
        X = callable_kernel.indexable(X)
        self._forget("n_features_in_", "feature_names_in_")

        def block(rows: Array, columns: Array) -> Floats:
            left, right = callable_kernel.take(X, rows), callable_kernel.take(X, columns)
            return callable_kernel.evaluate(kernel, left, right).ravel()

        return X, (callable_kernel.count(X), block)

    def _evaluate(self, method: Callable[[KernelModel, Matrix, int | None], Array], X: Data) -> Array:
        """Apply one of the model's methods to X."""
        model = self._fitted("_model")
        if self._support_samples is None:
            return method(model, check_features(self, X, reset=False), self.n_jobs)
        return np.concatenate([method(model, block, self.n_jobs) for block in self._kernel_blocks(X)])

    def _values(self, X: Data) -> Floats:
        """Each row's value of each function or pair; a vector if there is one."""
        if "_weights" in vars(self):
            values = linear_values(self._flat_weights(), check_features(self, X, reset=False), self.n_jobs)
        else:
            values = self._evaluate(KernelModel.values, X)
        return values.ravel() if values.shape[1] == 1 else values

    def _flat_weights(self) -> tuple[Floats, Floats]:
        return self._weights[0].ravel(), self._weights[1]

    def _vector_model(self) -> KernelModel:
        if "_weights" in vars(self):
            raise AttributeError(f"With the linear kernel, {type(self).__name__} keeps coef_ and no support vectors.")
        model: KernelModel = self._fitted("_model")
        return model

    def _kernel_blocks(self, X: Data) -> Iterator[Floats]:
        assert callable(self._fitted_kernel)
        return callable_kernel.blocks(self._fitted_kernel, callable_kernel.indexable(X), self._support_samples)

    def _detach_model(self, state: dict[str, Any]) -> Any:
        return state.pop("_model") if state.pop("_weights", None) is None else self._flat_weights()

    def _attach_model(self, model: Any) -> None:
        if isinstance(model, KernelModel):
            self._model = model
        elif self._may_hold_weights:
            self._weights = model
        else:
            raise TypeError("its model is not a kernel model")

    def _probability_seed(self) -> int | None:
        """The seed of the calibration's folds, if probabilities are wanted."""
        return None

    def _sign(self) -> float:
        """What turns the core's values into scikit-learn's."""
        return 1.0

    def _as_trained(self, *arguments: Any, **options: Any) -> Any:
        """A CSR container of the kind that scikit-learn is set to return."""
        kind = sparse.csr_array if get_config().get("sparse_interface") == "sparray" else sparse.csr_matrix
        return kind(*arguments, **options)

    @cached_property
    def support_(self) -> Array:
        support: Array = self._vector_model().support()
        return support

    @cached_property
    def n_support_(self) -> Array:
        sizes: Array = self._vector_model().class_sizes()
        return sizes

    @cached_property
    def support_vectors_(self) -> Any:
        vectors = self._vector_model().vectors()
        if self._sparse:
            return self._as_trained(vectors, shape=(len(self.support_), self.shape_fit_[1]))
        return np.empty((0, 0)) if vectors is None else vectors

    @cached_property
    def dual_coef_(self) -> Any:
        model = self._vector_model()
        coefficients = model.coefficients().reshape(model.columns, len(self.support_))
        coefficients *= self._sign()
        return self._as_trained(coefficients) if self._sparse else coefficients

    @cached_property
    def intercept_(self) -> Floats:
        if "_weights" in vars(self):
            return self._weights[1]
        return self._vector_model().intercepts() * self._sign()

    @property
    def coef_(self) -> Any:
        if "_weights" in vars(self):
            return self._weights[0]
        model = self._fitted("_model")
        if self._fitted_kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        weights = model.weight_vectors() * self._sign()
        weights = self._as_trained(weights) if self._sparse else weights
        (weights.data if self._sparse else weights).flags.writeable = False  # a change would not reach the model
        return weights

    @property
    def _gamma(self) -> float:
        """The resolved coefficient, under the name that exporters of scikit-learn's models read."""
        return float(self._fitted("_model").gamma)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags
