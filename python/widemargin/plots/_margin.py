"""A classifier's or an outlier detector's boundary in two dimensions."""

from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier, is_regressor

from .._common.types import Array, Data, Floats
from ._common import RING, axes, like, machine_of, plain, points, span, support_rows

_MOST_IN_LEGEND = 10


class MarginDisplay:
    """The regions of the classes, the boundary, the margins and the support vectors. Use `from_estimator`.

    Parameters
    ----------
    xx0, xx1 : ndarray of shape (grid_resolution, grid_resolution)
        The grid's coordinates.
    response : ndarray of shape (grid_resolution, grid_resolution)
        The decision function for two classes, and otherwise the predicted class's number.
    classes : ndarray of shape (n_classes,)
        The labels.
    has_margins : bool
        Whether to draw the levels -1 and +1.
    X : ndarray of shape (n_samples, 2)
        The rows.
    y : ndarray of shape (n_samples,)
        Their labels.
    support : ndarray of shape (n_SV,)
        The rows to mark.
    xlabel, ylabel : str
        The axes' labels.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
        Where it was drawn.
    surface_, boundary_, margins_ : matplotlib contour sets
        The margins are None unless there are two classes.
    support_vectors_ : matplotlib PathCollection
        The rings.
    """

    def __init__(
        self,
        *,
        xx0: Floats,
        xx1: Floats,
        response: Floats,
        classes: Array,
        has_margins: bool,
        X: Floats,
        y: Array,
        support: Array,
        xlabel: str = "",
        ylabel: str = "",
    ) -> None:
        self.xx0, self.xx1, self.response, self.classes, self.has_margins = xx0, xx1, response, classes, has_margins
        self.X, self.y, self.support, self.xlabel, self.ylabel = X, y, support, xlabel, ylabel

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Data, y: Data = None, *, grid_resolution: int = 300, ax: Any = None
    ) -> Self:
        """Plot a fitted classifier or outlier detector, alone or at the end of a Pipeline or a search.

        Parameters
        ----------
        estimator : fitted estimator
            With two features.
        X : array-like of shape (n_samples, 2)
            The training rows, in their order.
        y : array-like of shape (n_samples,), default=None
            Their classes; by default the predicted ones.
        grid_resolution : int, default=300
            The points along each axis at which the model is evaluated.
        ax : matplotlib Axes, default=None
            By default those of a new figure.

        Returns
        -------
        MarginDisplay
            Already drawn.
        """
        machine, (rows, (xlabel, ylabel)) = machine_of(estimator), points(X, 2)
        if is_regressor(machine):
            raise ValueError("MarginDisplay shows classifiers and outlier detectors. Use TubeDisplay for a regressor.")
        xx0, xx1 = np.meshgrid(*(span(column, grid_resolution, 0.08) for column in rows.T))
        grid = like(X, np.column_stack([xx0.ravel(), xx1.ravel()]))
        classes = machine.classes_ if is_classifier(machine) else np.array([-1, 1])
        is_binary = len(classes) == 2
        response = estimator.decision_function(grid) if is_binary else np.searchsorted(classes, estimator.predict(grid))
        return cls(
            xx0=xx0,
            xx1=xx1,
            response=response.reshape(xx0.shape),
            classes=classes,
            has_margins=is_binary and is_classifier(machine),
            X=rows,
            y=np.ravel(estimator.predict(X) if y is None else y),
            support=support_rows(machine, len(rows)),
            xlabel=xlabel,
            ylabel=ylabel,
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
        ax, grid = axes(ax), (self.xx0, self.xx1)
        self.margins_ = None
        if len(self.classes) == 2:
            reach = 2 * abs(self.response).max() + 1
            self.surface_ = ax.contourf(*grid, self.response, [-reach, 0, reach], colors=["C0", "C1"], alpha=0.13)
            self.boundary_ = ax.contour(*grid, self.response, [0], colors="0.15", linewidths=1.4)
            if self.has_margins:
                self.margins_ = ax.contour(
                    *grid, self.response, [-1, 1], colors=["C0", "C1"], linestyles="--", linewidths=1
                )
        else:
            # One contour for each class, since levels between class numbers would draw the classes in between.
            regions = [(self.response == number).astype(float) for number in range(len(self.classes))]
            self.surface_ = [ax.contourf(*grid, r, [0.5, 2], colors=f"C{n}", alpha=0.13) for n, r in enumerate(regions)]
            self.boundary_ = [ax.contour(*grid, r, [0.5], colors="0.15", linewidths=0.8) for r in regions if np.ptp(r)]
        marks = [
            ax.scatter(*self.X[self.y == label].T, s=14, color=f"C{number}", linewidths=0, zorder=3)
            for number, label in enumerate(self.classes)
        ]
        self.support_vectors_ = ax.scatter(*self.X[self.support].T, **RING)
        entries = list(zip(marks, map(plain, self.classes), strict=True)) if len(marks) <= _MOST_IN_LEGEND else []
        entries += [(self.support_vectors_, "support vectors")] if len(self.support) else []
        if entries:
            ax.legend(*zip(*entries, strict=True), fontsize="small")
        ax.set(xlabel=self.xlabel, ylabel=self.ylabel)
        self.ax_, self.figure_ = ax, ax.figure
        return self
