"""Brings X, y and weights into the forms that the core reads.

Plain arrays take a short path, since scikit-learn's checks cost more than a small prediction. The core checks the
values themselves.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import assert_all_finite, check_array, column_or_1d, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from ._frames import with_visible_names
from ._types import Array, ClassWeight, Data, Floats, Matrix, RandomState

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_CSR = (sparse.csr_matrix, sparse.csr_array)


class Outcomes(NamedTuple):
    """What the core is told of the rows, besides X."""

    sample_weight: Floats | None = None
    targets: Floats | None = None
    labels: NDArray[np.uint32] | None = None
    class_weight: Floats | None = None


def check_features(estimator: Any, X: Data, *, reset: bool) -> Matrix:
    """Return X as the core reads it, and record (`reset`) or compare its width and column names."""
    plain = (type(X) is np.ndarray or type(X) in _CSR) and X.ndim == 2 and X.dtype in _FLOATS and 0 not in X.shape
    if not plain or "feature_names_in_" in vars(estimator) or not (reset or X.shape[1] == estimator.n_features_in_):
        X = with_visible_names(X)
        X = validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=_FLOATS, ensure_all_finite=False)
    elif reset:
        estimator.n_features_in_ = X.shape[1]
    return readable(X)


def readable(X: Matrix) -> Matrix:
    """Return X, or a copy if the core cannot read it where it lies."""
    if isinstance(X, np.ndarray):
        flags = X.flags
        return X if flags.forc and flags.aligned else np.array(X, order="C")
    arrays = X.data, X.indices, X.indptr
    return X if all(array.flags.c_contiguous and array.flags.aligned for array in arrays) else X.copy()


def _vector(estimator: object, y: Data) -> Array:
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    vector: Array = y if type(y) is np.ndarray and y.ndim == 1 else column_or_1d(y, warn=True)
    if vector.dtype.kind == "c":
        raise ValueError("Complex data not supported in y.")
    return vector


def check_targets(estimator: object, y: Data) -> Floats:
    """Return regression targets as a float64 vector."""
    return np.require(_vector(estimator, y), np.float64, ["C", "A"])


def check_labels(estimator: object, y: Data) -> tuple[Array, NDArray[np.uint32]]:
    """Return the sorted classes, and each row's position among them."""
    y = _vector(estimator, y)
    kind = y.dtype.kind
    if kind not in "biuU" and not (kind == "f" and np.isfinite(y).all() and (y == np.rint(y)).all()):
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
    classes = np.unique(y)
    return classes, np.asarray(np.searchsorted(classes, y), np.uint32)


def check_weights(sample_weight: Data, rows: int) -> Floats | None:
    """Return one float64 weight for each row, or None."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        return np.full(rows, sample_weight, np.float64)
    weights = check_array(sample_weight, ensure_2d=False, ensure_all_finite=False, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight and X have incompatible shapes: {weights.shape} for {rows} samples.")
    return np.require(weights, np.float64, ["C", "A"])


def class_outcomes(estimator: Any, y: Data, weights: Floats | None) -> Outcomes:
    """Check a classifier's labels, and record its `classes_` and `class_weight_`."""
    estimator.classes_, labels = check_labels(estimator, y)
    estimator.class_weight_ = class_weights(estimator.class_weight, estimator.classes_, labels, weights)
    return Outcomes(weights, labels=labels, class_weight=estimator.class_weight_)


def seed_from(random_state: RandomState) -> int:
    """None is a fixed seed: fits are repeatable by default, and leave NumPy's global state alone."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    return 0 if random_state is None else int(random_state)


def class_weights(setting: ClassWeight, classes: Array, labels: NDArray[np.uint32], weights: Floats | None) -> Floats:
    """Return each class's factor. "balanced" counts a row of weight k as k rows."""
    if setting is None:
        return np.ones(len(classes))
    if setting != "balanced":
        return np.asarray(compute_class_weight(dict(setting), classes=classes, y=classes), np.float64)
    # Weights that the core will refuse must not fail here first, with a worse message.
    usable = None if weights is None or len(weights) != len(labels) else np.nan_to_num(weights, posinf=0).clip(0)
    totals = np.bincount(labels, usable, len(classes))
    factors: Floats = np.divide(totals.sum(), np.count_nonzero(totals) * totals, np.ones(len(totals)), where=totals > 0)
    return factors
