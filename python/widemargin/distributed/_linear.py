"""Carries the core's requests to the shards of a linear problem."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .._estimator import Report
from .._inputs import Outcomes
from .._linear.base import Recipe
from .._types import Array, Floats, Matrix
from .._widemargin import Controls, distributed
from ._cluster import Rows, Shard, Shards

_NEVER = -1e30
"""The intercept of a class that has no rows, as in a local fit."""


def fit(model: Any, rows: Rows, outcomes: Outcomes, weights: Floats, controls: Controls) -> list[Report]:
    recipe = model._full_recipe()
    if recipe.machine == "crammer_singer" or recipe.penalty != "l2":
        raise ValueError("A distributed linear fit needs penalty='l2' and, for a classifier, multi_class='ovr'.")
    rows.blocks = rows.client.map(_compact, rows.blocks, pure=False)
    if outcomes.labels is None:
        problems: Any = [(outcomes.targets, weights)]
    else:
        classes = range(len(model.classes_))[len(model.classes_) == 2 :]
        problems = (_against_rest(own, outcomes.labels, weights, model.class_weight_) for own in classes)
    parts = []
    for targets, costs in problems:
        if outcomes.labels is not None and not costs[targets > 0].any():
            solved = (
                np.r_[np.zeros(rows.shape[1]), _NEVER],
                (np.empty(0, np.uint32), np.empty(0)),
                ("converged", 0, 0.0, 0.0),
            )
        else:
            solved = _solve(recipe, rows.shards(targets, costs), rows.shape[1], controls)
        parts.append(solved)
    functions, model._duals, reports = map(list, zip(*parts, strict=True))
    table = np.array(functions)
    model._store(table[:, :-1].copy(), table[:, -1].copy(), reports)
    return reports


def _compact(X: Matrix) -> Matrix:
    """A block in the form that the core would otherwise convert it to in every round."""
    is_sparse = 3 * (X.nnz if sparse.issparse(X) else np.count_nonzero(X)) < X.shape[0] * X.shape[1]
    if not is_sparse:
        return X.toarray() if sparse.issparse(X) else X
    X = sparse.csr_matrix(X)
    return sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape)  # with 32-bit indices, if they do


def _against_rest(own: int, labels: Array, weights: Floats, factors: Floats) -> tuple[Floats, Floats]:
    """As in a local fit: with more than two classes, a class's factor applies in its own problem alone."""
    is_own = labels == own
    applied = np.where(is_own | (len(factors) == 2), factors[labels], factors[labels] > 0)
    return np.where(is_own, 1.0, -1.0), weights * applied


def _solve(recipe: Recipe, shards: Shards, columns: int, controls: Controls) -> Any:
    shift = shards.ask_first(partial(_shift, recipe))

    def ask(request: Floats) -> Floats:
        total: Floats = np.add.reduce(shards.round(_reply, recipe, shift, request))
        return total

    function, report = distributed.coordinate_linear(recipe, columns, shift, ask, controls)
    support, duals = map(np.concatenate, zip(*shards.round(_duals), strict=True))
    return function, (support.astype(np.uint32), duals), report


def _shift(recipe: Recipe, shard: Shard, _: None) -> list[tuple[int, float]]:
    return distributed.common_shift(recipe, shard.X)


def _reply(shard: Shard, memory: Floats | None, recipe: Recipe, shift: Any, request: Floats) -> tuple[Floats, Floats]:
    return distributed.linear_reply(recipe, shard[:3], shift, np.empty(0) if memory is None else memory, request)


def _duals(shard: Shard, memory: Floats) -> tuple[None, tuple[Array, Floats]]:
    duals = memory[-len(shard.rows) :]
    return None, (shard.rows[duals != 0], duals[duals != 0])
