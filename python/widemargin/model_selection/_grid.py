"""Exhaustive search."""

from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from .._docstrings import documented
from ._docstrings import ATTRIBUTES, ENTRIES
from ._search import Evaluate, Search, customary_exponents


@documented(
    ENTRIES,
    ATTRIBUTES,
    param_grid="""dict, list of dicts or None
        The values to try for each parameter. None is ``C = 2^-5, 2^-3, ..., 2^15`` by ``gamma = 2^-15, ..., 2^3``.""",
)
class GridSearchCV(Search):
    """scikit-learn's grid search, with kernel values and solutions shared over C, gamma, folds and class pairs.

    Each score is that of an independent fit, within the estimator's `tol`. Its `cache_size` bounds the whole search.
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any = None,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: bool | int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )

    def _explore(self, evaluate: Evaluate) -> None:
        grid = self.param_grid
        if grid is None:
            ranges = customary_exponents(self.estimator).items()
            grid = {name: [2.0**power for power in range(low, high + 1, 2)] for name, (low, high) in ranges}
        if candidates := list(ParameterGrid(grid)):
            evaluate(candidates, len(candidates))
