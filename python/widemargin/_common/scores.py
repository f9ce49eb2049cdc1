"""The estimators' default scores. Plain vectors skip scikit-learn's checks, which cost more than many a fit."""

import numpy as np

from .outcomes import is_vector
from .types import Array, Data


def accuracy(y: Data, found: Array, sample_weight: Data) -> float:
    is_plain = sample_weight is None and is_vector(y) and y.shape == found.shape
    if is_plain and y.dtype.kind == found.dtype.kind and y.dtype.kind in "biuU":
        return np.count_nonzero(y == found) / len(y)
    from sklearn.metrics import accuracy_score  # slow to import

    return float(accuracy_score(y, found, sample_weight=sample_weight))


def r_squared(y: Data, found: Array, sample_weight: Data) -> float:
    if sample_weight is None and is_vector(y) and y.shape == found.shape and (y.dtype == float or y.dtype.kind == "i"):
        with np.errstate(all="ignore"):
            score = 1 - ((y - found) ** 2).sum() / ((y - y.mean()) ** 2).sum()
        if np.isfinite(score):
            return float(score)
    from sklearn.metrics import r2_score  # slow to import

    return float(r2_score(y, found, sample_weight=sample_weight))
