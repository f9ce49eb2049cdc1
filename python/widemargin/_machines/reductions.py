"""How `SVC` turns many classes, or several labels, into binary problems."""

from typing import Any, NamedTuple

import numpy as np

from .._common.outcomes import Outcomes, class_weights
from .._common.parameters import seed_from
from .._common.types import Array, Floats


class Reduction(NamedTuple):
    """How classes become binary problems, as the core reads it."""

    multi_class: str
    order: list[int]
    code: str | list[list[int]]
    decoding: str
    seed: int


def reduction_of(estimator: Any) -> Reduction:
    """The reduction that an `SVC` asks for, once it knows its classes."""
    method, classes, code = estimator.multi_class, estimator.classes_.tolist(), estimator.code
    if method in ("ovr", "ecoc") and estimator.decision_function_shape == "ovo":
        raise ValueError(f"multi_class={method!r} fits no pairs, so decision_function_shape cannot be 'ovo'.")
    order = list(range(len(classes)))
    if method == "dag" and estimator.class_order is not None:
        positions = dict(zip(classes, order, strict=True))
        order = [positions.get(label, len(classes)) for label in np.asarray(estimator.class_order).ravel().tolist()]
    if method != "ecoc":
        return Reduction(method, order, "dense", estimator.decoding, 0)
    if not isinstance(code, str):
        words = np.asarray(code)
        if words.ndim != 2 or not np.isin(words, (-1, 0, 1)).all():
            raise ValueError("code must be a matrix of -1, 0 and 1, with a row for each class.")
        code = words.astype(int).tolist()
    return Reduction(method, order, code, estimator.decoding, seed_from(estimator.random_state))


def label_outcomes(estimator: Any, table: Array, weights: Floats | None) -> Outcomes:
    """Check a column of 0 and 1 for each label, and record `classes_` and `class_weight_`."""
    if not ((table == 0) | (table == 1)).all():
        raise ValueError(
            f"y should be a 1d array of classes, or columns of 0 and 1. Got other values in {table.shape}."
        )
    columns, sides = table.T.astype(np.uint32), np.arange(2)
    estimator.classes_ = np.arange(len(columns))
    estimator.class_weight_ = np.array([class_weights(estimator.class_weight, sides, c, weights) for c in columns])
    return Outcomes(weights, targets=table.astype(float), class_weight=estimator.class_weight_.ravel())
