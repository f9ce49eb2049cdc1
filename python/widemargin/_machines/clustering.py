"""Support vector clustering."""

from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClusterMixin

from .._base.kernel import KernelMachine
from .._base.persistence import machine
from .._common.features import check_features
from .._common.outcomes import Outcomes
from .._common.types import Array, Count, Data, Floats, Gamma, Jobs, Limit, Matrix, Report, Verbose
from .._widemargin import Controls, clustering


@machine
class SupportVectorClustering(ClusterMixin, KernelMachine):
    """Clusters of any shape, from the smallest sphere around the rows in feature space.

    The sphere, which is that of ``SVDD(nu=nu)``, encloses a region of the rows' own space. Two rows inside it are
    linked if the segment between them stays inside, and the clusters are the connected components over all pairs.

    Parameters
    ----------
    gamma
        The coefficient of the RBF kernel; a higher one gives more clusters. The two names are as in `SVC`.
    nu
        An upper bound on the share of rows outside the sphere. A higher one parts clusters that touch.
    outliers
        Whether a row outside the sphere joins the cluster of the nearest row inside, or gets the label -1.
    n_segment_points
        The evenly spaced points that are tested between two rows.
    tol
        The sphere's tolerance, as in `SVDD`. A point of a segment counts as inside if its kernel sum is short of the
        boundary's by less than half this share.
    max_iter
        The most solver steps for the sphere; -1 sets no limit.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster.
    n_clusters_ : int
        The number of clusters.
    outlier_mask_ : ndarray of shape (n_samples,)
        Whether each row is outside the sphere.
    radius_ : float
        The sphere's radius in feature space.
    objective_ : float
        The value of the sphere's objective, as in `SVDD`.

    Examples
    --------
    >>> from widemargin import SupportVectorClustering
    >>> SupportVectorClustering(gamma=0.5).fit_predict([[0.0], [0.2], [0.4], [9.0], [9.2], [9.4]]).tolist()
    [0, 0, 0, 1, 1, 1]
    """

    _lacks = ("coef_",)
    kernel, degree, coef0 = "rbf", 0, 0.0

    def __init__(
        self,
        *,
        gamma: Gamma = "scale",
        nu: float = 0.1,
        outliers: Literal["nearest", "noise"] = "nearest",
        n_segment_points: Count = 20,
        tol: float = 1e-4,
        cache_size: float | None = None,
        verbose: Verbose = False,
        max_iter: Limit = -1,
        n_jobs: Jobs = None,
        max_time: float | None = None,
    ) -> None:
        self._store_parameters(locals())

    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself. One of weight zero is labelled as a new row would be.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(self._train, X, y, sample_weight)

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        (self._model, reports, (self.radius_,)), rows, labels = clustering.fit(self, samples, outcomes, controls)
        self._record(reports)
        self._members, self._member_labels, self.n_clusters_ = samples[rows], labels, int(labels.max()) + 1
        self._member_index = clustering.Members(self._members, self.n_jobs)
        self.labels_, self.outlier_mask_ = np.full(samples.shape[0], -1), np.ones(samples.shape[0], bool)
        self.labels_[rows], self.outlier_mask_[rows] = labels, False
        if (others := np.flatnonzero(self.outlier_mask_)).size:
            self.outlier_mask_[others] = self._is_outside(rest := samples[others])
            self.labels_[others] = self._nearest_labels(rest)
            if self.outliers == "noise":
                self.labels_[self.outlier_mask_] = -1
        return reports

    def _is_outside(self, X: Matrix) -> Array:
        return self._model.values(X, self.n_jobs).ravel() < 0

    def _nearest_labels(self, X: Matrix) -> Array:
        return self._member_labels.take(self._member_index.nearest(X, self.n_jobs))

    def predict(self, X: Data) -> Array:
        """Give each row the cluster of the nearest training row inside the sphere, or -1 if it counts as noise.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The clusters' numbers.
        """
        self._fitted("_model")
        X = check_features(self, X, reset=False)
        labels = self._nearest_labels(X)
        return np.where(self._is_outside(X), -1, labels) if self.outliers == "noise" else labels

    def decision_function(self, X: Data) -> Floats:
        """Return the squared radius less each row's squared distance from the centre.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            Negative outside the sphere.
        """
        return self._values(X)

    def _detach_model(self, state: dict[str, Any]) -> Any:
        del state["_member_index"]
        if sparse.issparse(members := state["_members"]):
            state["_members"] = (members.data, members.indices, members.indptr), members.shape
        return super()._detach_model(state)

    def _attach_model(self, model: Any) -> None:
        super()._attach_model(model)
        if isinstance(self._members, tuple):
            self._members = sparse.csr_array(*self._members)
        self._member_index = clustering.Members(self._members, None)
