"""The public methods of classifiers, regressors and outlier detectors, with or without a kernel."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, OutlierMixin, RegressorMixin

from .._common.outcomes import Outcomes, check_labels, check_targets, class_weights
from .._common.scores import accuracy, r_squared
from .._common.types import Array, ClassWeight, Data, Floats
from .estimator import Estimator


class Classifier(ClassifierMixin, Estimator):
    """Predicts classes.

    Parameters
    ----------
    class_weight
        A factor on the weights of each class. "balanced" gives every class the same total weight.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    class_weight_ : ndarray of shape (n_classes,)
        The factor on each class's weights.
    """

    class_weight: ClassWeight
    classes_: Array

    def _winners(self, X: Data) -> Array:
        """Each row's position among the classes."""
        raise NotImplementedError

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        self.classes_, labels = check_labels(self, y)
        self.class_weight_ = class_weights(self.class_weight, self.classes_, labels, weights)
        return Outcomes(weights, labels=labels, class_weight=self.class_weight_)

    def _summarize(self, values: Sequence[Any]) -> Any:
        return np.array(values)

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows; for a precomputed kernel, of shape (n_samples, n_samples).
        y : array-like of shape (n_samples,)
            The class labels. `SVC` also takes a column of 0 and 1 for each of several labels.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(self._train, X, y, sample_weight)

    def decision_function(self, X: Data) -> Floats:
        """Evaluate the decision function, in float64.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,), (n_samples, n_classes) or (n_samples, n_pairs)
            With two classes, a positive value means ``classes_[1]``. With more, each class has a score or, under
            ``decision_function_shape="ovo"``, each pair has a value that is positive for its first class.
        """
        return self._values(X)

    def predict(self, X: Data) -> Array:
        """Predict the class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels. An `SVC` that was fitted on a column for each label returns such columns.
        """
        winners = self._winners(X)
        return self.classes_.take(winners)

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """Return the accuracy.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            The true labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Each row's weight.

        Returns
        -------
        float
            The share of rows that are predicted wholly right.
        """
        return accuracy(y, self.predict(X), sample_weight)


class Regressor(RegressorMixin, Estimator):
    """Predicts real targets."""

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        return Outcomes(weights, targets=check_targets(self, y))

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows; for a precomputed kernel, of shape (n_samples, n_samples).
        y : array-like of shape (n_samples,)
            The targets. An estimator with a `kernel` also takes shape (n_samples, n_outputs).
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(self._train, X, y, sample_weight)

    def predict(self, X: Data) -> Floats:
        """Predict the target of each row, in float64.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The predictions.
        """
        return self._values(X)

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """Return the coefficient of determination, as `sklearn.metrics.r2_score` does.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The true targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Each row's weight.

        Returns
        -------
        float
            1 for exact predictions, and 0 for those that are no better than the mean of y.
        """
        return r_squared(y, self.predict(X), sample_weight)


class OutlierDetector(OutlierMixin, Estimator):
    """Finds the region where the data lie. Rows on its boundary count as inside.

    Parameters
    ----------
    nu
        An upper bound on the share of rows left outside, and a lower bound on the share of support vectors.

    Attributes
    ----------
    offset_ : ndarray of shape (1,)
        ``decision_function = score_samples - offset_``.
    """

    offset_: Floats

    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows; for a precomputed kernel, of shape (n_samples, n_samples).
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(self._train, X, y, sample_weight)

    def decision_function(self, X: Data) -> Floats:
        """Evaluate the decision function.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            Negative for outliers.
        """
        return self._values(X)

    def score_samples(self, X: Data) -> Floats:
        """Evaluate the decision function without its constant.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            Lower for rows that are less like the training rows.
        """
        return self.decision_function(X) + self.offset_

    def predict(self, X: Data) -> Array:
        """Tell the outliers from the other rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            +1 for a row inside the region, and -1 for an outlier.
        """
        return np.where(self._values(X) >= 0, 1, -1)
