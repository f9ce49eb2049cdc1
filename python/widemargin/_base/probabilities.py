"""What ``probability=True`` adds to classifiers, regressors and outlier detectors, with or without a kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import metaestimators

from .._common.types import Data, Floats
from .._widemargin import selection

Method = TypeVar("Method")


def available_if(condition: Callable[[Any], bool]) -> Callable[[Method], Method]:
    """scikit-learn's decorator, with a type that keeps the method's signature."""
    return cast("Callable[[Method], Method]", metaestimators.available_if(condition))


def wants_probabilities(estimator: Any) -> bool:
    return estimator.probability is True or estimator.probability is np.True_


def _has_probabilities(estimator: Any) -> bool:
    if not wants_probabilities(estimator):
        raise AttributeError("This method is not available when probability=False: fit with probability=True.")
    return True


def calibration(estimator: Any, name: str) -> Any:
    """An attribute that only a fit with ``probability=True`` sets."""
    if name not in vars(estimator):
        estimator._fitted("fit_status_")
        raise NotFittedError(f"This {type(estimator).__name__} was fitted with probability=False.")
    return vars(estimator)[name]


class LogProbabilities:
    """Adds `predict_log_proba` wherever there is `predict_proba`."""

    @available_if(lambda estimator: hasattr(estimator, "predict_proba"))
    def predict_log_proba(self: Any, X: Data) -> Floats:
        """Return the logarithm of `predict_proba`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Minus infinity where the probability is zero.
        """
        with np.errstate(divide="ignore"):
            logarithms: Floats = np.log(self.predict_proba(X))
        return logarithms


class ClassProbabilities(LogProbabilities):
    """A classifier that ``probability=True`` calibrates."""

    def _probabilities(self, X: Data) -> Floats:
        raise NotImplementedError

    @available_if(_has_probabilities)
    def predict_proba(self, X: Data) -> Floats:
        """Estimate each class's probability. It needs ``probability=True``.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`. The most probable class is the one that `predict` gives.
        """
        return self._probabilities(X)


class PredictionIntervals:
    """A regressor whose errors are taken to follow a Laplace distribution.

    Parameters
    ----------
    probability
        Whether to estimate the noise for `predict_interval`, from the residuals on five folds.

    Attributes
    ----------
    noise_scale_ : float, or ndarray of shape (n_outputs,)
        With ``probability=True``: the scale of the Laplace distribution of the cross-validated residuals.
    """

    @available_if(_has_probabilities)
    def predict_interval(self: Any, X: Data, coverage: float = 0.95) -> tuple[Floats, Floats]:
        """Return bounds that hold each row's target with the given probability. It needs ``probability=True``.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        coverage : float, default=0.95
            Between 0 and 1.

        Returns
        -------
        lower, upper : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The bounds.
        """
        if not 0 < coverage < 1:
            raise ValueError(f"coverage must lie strictly between 0 and 1. Got {coverage!r} instead.")
        reach, centre = -calibration(self, "noise_scale_") * np.log1p(-coverage), self.predict(X)
        return centre - reach, centre + reach


class DensityProbabilities(LogProbabilities):
    """An outlier detector whose probabilities rank a row among the training rows, as LIBSVM's do.

    Parameters
    ----------
    probability
        Whether to prepare `predict_proba`, from the values of the training rows.

    Attributes
    ----------
    density_marks_ : ndarray of shape (10,)
        With ``probability=True``: the values of `decision_function` at which the probability rises by a tenth.
    """

    @available_if(_has_probabilities)
    def predict_proba(self: Any, X: Data) -> Floats:
        """Estimate the probability of being inside, in steps of a tenth. It needs ``probability=True``.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The probabilities of being an outlier (-1) and of being inside (+1).
        """
        inside = selection.inside_probabilities(calibration(self, "density_marks_"), self.decision_function(X))
        return np.column_stack([1 - inside, inside])
