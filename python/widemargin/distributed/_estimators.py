"""The estimators whose `fit` runs on a cluster."""

from collections.abc import Callable
from typing import Any, ClassVar

import dask
import numpy as np

from .._inputs import Outcomes, check_weights
from .._kernel import classifiers, regressors
from .._linear import classifier, regressor
from .._probabilities import wants_probabilities
from .._types import Data, Floats
from . import _kernel, _linear
from ._cluster import Rows, connected, gathered
from ._predict import predict


class Distributed:
    """Replaces an ordinary estimator's `fit`, and lets it predict on Dask collections."""

    _ordinary: ClassVar[Any]
    _train: ClassVar[Callable[..., Any]]

    def fit(self: Any, X: Data, y: Data, sample_weight: Data = None, *, client: Any = None) -> Any:
        """Fit one model on all rows, which stay on the workers, to the same tolerance as a local fit.

        Parameters
        ----------
        X : Dask array or data frame of shape (n_samples, n_features)
            An array's blocks may be sparse. Data in this process are spread over the workers first.
        y : Dask array or series, or array-like, of shape (n_samples,)
            It is gathered here, as `sample_weight` is, so its blocks need not match those of X.
        sample_weight : as y, default=None
        client : distributed.Client, default=None
            By default the current client or, if there is none, a local cluster that lasts for the call.

        Returns
        -------
        estimator
            The ordinary single-machine estimator, which needs no Dask. This object is fitted too. Both have
            `n_rounds_` and `bytes_per_round_`, which count all messages to and from all blocks.
        """
        model = self._ordinary(**self.get_params(deep=False))
        with model._fitting() as controls, connected(client) as client:
            if wants_probabilities(model):
                raise ValueError("A distributed fit needs probability=False.")
            rows = Rows(client, X)
            given = check_weights(gathered(client, sample_weight), rows.shape[0])
            outcomes = model._outcomes(gathered(client, y), given)
            weights = _checked_weights(outcomes, rows.shape[0])
            reports = type(self)._train(model, rows, outcomes, weights, controls)
        model.n_features_in_, model.n_rounds_, model.bytes_per_round_ = (
            rows.shape[1],
            rows.rounds,
            rows.bytes // rows.rounds,
        )
        if rows.names is not None:
            model.feature_names_in_ = rows.names
        self.__dict__ = dict(vars(model))
        model._warn_if_stopped_early(reports)
        return model

    def predict(self, X: Data) -> Any:
        """As the ordinary estimator's; for a Dask collection, a lazy Dask array."""
        return predict(self, X) if dask.is_dask_collection(X) else self._ordinary.predict(self, X)


class DistributedClassifier(Distributed):
    def decision_function(self, X: Data) -> Any:
        """As the ordinary estimator's; for a Dask collection, a lazy Dask array."""
        is_lazy = dask.is_dask_collection(X)
        return predict(self, X, "decision_function") if is_lazy else self._ordinary.decision_function(self, X)


def _checked_weights(outcomes: Outcomes, count: int) -> Floats:
    """Each row's weight, after the checks that a local fit leaves to the core."""
    y = outcomes.targets if outcomes.labels is None else outcomes.labels
    assert y is not None
    if y.shape != (count,):
        raise ValueError(f"X has {count} samples, but y has shape {y.shape}.")
    if not np.isfinite(y).all():
        raise ValueError(f"Input y contains NaN or infinity, in row {np.argmin(np.isfinite(y))}.")
    weights = np.ones(count) if outcomes.sample_weight is None else outcomes.sample_weight
    if len(bad := np.flatnonzero(~((weights >= 0) & np.isfinite(weights)))):
        raise ValueError(
            f"sample_weight must be finite and not negative, but row {bad[0]} has weight {weights[bad[0]]}"
        )
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number; every weight is zero.")
    factors = outcomes.class_weight
    if factors is not None and not ((factors >= 0) & np.isfinite(factors)).all():
        raise ValueError(f"class_weight must be finite and not negative. Got {factors}.")
    if factors is not None and np.count_nonzero(np.bincount(y, weights, len(factors)) * factors) < 2:
        raise ValueError("The number of classes has to be greater than one; got 1 class with positive weight")
    return weights


class SVC(DistributedClassifier, classifiers.SVC):
    """`widemargin.SVC` on a cluster, with its parameters. The kernel must be built in, and classes go in pairs."""

    _ordinary, _train = classifiers.SVC, _kernel.fit


class SVR(Distributed, regressors.SVR):
    """`widemargin.SVR` on a cluster, with its parameters. The kernel must be built in."""

    _ordinary, _train = regressors.SVR, _kernel.fit


class LinearSVC(DistributedClassifier, classifier.LinearSVC):
    """`widemargin.LinearSVC` on a cluster, with its parameters. It needs the L2 penalty and ``multi_class="ovr"``."""

    _ordinary, _train = classifier.LinearSVC, _linear.fit


class LinearSVR(Distributed, regressor.LinearSVR):
    """`widemargin.LinearSVR` on a cluster, with its parameters. It needs the L2 penalty."""

    _ordinary, _train = regressor.LinearSVR, _linear.fit
