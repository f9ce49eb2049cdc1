"""The gradient of a model's output with respect to its input."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._base.functions import FunctionMachine
from .._base.linear import LinearMachine
from .._common.features import check_features
from .._common.types import Data, Floats
from .._widemargin import KernelModel, inspection


def decision_gradient(estimator: Any, X: Data) -> Floats:
    """Return the derivative of `decision_function`, or of a regressor's `predict`, by each feature at each row.

    Multiplied by a row's distance from a baseline, it attributes the row's value to its features, to first order.

    Parameters
    ----------
    estimator : fitted estimator of this package
        With a built-in kernel, or linear. For `BayesianSVC`, the result is that of the posterior mean.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows.

    Returns
    -------
    ndarray of shape (n_samples, n_features) or (n_samples, n_values, n_features)
        A model with several values has one for each row of its `intercept_`. A one-vs-one classifier's are those of
        its pairs, as under ``decision_function_shape="ovo"``, since votes have no slope.
    """
    check_is_fitted(estimator)
    model = vars(estimator).get("_model")
    if isinstance(model, KernelModel):
        X = check_features(estimator, X, reset=False)
        slopes = inspection.gradients(model, X, estimator.n_jobs)
        slopes *= estimator._sign()
    elif isinstance(estimator, LinearMachine | FunctionMachine):
        X = check_features(estimator, X, reset=False)
        slopes = np.tile(estimator._flat_weights()[0], X.shape[0])
    else:
        raise TypeError(
            f"decision_gradient needs a kernel or linear machine of widemargin, not a {type(estimator).__name__}. "
            "For a Pipeline, pass its last step and the transformed rows."
        )
    by_value = slopes.reshape(X.shape[0], -1, X.shape[1])
    return by_value[:, 0] if by_value.shape[1] == 1 else by_value
