"""What ``probability=True`` adds to classifiers, regressors and outlier detectors, with or without a kernel."""

from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from ._types import Data, Floats
from ._widemargin import selection

NOISE_ENTRIES = {
    "probability": """bool
        Whether to estimate the noise for `predict_interval`, from the residuals on five folds.""",
    "noise_scale_": """float
        With ``probability=True``: the scale of the Laplace distribution of the cross-validated residuals.""",
}
DENSITY_ENTRIES = {
    "probability": """bool
        Whether to prepare `predict_proba`, from the values of the training rows.""",
    "density_marks_": """ndarray of shape (10,)
        With ``probability=True``: the values of `decision_function` at which the probability rises by a tenth.""",
}


def wants_probabilities(estimator: Any) -> bool:
    return estimator.probability is True or estimator.probability is np.True_


def has_probabilities(estimator: Any) -> bool:
    """The condition for the methods that need ``probability=True``."""
    if not wants_probabilities(estimator):
        raise AttributeError("predict_proba is not available when probability=False")
    return True


def calibration(estimator: Any, name: str) -> Any:
    """An attribute that only a fit with ``probability=True`` sets."""
    estimator._fitted("fit_status_")
    if name not in vars(estimator):
        raise NotFittedError(f"This {type(estimator).__name__} was fitted with probability=False.")
    return vars(estimator)[name]


class LogProbabilities:
    """Adds `predict_log_proba` wherever there is `predict_proba`."""

    @available_if(lambda estimator: hasattr(estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_log_proba(self: Any, X: Data) -> Floats:
        """Return the logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            logarithms: Floats = np.log(self.predict_proba(X))
        return logarithms


class PredictionIntervals:
    """A regressor whose errors are taken to follow a Laplace distribution of scale `noise_scale_`."""

    @available_if(wants_probabilities)  # type: ignore[untyped-decorator]
    def predict_interval(self: Any, X: Data, coverage: float = 0.95) -> tuple[Floats, Floats]:
        """Return bounds that hold each row's target with the given probability.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        coverage : float, default=0.95
            Between 0 and 1.

        Returns
        -------
        lower, upper : ndarray, shaped like the result of `predict`
        """
        if not 0 < coverage < 1:
            raise ValueError(f"coverage must lie strictly between 0 and 1. Got {coverage!r} instead.")
        reach, centre = -calibration(self, "noise_scale_") * np.log1p(-coverage), self.predict(X)
        return centre - reach, centre + reach


class DensityProbabilities(LogProbabilities):
    """An outlier detector whose probabilities rank a row among the training rows, as LIBSVM's do."""

    @available_if(has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self: Any, X: Data) -> Floats:
        """Estimate the probability of being an outlier (-1) and of being inside (+1), in steps of a tenth.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, 2)
        """
        inside = selection.inside_probabilities(calibration(self, "density_marks_"), self.decision_function(X))
        return np.column_stack([1 - inside, inside])
