"""Brings y and weights into the forms that the core reads. Plain arrays skip scikit-learn's slow checks."""

from typing import NamedTuple

import numpy as np
from sklearn.utils import assert_all_finite, check_array, column_or_1d, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from .samples import dense
from .types import Array, ClassWeight, Data, Floats, Numbers

_MANY_LABELS = 2000


class Outcomes(NamedTuple):
    """What the core is told of the rows, besides X."""

    sample_weight: Floats | None = None
    targets: Floats | None = None
    labels: Numbers | None = None
    class_weight: Floats | None = None

    def by_column(self) -> tuple["Outcomes", int | None]:
        """The same with the targets' columns one after another, and their number; None if there are no targets."""
        if self.targets is None:
            return self, None
        if self.targets.ndim == 1:
            return self, 1
        return self._replace(targets=self.targets.T.ravel()), self.targets.shape[1]


def is_vector(values: Data) -> bool:
    return type(values) is np.ndarray and values.ndim == 1


def _real(y: Array) -> Array:
    if y.dtype.kind == "c":
        raise ValueError("Complex data not supported in y.")
    return y


def as_vector(estimator: object, y: Data) -> Array:
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    is_plain = type(y) is list or isinstance(getattr(y, "dtype", None), np.dtype)
    if is_plain and is_vector(vector := np.asarray(y)):
        return _real(vector)
    return _real(column_or_1d(y, warn=True))


def as_table(y: Data) -> Array | None:
    """y as an array, if it has several columns."""
    if y is None or is_vector(y):
        return None
    table = _real(np.asarray(dense(y)))
    return table if table.ndim == 2 and table.shape[1] > 1 else None


def check_targets(estimator: object, y: Data) -> Floats:
    """Return regression targets as a float64 vector."""
    return np.require(as_vector(estimator, y), np.float64, ["C", "A"])


def check_labels(estimator: object, y: Data) -> tuple[Array, Numbers]:
    """Return the sorted classes, and each row's position among them."""
    y = as_vector(estimator, y)
    kind = y.dtype.kind
    if kind in "biuf" and len(y) > _MANY_LABELS:
        # Two classes, the usual case, need no sort.
        ends = np.array([y.min(), y.max()])
        if ends[0] < ends[1] and ((y == ends[0]) | (is_second := y == ends[1])).all():
            return check_labels(estimator, ends)[0], is_second.astype(np.uint32)
    if kind not in "biuU" and not (kind == "f" and np.isfinite(y).all() and (y == np.rint(y)).all()):
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
    classes = np.unique(y)
    return classes, np.asarray(classes.searchsorted(y), np.uint32)


def check_weights(sample_weight: Data, rows: int) -> Floats | None:
    """Return one float64 weight for each row, or None."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        return np.full(rows, sample_weight, np.float64)
    weights = sample_weight
    if not (is_vector(weights) and weights.dtype.kind in "biuf"):
        weights = check_array(weights, ensure_2d=False, ensure_all_finite=False, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight and X have incompatible shapes: {weights.shape} for {rows} samples.")
    return np.require(weights, np.float64, ["C", "A"])


def class_weights(setting: ClassWeight, classes: Array, labels: Numbers, weights: Floats | None) -> Floats:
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
