"""A search's scores over two parameters."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._common.types import Floats
from ._common import axes, plain


class SearchDisplay:
    """A heat map of mean held-out scores, with the best marked. Use `from_search`.

    Candidates that do not lie on a grid, as in a Bayesian search, are drawn as dots.

    Parameters
    ----------
    scores : dict
        The score for each pair of values on the two axes.
    xlabel, ylabel : str
        The axes' labels.
    score_name : str
        The metric's name.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure
        Where it was drawn.
    im_ : matplotlib image or PathCollection
        The heat map or the dots.
    """

    def __init__(self, *, scores: dict[tuple[Any, Any], float], xlabel: str, ylabel: str, score_name: str) -> None:
        self.scores, self.xlabel, self.ylabel, self.score_name = scores, xlabel, ylabel, score_name

    @classmethod
    def from_search(
        cls, search: Any, *, x: str = "gamma", y: str = "C", metric: str | None = None, ax: Any = None
    ) -> Self:
        """Plot a fitted search of this package or of scikit-learn.

        Parameters
        ----------
        search : fitted search
            With `cv_results_`.
        x, y : str, default="gamma" and "C"
            The parameters on the axes; a Pipeline's prefix may be left out. Over any others, the best score is shown.
        metric : str, default=None
            Which of several metrics to show; by default the one that decides.
        ax : matplotlib Axes, default=None
            By default those of a new figure.

        Returns
        -------
        SearchDisplay
            Already drawn.
        """
        check_is_fitted(search, "cv_results_")
        results = search.cv_results_
        metric = metric or (search.refit if isinstance(search.refit, str) and search.multimetric_ else "score")
        if f"mean_test_{metric}" not in results:
            known = [name.removeprefix("mean_test_") for name in results if name.startswith("mean_test_")]
            raise ValueError(f"metric must be one of {known}. Got {metric!r} instead.")
        x_name, y_name = _full_name(results, x), _full_name(results, y)
        scores: dict[tuple[Any, Any], float] = {}
        for candidate, score in zip(results["params"], results[f"mean_test_{metric}"], strict=True):
            if x_name in candidate and y_name in candidate:
                place = candidate[x_name], candidate[y_name]
                scores[place] = np.fmax(score, scores.get(place, np.nan))
        return cls(scores=scores, xlabel=plain(x), ylabel=plain(y), score_name=plain(metric)).plot(ax)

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
        ax, values = axes(ax), np.array(list(self.scores.values()))
        xs, ys = (_ordered(set(side)) for side in zip(*self.scores, strict=True))
        colours = {"cmap": "viridis", "vmin": _lowest_shown(values), "vmax": np.nanmax(values)}
        places: Any = list(self.scores)
        if 2 * len(places) < len(xs) * len(ys) and all(isinstance(value, Real) for value in xs + ys):
            self.im_ = ax.scatter(*zip(*places, strict=True), c=values, s=90, **colours)
            ax.set(xscale=_scale(xs), yscale=_scale(ys))
        else:
            table = [[self.scores.get((x, y), np.nan) for x in xs] for y in ys]
            self.im_ = ax.imshow(table, origin="lower", aspect="auto", **colours)
            ax.set_xticks(range(len(xs)), _ticks(xs))
            ax.set_yticks(range(len(ys)), _ticks(ys))
            places = [(xs.index(x), ys.index(y)) for x, y in places]
        ax.scatter(*places[np.nanargmax(values)], marker="*", s=170, color="white", edgecolors="0.15", zorder=3)
        ax.figure.colorbar(self.im_, ax=ax, label=f"mean held-out {self.score_name}", extend="min")
        ax.set(xlabel=self.xlabel, ylabel=self.ylabel)
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _full_name(results: dict[str, Any], name: str) -> str:
    searched = [key.removeprefix("param_") for key in results if key.startswith("param_")]
    matches = [name] if name in searched else [key for key in searched if key.endswith(f"__{name}")]
    if len(matches) != 1:
        raise ValueError(f"{name!r} must name exactly one of the searched parameters, which are {searched}.")
    return matches[0]


def _ordered(values: set[Any]) -> list[Any]:
    return sorted(values, key=lambda value: (0, value, "") if isinstance(value, Real) else (1, 0, str(value)))


def _lowest_shown(scores: Floats) -> float:
    """Hopeless corners would hide the differences that matter, so colours start well above the worst score."""
    best, median = np.nanmax(scores), np.nanmedian(scores)
    return float(max(np.nanmin(scores), best - 1.5 * (best - median)) if best > median else np.nanmin(scores))


def _scale(values: list[Any]) -> str:
    return "log" if values[0] > 0 and values[-1] > 50 * values[0] else "linear"


def _ticks(values: list[Any]) -> list[str]:
    if len(values) > 2 and all(isinstance(value, Real) and np.frexp(float(value))[0] == 0.5 for value in values):
        return [f"$2^{{{np.log2(value):.0f}}}$" for value in values]
    return [f"{value:.3g}" if isinstance(value, Real) else plain(value) for value in values]
