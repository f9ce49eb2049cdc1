"""What the displays share."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from .._common.samples import dense
from .._common.types import Array, Data, Floats

RING: dict[str, Any] = {"s": 70, "facecolors": "none", "edgecolors": "0.15", "linewidths": 0.8, "zorder": 4}
"""How support vectors are marked."""


def axes(ax: Any) -> Any:
    """The given axes, or those of a new figure."""
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Plots need matplotlib: install widemargin with the extra 'plot'.") from error
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def plain(text: object) -> str:
    """Keep matplotlib from reading a user's label as mathematics."""
    return str(text).replace("$", r"\$")


def machine_of(estimator: Any) -> Any:
    """The machine at the end of any searches and pipelines."""
    check_is_fitted(estimator)
    while isinstance(estimator, Pipeline) or hasattr(estimator, "best_estimator_"):
        estimator = estimator[-1] if isinstance(estimator, Pipeline) else estimator.best_estimator_
    return estimator


def points(X: Data, columns: int) -> tuple[Floats, list[str]]:
    """X as an array of that many columns, and their names."""
    values = check_array(X, accept_sparse=True, dtype=np.float64)
    if values.shape[1] != columns:
        raise ValueError(f"This plot needs X with {columns} feature(s), but it has {values.shape[1]}.")
    names = [plain(name) for name in getattr(X, "columns", [""] * columns)]
    return dense(values), names


def like(X: Data, values: Floats) -> Data:
    """New rows in the container of X, so that they carry its column names."""
    return type(X)(dict(zip(X.columns, values.T, strict=True))) if hasattr(X, "columns") else values


def support_rows(machine: Any, rows: int) -> Array:
    """The support vectors among the rows, if those are as many as the training rows."""
    support: Array = getattr(machine, "support_", np.empty(0, int))
    is_training_set = getattr(machine, "shape_fit_", (rows,))[0] == rows and support.max(initial=0) < rows
    return support if is_training_set else support[:0]


def span(values: Floats, count: int, padding: float) -> Floats:
    """Even steps over the values' range, and a share of it beyond each end."""
    room = padding * (np.ptp(values) or 1.0)
    steps: Floats = np.linspace(values.min() - room, values.max() + room, count)
    return steps
