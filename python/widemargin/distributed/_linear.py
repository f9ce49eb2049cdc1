"""Carries the core's requests to the shards of a linear problem."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .._base.linear import Recipe
from .._common.outcomes import Outcomes
from .._common.samples import dense
from .._common.types import Array, Floats, Matrix, Report
from .._widemargin import NEVER, Controls, distributed
from ._cluster import Rows, Shard, Shards


def fit(model: Any, rows: Rows, outcomes: Outcomes, weights: Floats, controls: Controls) -> list[Report]:
    recipe = model._full_recipe()
    if recipe.machine == "crammer_singer" or recipe.penalty != "l2":
        raise ValueError("A distributed linear fit needs penalty='l2' and, for a classifier, multi_class='ovr'.")
    rows.blocks = rows.client.map(_compact, rows.blocks, pure=False)
    if outcomes.labels is None:
        problems: Any = [(outcomes.targets, weights)]
    else:
        count = 1 if len(model.classes_) == 2 else len(model.classes_)
        problems = (distributed.against_rest(outcomes, function) for function in range(count))
    columns = rows.shape[1]
    absent = np.r_[np.zeros(columns), NEVER], (np.empty(0, np.uint32), np.empty(0)), ("converged", 0, 0.0, 0.0)
    parts = [_solve(recipe, rows.shards(*problem), columns, controls) if problem else absent for problem in problems]
    functions, duals, reports = map(list, zip(*parts, strict=True))
    table = np.array(functions)
    model._keep(table[:, :-1].copy(), table[:, -1].copy(), duals, reports)
    return reports


def _compact(X: Matrix) -> Matrix:
    """A block in the form that the core would otherwise convert it to in every round."""
    is_sparse = 3 * (X.nnz if sparse.issparse(X) else np.count_nonzero(X)) < X.shape[0] * X.shape[1]
    if not is_sparse:
        return dense(X)
    X = sparse.csr_matrix(X)
    return sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape)  # with 32-bit indices, if they do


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
