"""A search's cells in the layout of scikit-learn's ``cv_results_``."""

import warnings
from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np
from scipy.stats import rankdata

from .._common.types import Array
from ._scoring import Cell, score_table
from ._task import Candidate


def tabulate(
    candidates: list[Candidate], cells: list[list[Cell]], metrics: Sequence[str], error_score: Any
) -> dict[str, Any]:
    results: dict[str, Any] = {}

    def summarize(name: str, table: Array) -> None:
        with np.errstate(invalid="ignore"):
            results[f"mean_{name}"], results[f"std_{name}"] = table.mean(axis=1), table.std(axis=1)

    for name in ("fit_time", "score_time"):
        summarize(name, np.array([[getattr(cell, name) for cell in row] for row in cells]))
    for name in dict.fromkeys(name for candidate in candidates for name in candidate):
        results[f"param_{name}"] = _column(candidates, name)
    results["params"] = candidates
    for metric in metrics:
        for number, side in enumerate(["test", "train"][: len(cells[0][0].scores)]):
            name, table = f"{side}_{metric or 'score'}", score_table(cells, metric, error_score, number)
            results.update({f"split{split}_{name}": column for split, column in enumerate(table.T)})
            summarize(name, table)
            means = results[f"mean_{name}"]
            if not np.isfinite(means).all():
                warnings.warn(f"One or more of the {side} scores are non-finite: {means}", UserWarning, stacklevel=3)
            if side == "test":
                results[f"rank_{name}"] = rankdata(np.where(np.isnan(means), np.inf, -means), "min").astype(np.int32)
    return results


def _column(candidates: list[Candidate], name: str) -> Any:
    """One parameter's values, masked where a candidate does not set it."""
    values = {at: candidate[name] for at, candidate in enumerate(candidates) if name in candidate}
    is_numeric = all(isinstance(value, Number | np.bool_) for value in values.values())
    kind = np.array(list(values.values())).dtype if is_numeric else object
    column: Any = np.ma.MaskedArray(np.zeros(len(candidates), kind), mask=True)
    for at, value in values.items():
        column[at] = value
    return column
