"""The estimators whose `fit` runs on a cluster."""

from collections.abc import Callable
from typing import Any, ClassVar

import dask
import numpy as np

from .._base.probabilities import wants_probabilities
from .._common.outcomes import check_weights
from .._common.types import Data, Report
from .._machines import linear_svc, linear_svr, svc, svr
from .._widemargin import Controls, distributed
from . import _kernel, _linear
from ._cluster import Rows, connected, gathered
from ._predict import predict


class Distributed:
    """Replaces an ordinary estimator's `fit`, and lets it predict on Dask collections."""

    _ordinary: ClassVar[Any]
    _solver: ClassVar[Callable[..., list[Report]]]

    def fit(self: Any, X: Data, y: Data, sample_weight: Data = None, *, client: Any = None) -> Any:
        """Fit one model on all rows, which stay on the workers, to the same tolerance as a local fit.

        Parameters
        ----------
        X : Dask array or data frame of shape (n_samples, n_features)
            An array's blocks may be sparse. Data in this process are spread over the workers first.
        y : Dask array or series, or array-like, of shape (n_samples,)
            It is gathered here, as `sample_weight` is, so its blocks need not match those of X.
        sample_weight : as y, default=None
            A row of weight k counts as k copies of itself.
        client : distributed.Client, default=None
            By default the current client or, if there is none, a local cluster that lasts for the call.

        Returns
        -------
        estimator
            The ordinary single-machine estimator, which needs no Dask. This object is fitted too. Both have
            `n_rounds_` and `bytes_per_round_`, which count all messages to and from all blocks.
        """
        model = self._ordinary(**self.get_params(deep=False))
        model._fit(self._train_on_cluster, model, X, y, sample_weight, client)
        self.__dict__ = dict(vars(model))
        return model

    @classmethod
    def _train_on_cluster(
        cls, model: Any, X: Data, y: Data, sample_weight: Data, client: Any, controls: Controls
    ) -> list[Report]:
        if wants_probabilities(model):
            raise ValueError("A distributed fit needs probability=False.")
        with connected(client) as client:
            rows = Rows(client, X)
            given = check_weights(gathered(client, sample_weight), rows.shape[0])
            outcomes = model._outcomes(gathered(client, y), given)
            if np.ndim(outcomes.targets) > 1:
                raise ValueError(f"A distributed fit takes one column of y. Got shape {outcomes.targets.shape}.")
            distributed.check_outcomes(outcomes, rows.shape[0])
            reports = cls._solver(model, rows, outcomes, np.ones(rows.shape[0]) if given is None else given, controls)
        model.n_features_in_ = rows.shape[1]
        model.n_rounds_, model.bytes_per_round_ = rows.rounds, rows.bytes // rows.rounds
        if rows.names is not None:
            model.feature_names_in_ = rows.names
        return reports

    def predict(self, X: Data) -> Any:
        """Predict as the ordinary estimator does.

        Parameters
        ----------
        X : Dask array or data frame, or array-like, of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        Dask array or ndarray of shape (n_samples,)
            Lazy for a Dask collection.
        """
        return predict(self, X) if dask.is_dask_collection(X) else self._ordinary.predict(self, X)


class DistributedClassifier(Distributed):
    """Also evaluates its decision function on Dask collections."""

    def decision_function(self, X: Data) -> Any:
        """Evaluate the ordinary estimator's decision function.

        Parameters
        ----------
        X : Dask array or data frame, or array-like, of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        Dask array or ndarray of shape (n_samples,) or (n_samples, n_values)
            Lazy for a Dask collection.
        """
        is_lazy = dask.is_dask_collection(X)
        return predict(self, X, "decision_function") if is_lazy else self._ordinary.decision_function(self, X)


class SVC(DistributedClassifier, svc.SVC):
    """`widemargin.SVC` on a cluster, with its parameters. The kernel must be built in, and classes go in pairs."""

    _ordinary, _solver = svc.SVC, _kernel.fit


class SVR(Distributed, svr.SVR):
    """`widemargin.SVR` on a cluster, with its parameters. The kernel must be built in."""

    _ordinary, _solver = svr.SVR, _kernel.fit


class LinearSVC(DistributedClassifier, linear_svc.LinearSVC):
    """`widemargin.LinearSVC` on a cluster, with its parameters. It needs the L2 penalty and ``multi_class="ovr"``."""

    _ordinary, _solver = linear_svc.LinearSVC, _linear.fit


class LinearSVR(Distributed, linear_svr.LinearSVR):
    """`widemargin.LinearSVR` on a cluster, with its parameters. It needs the L2 penalty."""

    _ordinary, _solver = linear_svr.LinearSVR, _linear.fit
