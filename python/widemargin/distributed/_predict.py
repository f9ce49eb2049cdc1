"""Prediction over blocks of rows."""

from typing import Any

import dask
import dask.array
import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._common.types import Array, Data
from ._cluster import row_blocks


def predict(estimator: Any, X: Data, method: str = "predict") -> Any:
    """Apply a fitted estimator to each block of rows.

    Parameters
    ----------
    estimator : fitted estimator
        Any estimator or Pipeline that takes numeric features.
    X : Dask array or data frame of shape (n_samples, n_features)
        The rows.
    method : str, default="predict"
        Such as "decision_function" or "predict_proba".

    Returns
    -------
    Dask array
        Lazy, with a block for each block of X.
    """
    check_is_fitted(estimator)
    if not dask.is_dask_collection(X):
        raise TypeError(f"X must be a Dask array or data frame. For a {type(X).__name__}, call the estimator itself.")
    blocks, is_array = row_blocks(X), isinstance(X, dask.array.Array)
    # One row of zeros shows the type and the shape of the results, and whether the features fit.
    probe = np.zeros((1, X.shape[1])) if is_array else X._meta.reindex([0]).fillna(0)
    empty, shared = getattr(estimator, method)(probe)[:0], dask.delayed(estimator)
    results = (dask.delayed(_apply)(shared, method, block, empty) for block in blocks)
    lengths = X.chunks[0] if is_array else [np.nan] * len(blocks)
    parts = [
        dask.array.from_delayed(result, (length, *empty.shape[1:]), empty.dtype)
        for result, length in zip(results, lengths, strict=True)
    ]
    return dask.array.concatenate(parts)


def _apply(estimator: Any, method: str, block: Data, empty: Array) -> Array:
    return getattr(estimator, method)(block.tocsr() if hasattr(block, "tocsr") else block) if block.shape[0] else empty
