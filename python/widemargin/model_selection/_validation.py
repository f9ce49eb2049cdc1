"""Cross-validation of one estimator."""

from typing import Any

import numpy as np
import sklearn.model_selection
from sklearn import get_config

from .._common.progress import progress_bar
from .._common.samples import count
from .._common.types import Array, Data, Floats
from . import _engine
from ._scoring import SINGLE, Judge, report_failures, score_candidates, score_table
from ._task import Task


def cross_val_predict(
    estimator: Any,
    X: Data,
    y: Data = None,
    *,
    groups: Data = None,
    cv: Any = None,
    n_jobs: int | None = None,
    verbose: bool | int = 0,
    params: dict[str, Any] | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    method: str = "predict",
) -> Any:
    """Return each row's result from the model of the split that holds it out.

    Work is shared as in `GridSearchCV`, which makes leaving one out affordable.

    Parameters
    ----------
    estimator : estimator
        It is not changed.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows; for a precomputed kernel, of shape (n_samples, n_samples).
    y : array-like of shape (n_samples,), default=None
        The labels or targets.
    groups, cv, n_jobs, verbose, params, pre_dispatch, method : optional
        As for `sklearn.model_selection.cross_val_predict`. `n_jobs` is as in `GridSearchCV`.

    Returns
    -------
    ndarray of shape (n_samples,) or (n_samples, n_values)
        What `method` returns, in the order of the rows.
    """
    options = {"n_jobs": n_jobs, "verbose": verbose, "params": params, "pre_dispatch": pre_dispatch, "method": method}
    if _is_routed(params, groups):
        return sklearn.model_selection.cross_val_predict(estimator, X, y, groups=groups, cv=cv, **options)
    task = Task.split_by(cv, estimator, X, y, {"groups": groups}, fit_params=params or {}, n_jobs=n_jobs)
    held_out = np.concatenate([split.test for split in task.splits])
    if not np.array_equal(np.sort(held_out), np.arange(count(task.X))):
        raise ValueError("cross_val_predict only works for partitions")
    results: dict[int, Array] = {}
    with progress_bar("cross_val_predict", verbose) as bar:
        wish = _engine.Wish(
            lambda _: {method}, False, bar and (lambda fits: bar((len(results) + fits) / len(task.splits)))
        )
        for _, split, answers in _engine.answer(task, [{}], wish):
            results[split] = getattr(answers, method)(slice(None))
    if len(results) < len(task.splits):
        splits = [(split.train, split.test) for split in task.splits]
        return sklearn.model_selection.cross_val_predict(estimator, X, y, cv=splits, **options)
    return np.concatenate([results[split] for split in sorted(results)])[np.argsort(held_out)]


def cross_val_score(
    estimator: Any,
    X: Data,
    y: Data = None,
    *,
    groups: Data = None,
    scoring: Any = None,
    cv: Any = None,
    n_jobs: int | None = None,
    verbose: bool | int = 0,
    params: dict[str, Any] | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    error_score: float | str = np.nan,
) -> Floats:
    """Return the score on each split's held-out rows.

    Work is shared as in `GridSearchCV`.

    Parameters
    ----------
    estimator : estimator
        It is not changed.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows; for a precomputed kernel, of shape (n_samples, n_samples).
    y : array-like of shape (n_samples,), default=None
        The labels or targets.
    groups, scoring, cv, n_jobs, verbose, params, pre_dispatch, error_score : optional
        As for `sklearn.model_selection.cross_val_score`. `n_jobs` is as in `GridSearchCV`.

    Returns
    -------
    ndarray of shape (n_splits,)
        The scores.
    """
    if _is_routed(params, groups):
        options = {"n_jobs": n_jobs, "verbose": verbose, "pre_dispatch": pre_dispatch, "error_score": error_score}
        routed: Floats = sklearn.model_selection.cross_val_score(
            estimator, X, y, groups=groups, scoring=scoring, cv=cv, params=params, **options
        )
        return routed
    judge = Judge.of(estimator, scoring, error_score)
    if SINGLE not in judge.scorers:
        raise ValueError(f"cross_val_score takes one metric. Got {scoring!r} instead.")
    task = Task.split_by(cv, estimator, X, y, {"groups": groups}, fit_params=params or {}, n_jobs=n_jobs)
    with progress_bar("cross_val_score", verbose) as bar:
        cells = score_candidates(task, judge, [{}], pre_dispatch, bar)
    report_failures(cells, error_score)
    return score_table(cells, SINGLE, error_score).ravel()


def _is_routed(params: dict[str, Any] | None, groups: Data) -> bool:
    """Whether there is metadata for scikit-learn's routing to deliver."""
    return bool(get_config()["enable_metadata_routing"] and (params or groups is not None))
