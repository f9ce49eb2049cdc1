"""A regression on one feature, with its tube."""

from typing import Any, Self

import numpy as np
from sklearn.base import is_regressor

from .._common.types import Array, Data, Floats
from ._common import RING, axes, like, machine_of, plain, points, span, support_rows


class TubeDisplay:
    """The fitted function, the tube in which errors are free, and the support vectors. Use `from_estimator`.

    Parameters
    ----------
    grid, predictions : ndarray of shape (grid_resolution,)
        Values of the feature, and the function at each.
    epsilon : float
        Half the width of the tube.
    x, y : ndarray of shape (n_samples,)
        The rows and their targets.
    support : ndarray of shape (n_SV,)
        The rows to mark.
    xlabel, ylabel : str
        The axes' labels.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
        Where it was drawn.
    line_, tube_, support_vectors_ : matplotlib artists
        The function, the band and the rings.
    """

    def __init__(
        self,
        *,
        grid: Floats,
        predictions: Floats,
        epsilon: float,
        x: Floats,
        y: Floats,
        support: Array,
        xlabel: str = "",
        ylabel: str = "",
    ) -> None:
        self.grid, self.predictions, self.epsilon = grid, predictions, epsilon
        self.x, self.y, self.support, self.xlabel, self.ylabel = x, y, support, xlabel, ylabel

    @classmethod
    def from_estimator(cls, estimator: Any, X: Data, y: Data, *, grid_resolution: int = 500, ax: Any = None) -> Self:
        """Plot a fitted regressor, alone or at the end of a Pipeline or a search.

        Parameters
        ----------
        estimator : fitted estimator
            With one feature.
        X : array-like of shape (n_samples, 1)
            The training rows, in their order.
        y : array-like of shape (n_samples,)
            Their targets.
        grid_resolution : int, default=500
            The points at which the model is evaluated.
        ax : matplotlib Axes, default=None
            By default those of a new figure.

        Returns
        -------
        TubeDisplay
            Already drawn.
        """
        machine, (rows, (xlabel,)) = machine_of(estimator), points(X, 1)
        if not is_regressor(machine):
            raise ValueError(f"TubeDisplay shows regressors. Use MarginDisplay for a {type(machine).__name__}.")
        grid = span(rows, grid_resolution, 0.02)
        return cls(
            grid=grid,
            predictions=estimator.predict(like(X, grid[:, None])),
            epsilon=getattr(machine, "epsilon_", getattr(machine, "epsilon", 0.0)),
            x=rows.ravel(),
            y=np.ravel(y),
            support=support_rows(machine, len(rows)),
            xlabel=xlabel,
            ylabel=plain(getattr(y, "name", None) or ""),
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the picture.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            By default those of a new figure.

        Returns
        -------
        self
            This display.
        """
        ax, edges = axes(ax), (self.predictions - self.epsilon, self.predictions + self.epsilon)
        (self.line_,) = ax.plot(self.grid, self.predictions, color="C1", zorder=5, label="prediction")
        self.tube_ = ax.fill_between(self.grid, *edges, color="C1", alpha=0.2, lw=0, label=f"tube, ±{self.epsilon:.3g}")
        ax.scatter(self.x, self.y, s=14, color="C0", linewidths=0, zorder=3)
        label = "support vectors" if len(self.support) else None
        self.support_vectors_ = ax.scatter(self.x[self.support], self.y[self.support], label=label, **RING)
        ax.legend(fontsize="small")
        ax.set(xlabel=self.xlabel, ylabel=self.ylabel, xlim=self.grid[[0, -1]])
        self.ax_, self.figure_ = ax, ax.figure
        return self
