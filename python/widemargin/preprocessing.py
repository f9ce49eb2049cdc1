"""Decimal scaling. Standard and min-max scaling are in `sklearn.preprocessing`."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from ._common.types import Data

__all__ = ["DecimalScaler"]

_ACCEPTED: dict[str, Any] = {
    "accept_sparse": ("csr", "csc"),
    "dtype": (np.float64, np.float32),
    "ensure_all_finite": "allow-nan",
}
# Parsed, since a computed power can be one rounding off.
_LOWEST_POWER = -307
_POWERS = np.array([float(f"1e{power}") for power in range(_LOWEST_POWER, 309)])


class DecimalScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Divide each feature by the smallest power of ten that brings all its training values inside (-1, 1).

    Digits stay as they are, zeros stay zeros, and NaN is passed through.

    Attributes
    ----------
    exponent_ : ndarray of shape (n_features,)
        The power of ten. It is negative for a feature whose values are all below 0.1, and 0 for one that is all zero.
    scale_ : ndarray of shape (n_features,)
        ``10 ** exponent_``.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names seen in `fit`, if they were all strings.

    Examples
    --------
    >>> from widemargin.preprocessing import DecimalScaler
    >>> DecimalScaler().fit_transform([[250.0], [-50.0]]).tolist()
    [[0.25], [-0.05]]
    """

    def fit(self, X: Data, y: Data = None) -> Self:
        """Find each feature's power of ten.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted scaler.
        """
        X = validate_data(self, X, **_ACCEPTED)
        largest = np.nan_to_num(MaxAbsScaler().fit(X).max_abs_)
        # Compared in the precision of X, where 0.01 is a power of ten.
        with np.errstate(over="ignore", under="ignore"):
            position = np.searchsorted(_POWERS.astype(X.dtype), largest, side="right").clip(max=len(_POWERS) - 1)
        self.exponent_ = np.where(largest > 0, position + _LOWEST_POWER, 0)
        self.scale_ = _POWERS[self.exponent_ - _LOWEST_POWER]
        return self

    def transform(self, X: Data) -> Any:
        """Return X divided by `scale_`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray or sparse matrix of shape (n_samples, n_features)
            A scaled copy.
        """
        check_is_fitted(self)
        return self._apply(np.divide, validate_data(self, X, reset=False, copy=True, **_ACCEPTED))

    def inverse_transform(self, X: Data) -> Any:
        """Return X multiplied by `scale_`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Scaled rows.

        Returns
        -------
        ndarray or sparse matrix of shape (n_samples, n_features)
            A copy in the original units.
        """
        check_is_fitted(self)
        X = check_array(X, copy=True, **_ACCEPTED)
        if X.shape[1] != self.n_features_in_:
            raise ValueError(f"X has {X.shape[1]} features, but DecimalScaler is expecting {self.n_features_in_}.")
        return self._apply(np.multiply, X)

    def _apply(self, operation: np.ufunc, X: Any) -> Any:
        if not sparse.issparse(X):
            return operation(X, self.scale_, out=X)
        scales = self.scale_[X.indices] if X.format == "csr" else np.repeat(self.scale_, np.diff(X.indptr))
        operation(X.data, scales, out=X.data)
        return X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
