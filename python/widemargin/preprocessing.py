"""Decimal scaling. Standard and min-max scaling are in `sklearn.preprocessing`."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from ._common.features import FLOATS, check_features
from ._common.types import Array, Data, Matrix

__all__ = ["DecimalScaler"]

_ACCEPTED: dict[str, Any] = {"accept_sparse": ("csr", "csc"), "dtype": FLOATS, "ensure_all_finite": False}
_BLOCK_ENTRIES = 2**13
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
        X = self._checked(X, reset=True)
        largest = _largest(X)
        _refuse_infinity(largest)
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
        self._check_fitted()
        return self._apply(np.divide, self._checked(X, reset=False))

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
        self._check_fitted()
        X = check_array(X, **_ACCEPTED)
        if X.shape[1] != self.n_features_in_:
            raise ValueError(f"X has {X.shape[1]} features, but DecimalScaler is expecting {self.n_features_in_}.")
        return self._apply(np.multiply, X)

    def _check_fitted(self) -> None:
        if "scale_" not in vars(self):
            check_is_fitted(self, "scale_")

    def _checked(self, X: Data, *, reset: bool) -> Matrix:
        is_csc = sparse.issparse(X) and X.format == "csc"
        return validate_data(self, X, reset=reset, **_ACCEPTED) if is_csc else check_features(self, X, reset=reset)

    def _apply(self, operation: np.ufunc, X: Matrix) -> Matrix:
        _refuse_infinity(X.data if sparse.issparse(X) else X)
        is_exact_in_float32 = 0 <= self.exponent_.min() <= self.exponent_.max() <= 10
        scales = self.scale_.astype(X.dtype) if is_exact_in_float32 else self.scale_
        if not sparse.issparse(X):
            return operation(X, scales, out=np.empty_like(X, subok=False))
        X = X.copy()
        operation(X.data, scales.take(X.indices) if X.format == "csr" else scales.repeat(np.diff(X.indptr)), out=X.data)
        return X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _largest(X: Matrix) -> Array:
    """Each column's largest magnitude, leaving out NaN."""
    largest = np.zeros(X.shape[1], X.dtype)
    if sparse.issparse(X):
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        columns = X.indices if X.format == "csr" else np.arange(X.shape[1]).repeat(np.diff(X.indptr))
        np.fmax.at(largest, columns, np.abs(X.data))
        return largest
    # NumPy reduces short rows slowly, so whole blocks that fit the cache are compared first.
    block = np.zeros_like(X[: _BLOCK_ENTRIES // X.shape[1] + 1], subok=False)
    for start in range(0, len(X), len(block)):
        rows = X[start : start + len(block)]
        np.fmax(block[: len(rows)], np.abs(rows), out=block[: len(rows)])
    return np.fmax.reduce(block, out=largest)


def _refuse_infinity(values: Array) -> None:
    if np.isinf(values).any():
        assert_all_finite(values, allow_nan=True, input_name="X")
