"""Support vector data description."""

import numpy as np

from .._base.kernel import NeedsDiagonal
from .._base.persistence import machine
from .._base.roles import OutlierDetector
from .._common.types import Array, Count, Data, Degree, Floats, Gamma, Jobs, Kernel, KernelSolver, Limit, Verbose


@machine
class SVDD(OutlierDetector, NeedsDiagonal):
    """Support vector data description: the smallest sphere around the data in feature space.

    Minimises ``R^2 + C sum(weight * max(0, |phi(x) - a|^2 - R^2))`` over the centre a and the radius R. With the RBF
    or Laplacian kernel it finds the same region as `OneClassSVM`.

    Parameters
    ----------
    nu
        An upper bound on the share of rows left outside, and a lower bound on the share of support vectors.
        It sets ``C = 1 / (nu n)``, where n is the total weight.
    C
        The cost of a row outside, at least 1 / n. It overrides `nu`. ``inf`` encloses every row.

    Attributes
    ----------
    radius_ : float
        The radius of the sphere.
    dual_coef_ : ndarray or CSR matrix of shape (1, n_SV)
        The support vectors' weights in the centre. They sum to 1.
    intercept_ : ndarray of shape (1,)
        ``decision_function = 2 (dual_coef_ . K(SV, x) + intercept_) - K(x, x)``.
    coef_ : ndarray or CSR matrix of shape (1, n_features)
        The centre, for the linear kernel alone.

    Examples
    --------
    >>> from widemargin import SVDD
    >>> model = SVDD(kernel="linear", C=float("inf")).fit([[-3, 1], [5, 1], [1, 2]])
    >>> model.coef_.round(2).tolist(), round(model.radius_, 2)
    ([[1.0, 1.0]], 4.0)
    """

    _width_attribute = "radius_"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float | None = None,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float | None = None,
        verbose: Verbose = False,
        max_iter: Limit = -1,
        solver: KernelSolver = "auto",
        rank: Count | None = None,
        n_jobs: Jobs = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _machine(self) -> tuple[str, list[float]]:
        return ("nu_svdd", [self.nu]) if self.C is None else ("svdd", [self.C])

    def _finish_fit(self, X: Data) -> None:
        super()._finish_fit(X)
        self.offset_ = np.array([-(self.radius_**2)])

    def decision_function(self, X: Data, kernel_diagonal: Data = None) -> Floats:
        """Return the squared radius less the squared distance from the centre.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        kernel_diagonal : array-like of shape (n_samples,), default=None
            ``K(x, x)`` for each row. Only a precomputed kernel needs it, and only if its diagonal is not constant.

        Returns
        -------
        ndarray of shape (n_samples,)
            Negative for outliers.
        """
        return self._evaluate_with_diagonal(self._fitted("_model").sphere_values, X, kernel_diagonal)

    def score_samples(self, X: Data, kernel_diagonal: Data = None) -> Floats:
        """Return minus the squared distance from the centre.

        Parameters
        ----------
        X, kernel_diagonal : array-like
            As for `decision_function`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Lower for rows that are less like the training rows.
        """
        return self.decision_function(X, kernel_diagonal) + self.offset_

    def predict(self, X: Data, kernel_diagonal: Data = None) -> Array:
        """Tell the outliers from the other rows.

        Parameters
        ----------
        X, kernel_diagonal : array-like
            As for `decision_function`.

        Returns
        -------
        ndarray of shape (n_samples,)
            +1 for a row inside the sphere, and -1 for an outlier.
        """
        return np.where(self.decision_function(X, kernel_diagonal) >= 0, 1, -1)
