"""What the kernel machines share: the call into the core, and scikit-learn's view of the fitted model."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

import numpy as np
from scipy import sparse

from .._common.features import check_features
from .._common.outcomes import Outcomes, check_weights
from .._common.samples import count, csr, indexable, take
from .._common.types import Array, Data, Floats, Gamma, Kernel, Matrix, Report
from .._widemargin import KERNELS, Controls, KernelModel, fit_kernel_machine, multiclass
from . import callable_kernel
from .estimator import Estimator

Solve: TypeAlias = Callable[[Any, Outcomes, Controls], list[Report]]


def reads_gamma(kernel: object) -> bool:
    return isinstance(kernel, str) and "gamma" in KERNELS.get(kernel, ())


class KernelMachine(Estimator):
    """Base of the kernel estimators. A subclass names its problem in `_machine`, or else replaces `_solve`.

    Parameters
    ----------
    kernel
        With "precomputed", X holds kernel values against the training rows. A callable takes two sets of samples and
        returns their kernel matrix; it is called on blocks, on the calling thread.
    degree
        The power of the "poly" kernel.
    gamma
        The kernel's coefficient. "scale" is ``1 / (n_features * X.var())``, with rows counted by their sample weight;
        "auto" is ``1 / n_features``.
    coef0
        The constant of the "poly" and "sigmoid" kernels.
    shrinking
        Whether to set aside variables that look settled. It changes the time, not the tolerance.
    tol
        The largest violation of the optimality conditions that may remain, for the true float64 kernel.
    cache_size
        Megabytes for all kernel values that the fit holds at once. None is a quarter of the free memory.
    max_iter
        The most solver steps for each problem; -1 sets no limit.
    solver
        All end at the same tolerance. "auto" is "smo", started by the linear solvers where the kernel is linear.
    rank
        Replaces a kernel that is not linear by Nystrom's approximation on at most this many rows, which become the
        support vectors. `tol` then bounds the approximation's duality gap, as a share of its objective.
    random_state
        Seeds the folds of ``probability=True``. The fit itself uses no randomness.

    Attributes
    ----------
    support_ : ndarray of shape (n_SV,)
        The training rows that are support vectors.
    support_vectors_ : ndarray or CSR matrix of shape (n_SV, n_features)
        Those rows, in the precision of X. Empty for a precomputed or callable kernel.
    n_support_ : ndarray of shape (1,)
        The number of support vectors.
    dual_coef_ : ndarray or CSR matrix of shape (1, n_SV)
        The support vectors' coefficients.
    intercept_ : ndarray of shape (1,)
        The constant of the decision function.
    coef_ : ndarray or CSR matrix of shape (1, n_features)
        The weights of the features, for the linear kernel alone.
    objective_ : float
        The value of the objective above, as the dual gives it: a lower bound that meets it at the optimum.
    optimality_gap_ : float
        The violation of the optimality conditions that remains; at most `tol` after convergence.
    n_iter_ : int
        The number of solver steps.
    shape_fit_ : tuple of int
        The shape of the training data.
    """

    _width_attribute: ClassVar[str | None] = None
    """The attribute for what the core calls a problem's width: its margin, tube or radius."""

    kernel: Kernel
    degree: int
    gamma: Gamma
    coef0: float
    _model: KernelModel

    def _machine(self) -> tuple[str, list[float]]:
        """The core's name for this formulation, and its parameters."""
        raise NotImplementedError

    def _reduction(self) -> object:
        """How classes become binary problems, unless that is by pairs and a vote."""
        return None

    def _probability_seed(self) -> int | None:
        """The seed of the calibration's folds, if probabilities are wanted."""
        return None

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        """Find the model, and `_keep` it."""
        start = vars(self).get("_model") if self.warm_start else None
        seed, (outcomes, columns) = self._probability_seed(), outcomes.by_column()
        if split := columns if (columns or 0) > 1 else self._reduction():
            fit = multiclass.fit_split((self._machine(), split), self, samples, outcomes, start, seed, controls)
        else:
            fit = fit_kernel_machine(self._machine(), self, samples, outcomes, start, seed, controls)
        model, reports, widths = fit
        if self._width_attribute:
            setattr(self, self._width_attribute, self._summarize(widths))
        return self._keep(model, reports)

    def _finish_fit(self, X: Data) -> None:
        """Record whatever else the estimator keeps. It can already predict."""

    def _train(
        self, X: Data, y: Data, sample_weight: Data, controls: Controls, solve: Solve | None = None
    ) -> list[Report]:
        X, samples = self._training_samples(X)
        rows = count(X)
        reports = (solve or self._solve)(samples, self._outcomes(y, check_weights(sample_weight, rows)), controls)
        if callable(self.kernel):
            self._record_source(getattr(X, "shape", (rows,)), False, take(X, self._model.support()))
        else:
            self._record_source(X.shape, not isinstance(X, np.ndarray))
        self._finish_fit(X)
        return reports

    def _training_samples(self, X: Data) -> tuple[Data, Any]:
        """X, checked, and the form in which the core takes it."""
        if callable(self.kernel):
            X = indexable(X)
            self._forget("n_features_in_", "feature_names_in_")
            return X, callable_kernel.for_core(self.kernel, X)
        if self.kernel == "precomputed" and sparse.issparse(X):
            raise TypeError("Sparse precomputed kernels are not supported.")
        X = check_features(self, X, reset=True)
        return X, X

    def _keep(self, model: Any, reports: list[Report]) -> list[Report]:
        """Hold a model, and record how it was found."""
        self._attach_model(model)
        self._record(reports)
        return reports

    def _record_source(self, shape: tuple[int, ...], is_sparse: bool, support_samples: Data = None) -> None:
        """Record what the model was fitted on. Only a callable kernel needs its support vectors kept here."""
        self.shape_fit_, self._sparse = shape, is_sparse
        self._fitted_kernel, self._support_samples = self.kernel, support_samples

    def _detach_model(self, state: dict[str, Any]) -> Any:
        return state.pop("_model")

    def _attach_model(self, model: Any) -> None:
        if not isinstance(model, KernelModel):
            raise TypeError("its model is not a kernel model")
        self._model = model

    def _evaluate(self, method: Callable[[KernelModel, Matrix, int | None], Array], X: Data) -> Array:
        """Apply one of the model's methods to X."""
        model = self._fitted("_model")
        if self._support_samples is None:
            return method(model, check_features(self, X, reset=False), self.n_jobs)
        return np.concatenate([method(model, block, self.n_jobs) for block in self._kernel_blocks(X)])

    def _kernel_blocks(self, X: Data) -> Iterator[Floats]:
        assert callable(self._fitted_kernel)
        return callable_kernel.blocks(self._fitted_kernel, indexable(X), self._support_samples)

    def _values(self, X: Data) -> Floats:
        values = self._evaluate(KernelModel.values, X)
        return values.ravel() if values.shape[1] == 1 else values

    def _vector_model(self) -> KernelModel:
        """The model, for the attributes that describe its support vectors."""
        model: KernelModel = self._fitted("_model")
        return model

    def _sign(self) -> float:
        """What turns the core's values into scikit-learn's."""
        return 1.0

    @cached_property
    def support_(self) -> Array:
        return self._vector_model().support()

    @cached_property
    def n_support_(self) -> Array:
        return self._vector_model().class_sizes()

    @cached_property
    def support_vectors_(self) -> Any:
        vectors = self._vector_model().vectors()
        if self._sparse:
            return csr(vectors, shape=(len(self.support_), self.shape_fit_[1]))
        return np.empty((0, 0)) if vectors is None else vectors

    @cached_property
    def dual_coef_(self) -> Any:
        model = self._vector_model()
        coefficients = model.coefficients().reshape(model.columns, len(self.support_))
        coefficients *= self._sign()
        return csr(coefficients) if self._sparse else coefficients

    @cached_property
    def intercept_(self) -> Floats:
        return self._intercepts()

    @property
    def coef_(self) -> Any:
        return self._coefficients()

    def _intercepts(self) -> Floats:
        return self._vector_model().intercepts() * self._sign()

    def _coefficients(self) -> Any:
        model = self._vector_model()
        if self._fitted_kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        weights: Any = model.weight_vectors() * self._sign()
        weights = csr(weights) if self._sparse else weights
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


class NeedsDiagonal(KernelMachine):
    """A machine whose answers need each row's ``K(x, x)``, which a precomputed kernel does not hold."""

    def _finish_fit(self, X: Data) -> None:
        is_constant = self.kernel == "precomputed" and np.allclose(X.diagonal(), X[0, 0], rtol=1e-6, atol=0)
        self._constant_diagonal = float(X.diagonal().min()) if is_constant else None

    def _evaluate_with_diagonal(
        self, method: Callable[[Matrix, int | None, Floats | None], Floats], X: Data, given: Data
    ) -> Floats:
        """Apply a method to X and its diagonal, which is None for a built-in kernel."""
        kernel = self._fitted_kernel
        if callable(kernel):
            own, parts = callable_kernel.diagonal(kernel, indexable(X)), []
            for block in self._kernel_blocks(X):
                parts.append(method(block, self.n_jobs, own[: len(block)]))
                own = own[len(block) :]
            return np.concatenate(parts)
        X = check_features(self, X, reset=False)
        if kernel != "precomputed":
            return method(X, self.n_jobs, None)
        if given is None and self._constant_diagonal is None:
            raise ValueError("This precomputed kernel's diagonal is not constant: pass K(x, x) as kernel_diagonal.")
        diagonal = np.full(X.shape[0], self._constant_diagonal) if given is None else given
        return method(X, self.n_jobs, np.array(diagonal, np.float64).ravel())
