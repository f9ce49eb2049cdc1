"""What y and the parameters say of a fit of several functions."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._inputs import Outcomes, class_weights, seed_from
from .._parameters import NONE, RULES, Rule, integer, one_of
from .._types import Array, Data, Floats

SEQUENCE = Rule("an array-like", lambda value: isinstance(value, list | tuple) or np.ndim(value) > 0)
REDUCTION_RULES = {
    **RULES,
    "class_order": NONE | SEQUENCE,
    "code": one_of("dense", "sparse", "exhaustive") | SEQUENCE,
    "decoding": one_of("hinge", "hamming"),
    "multi_class": one_of("ovo", "ovr", "dag", "ecoc"),
}
FUNCTION_RULES = {**RULES, "max_iter": integer(1) | Rule("-1", lambda value: integer(-1, -1).accepts(value))}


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


def as_table(y: Data) -> Array | None:
    """y as an array, if it has several columns."""
    if y is None or (type(y) is np.ndarray and y.ndim == 1):
        return None
    table: Array = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if table.dtype.kind == "c":
        raise ValueError("Complex data not supported in y.")
    return table if table.ndim == 2 and table.shape[1] > 1 else None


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


def by_column(outcomes: Outcomes) -> tuple[Outcomes, int | None]:
    """The outcomes with the targets' columns one after another, and their number; None if there are no targets."""
    if outcomes.targets is None:
        return outcomes, None
    columns = np.atleast_2d(outcomes.targets.T)
    return outcomes._replace(targets=columns.ravel()), len(columns)
