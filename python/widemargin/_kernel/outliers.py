"""Kernel machines that find the region where the data lie."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import OutlierMixin

from .._docstrings import documented
from .._estimator import Report
from .._inputs import Outcomes, check_features
from .._parameters import FLOAT, NONE, RULES, Rule
from .._probabilities import DENSITY_ENTRIES, DensityProbabilities, wants_probabilities
from .._types import Array, Data, Floats, Gamma, Kernel, KernelSolver
from .._widemargin import Controls, KernelModel, selection
from . import callable_kernel
from .base import KernelMachine
from .docstrings import COMMON_ATTRIBUTES, ENTRIES

_NU = "float\nAn upper bound on the share of rows left outside, and a lower bound on the share of support vectors."


class KernelOutlierDetector(OutlierMixin, KernelMachine):
    """Rows on the boundary count as inside."""

    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows; for a precomputed kernel, of shape (n_samples, n_samples).
        y : ignored
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)


@documented(ENTRIES | DENSITY_ENTRIES, f"offset_ margin_ density_marks_ {COMMON_ATTRIBUTES}", nu=_NU)
class OneClassSVM(DensityProbabilities, KernelOutlierDetector):
    """The one-class support vector machine.

    Minimises ``|w|^2 / 2 - nu n r + sum(weight * max(0, r - w . phi(x)))``, where n is the total weight.
    """

    _width_attribute = "margin_"

    def __init__(
        self,
        *,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        probability: bool = False,
        solver: KernelSolver = "auto",
        rank: int | None = None,
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.nu = nu
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.probability = probability
        self.solver = solver
        self.rank = rank
        self.n_jobs = n_jobs
        self.max_time = max_time
        self.warm_start = warm_start

    def _machine(self) -> tuple[str, list[float]]:
        return "one_class", [self.nu]

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        reports = super()._solve(samples, outcomes, controls)
        self.__dict__.pop("density_marks_", None)
        if wants_probabilities(self):
            blocks = (
                callable_kernel.against_support(samples, self._model.support()) if callable(self.kernel) else [samples]
            )
            values = np.concatenate([self._model.values(block, self.n_jobs).ravel() for block in blocks])
            self.density_marks_ = np.array(selection.density_marks(values, outcomes.sample_weight))
        return reports

    def _finish_fit(self, X: Data) -> None:
        self.offset_ = -self._model.intercepts()

    def decision_function(self, X: Data) -> Floats:
        """Evaluate the decision function, which is negative for outliers.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._evaluate(KernelModel.values, X).ravel()

    def score_samples(self, X: Data) -> Floats:
        """Evaluate the decision function without its constant.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self.decision_function(X) + self.offset_

    def predict(self, X: Data) -> Array:
        """Return +1 for each row inside the region and -1 for each outlier.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        labels: Array = 1 - 2 * self._evaluate(KernelModel.classify, X)
        return labels


@documented(
    ENTRIES,
    f"radius_ offset_ {COMMON_ATTRIBUTES}",
    nu=_NU + "\nIt sets ``C = 1 / (nu n)``, where n is the total weight.",
    C="float or None\nThe cost of a row outside, at least 1 / n. It overrides `nu`. ``inf`` encloses every row.",
    radius_="float\nThe radius of the sphere.",
    dual_coef_="ndarray or CSR matrix of shape (1, n_SV)\nThe support vectors' weights in the centre. They sum to 1.",
    intercept_="ndarray of shape (1,)\n``decision_function = 2 (dual_coef_ . K(SV, x) + intercept_) - K(x, x)``.",
    coef_="ndarray or CSR matrix of shape (1, n_features)\nThe centre, for the linear kernel alone.",
)
class SVDD(KernelOutlierDetector):
    """Support vector data description: the smallest sphere around the data in feature space.

    Minimises ``R^2 + C sum(weight * max(0, |phi(x) - a|^2 - R^2))`` over the centre a and the radius R. With the RBF
    or Laplacian kernel it finds the same region as `OneClassSVM`.
    """

    _rules: ClassVar[Mapping[str, Rule]] = {**RULES, "C": NONE | FLOAT}
    _width_attribute = "radius_"

    radius_: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float | None = None,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float | None = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        solver: KernelSolver = "auto",
        rank: int | None = None,
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.solver = solver
        self.rank = rank
        self.n_jobs = n_jobs
        self.max_time = max_time
        self.warm_start = warm_start

    def _machine(self) -> tuple[str, list[float]]:
        return ("nu_svdd", [self.nu]) if self.C is None else ("svdd", [self.C])

    def _finish_fit(self, X: Data) -> None:
        self.offset_ = np.array([-(self.radius_**2)])
        self._record_diagonal(X)

    def decision_function(self, X: Data, kernel_diagonal: Data = None) -> Floats:
        """Return the squared radius less the squared distance from the centre, which is negative for outliers.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        kernel_diagonal : array-like of shape (n_samples,), default=None
            ``K(x, x)`` for each row. Only a precomputed kernel needs it, and only if its diagonal is not constant.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        model: KernelModel = self._fitted("_model")
        if callable(self._fitted_kernel):
            own = callable_kernel.diagonal(self._fitted_kernel, callable_kernel.indexable(X))
            without_own = self._evaluate(lambda model, K, jobs: model.sphere_values(K, jobs, np.zeros(len(K))), X)
            return without_own - own
        X = check_features(self, X, reset=False)
        return model.sphere_values(X, self.n_jobs, self._precomputed_diagonal(X, kernel_diagonal))

    def score_samples(self, X: Data, kernel_diagonal: Data = None) -> Floats:
        """Return minus the squared distance from the centre.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        kernel_diagonal : array-like of shape (n_samples,), default=None
            ``K(x, x)`` for each row. Only a precomputed kernel needs it, and only if its diagonal is not constant.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        scores: Floats = self.decision_function(X, kernel_diagonal) + self.offset_
        return scores

    def predict(self, X: Data, kernel_diagonal: Data = None) -> Array:
        """Return +1 for each row inside the sphere and -1 for each outlier.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        kernel_diagonal : array-like of shape (n_samples,), default=None
            ``K(x, x)`` for each row. Only a precomputed kernel needs it, and only if its diagonal is not constant.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return np.where(self.decision_function(X, kernel_diagonal) >= 0, 1, -1)
