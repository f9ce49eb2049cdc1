"""Brings X into the form that the core reads. The core checks the values themselves.

scikit-learn's checks cost far more than a small prediction, so input that plainly passes them takes a short path.
"""

from typing import Any, Self

import numpy as np
import sklearn
from scipy import sparse
from sklearn.utils.validation import validate_data

from .types import Array, Data, Matrix

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_PLAIN = (np.ndarray, sparse.csr_matrix, sparse.csr_array)
_SMALL_FRAME = 2**14
"""A larger frame may be sparse or hold objects, which would make a trial conversion costly."""
_HIDES_POLARS_NAMES = tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9)


def check_features(estimator: Any, X: Data, *, reset: bool) -> Matrix:
    """Return X as the core reads it, and record (`reset`) or compare its width and column names."""
    names = vars(estimator).get("feature_names_in_")
    if names is None:
        plain = X if type(X) in _PLAIN and X.dtype in FLOATS else _numbers(X)
    else:
        plain = None if reset else _numbers_under(names, X)
    if plain is not None and len(shape := plain.shape) == 2 and 0 not in shape:
        if reset:
            estimator.n_features_in_ = shape[1]
        if shape[1] == estimator.n_features_in_:
            return readable(plain)
    if _HIDES_POLARS_NAMES and type(X).__module__ == "polars.dataframe.frame":
        X = _NamedFrame(X)
    return readable(
        validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=FLOATS, ensure_all_finite=False)
    )


def _numbers(X: Data) -> Array | None:
    """A list or an array as float64, if it holds real numbers alone."""
    array = np.asarray(X) if type(X) in (list, np.ndarray) else None
    return array.astype(np.float64, copy=False) if array is not None and array.dtype.kind in "biuf" else None


def _numbers_under(names: Array, X: Data) -> Array | None:
    """A small frame's values, if it has these columns and holds real numbers alone."""
    if type(X).__name__ != "DataFrame" or not type(X).__module__.startswith(("pandas", "polars")):
        return None
    if len(X) * len(names) > _SMALL_FRAME or list(X.columns) != names.tolist():
        return None
    values: Array = X.to_numpy()
    return values if values.dtype in FLOATS else _numbers(values)


def readable(X: Matrix) -> Matrix:
    """Return X, or a copy if the core cannot read it where it lies."""
    if isinstance(X, np.ndarray):
        flags = X.flags
        return X if flags.forc and flags.aligned else np.array(X, order="C")
    for array in X.data, X.indices, X.indptr:
        if not (array.flags.c_contiguous and array.flags.aligned):
            return X.copy()
    return X


class _NamedFrame:
    """Shows a polars frame's column names to scikit-learn before 1.9.

    Those releases read names through `__dataframe__`, which polars 2 lacks, and so would accept columns in any order.
    """

    def __init__(self, frame: Any) -> None:
        self._frame, self.shape = frame, frame.shape

    def __dataframe__(self) -> Self:
        return self

    def column_names(self) -> list[str]:
        return list(self._frame.columns)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self._frame, dtype)

    def __len__(self) -> int:
        return len(self._frame)
