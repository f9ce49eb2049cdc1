"""Exhaustive search."""

from typing import Any, Literal

import numpy as np
from sklearn.model_selection import ParameterGrid

from .._common.parameters import declared
from .._common.types import Jobs, Verbose
from ._search import Evaluate, Search, customary_exponents


@declared
class GridSearchCV(Search):
    """scikit-learn's grid search, with kernel values and solutions shared over C, gamma, folds and class pairs.

    Each score is that of an independent fit, within the estimator's `tol`. Its `cache_size` bounds the whole search.

    Parameters
    ----------
    param_grid : dict, list of dicts or None
        The values to try for each parameter. None is ``C = 2^-5, 2^-3, ..., 2^15`` by ``gamma = 2^-15, ..., 2^3``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from widemargin import SVC
    >>> from widemargin.model_selection import GridSearchCV
    >>> GridSearchCV(SVC(), {"C": [0.01, 10]}).fit(*load_iris(return_X_y=True)).best_params_
    {'C': 10}
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any = None,
        *,
        scoring: Any = None,
        n_jobs: Jobs = None,
        refit: Any = True,
        cv: Any = None,
        verbose: Verbose = 0,
        pre_dispatch: Any = "2*n_jobs",
        error_score: Literal["raise"] | float = np.nan,
        return_train_score: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _explore(self, evaluate: Evaluate) -> None:
        grid = self.param_grid
        if grid is None:
            ranges = customary_exponents(self.estimator).items()
            grid = {name: [2.0**power for power in range(low, high + 1, 2)] for name, (low, high) in ranges}
        if candidates := list(ParameterGrid(grid)):
            evaluate(candidates, len(candidates))
