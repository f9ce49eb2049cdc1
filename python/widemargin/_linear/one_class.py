"""The linear one-class machine."""

from typing import Self

import numpy as np
from sklearn.base import OutlierMixin

from .._docstrings import documented
from .._inputs import Outcomes
from .._probabilities import DENSITY_ENTRIES, DensityProbabilities
from .._types import Array, Data, Floats, LinearSolver, Matrix, RandomState
from .._widemargin import Controls, linear_values, selection
from .base import Fit, LinearMachine, Recipe
from .docstrings import COMMON_ATTRIBUTES, ENTRIES


@documented(
    ENTRIES | DENSITY_ENTRIES,
    f"offset_ density_marks_ {COMMON_ATTRIBUTES}",
    nu="float\nAn upper bound on the share of rows left outside, and a lower bound on the share of support vectors.",
    offset_="ndarray of shape (1,)\n``decision_function = score_samples - offset_``.",
)
class LinearOneClassSVM(DensityProbabilities, OutlierMixin, LinearMachine):
    """The one-class machine with a linear kernel, as LIBLINEAR's ``-s 21``.

    Minimises ``|w|^2 / 2 - nu n r + sum(weight * max(0, r - w . x))``, where n is the total weight. It parts the rows
    from the origin, so it suits non-negative features or a kernel's feature map; on centred data, w is zero.
    """

    _calibration = "density_marks_"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        tol: float = 1e-4,
        verbose: bool | int = 0,
        random_state: RandomState = None,
        max_iter: int = 1000,
        probability: bool = False,
        solver: LinearSolver = "auto",
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.nu = nu
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.probability = probability
        self.solver = solver
        self.n_jobs = n_jobs
        self.max_time = max_time
        self.warm_start = warm_start

    def _recipe(self) -> Recipe:
        return Recipe("one_class", self.nu)

    def _keep(self, coef: Floats, intercept: Floats) -> None:
        super()._keep(coef, intercept)
        self.offset_ = -intercept

    def _calibrate(self, recipe: Recipe, X: Matrix, outcomes: Outcomes, fit: Fit, controls: Controls) -> Floats:
        values = linear_values(fit[0], X, self.n_jobs).ravel()
        return np.array(selection.density_marks(values, outcomes.sample_weight))

    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : ignored
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    def decision_function(self, X: Data) -> Floats:
        """Evaluate the decision function, which is negative for outliers.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._values(X)

    def score_samples(self, X: Data) -> Floats:
        """Evaluate the decision function without its constant.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._values(X) + self.offset_

    def predict(self, X: Data) -> Array:
        """Return +1 for each row inside the region and -1 for each outlier.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return np.where(self._values(X) >= 0, 1, -1)
