"""Tests of whether a linear model's weights are larger than they would be if y had nothing to do with X."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import special
from sklearn.base import clone, is_classifier

from .._common.features import check_features
from .._common.outcomes import Outcomes
from .._common.parameters import seed_from
from .._common.progress import progress_bar
from .._common.rules import integer
from .._common.types import Data, Floats, Matrix, RandomState
from .._machines.linear_svc import LinearSVC
from .._machines.linear_svr import LinearSVR
from .._machines.svc import SVC
from .._machines.svr import SVR, NuSVR
from .._widemargin import Controls, inspection

_ON_MARGIN = 0.8
"""With a smaller share of the rows on the margin, the analytic test is a poor approximation."""


@dataclass(frozen=True)
class WeightTest:
    """The result of a test of weights.

    Each array has shape (n_features,), or that of the estimator's `coef_` if there are more than two classes.

    Parameters
    ----------
    weights : ndarray
        The weights under the true outcomes.
    p_values : ndarray
        Two-sided, for each weight alone.
    familywise_p_values : ndarray
        If y has nothing to do with X, the chance that any of them is below a level is at most that level.
    fdr_p_values : ndarray
        Benjamini and Hochberg's: of the weights below a level, about that share at most are false findings.
    """

    weights: Floats
    p_values: Floats
    familywise_p_values: Floats
    fdr_p_values: Floats


def permutation_test(
    estimator: Any, X: Data, y: Data, *, n_permutations: int = 1000, random_state: RandomState = None
) -> WeightTest:
    """Test each weight against its values under shuffles of y. All fits share one kernel matrix.

    Parameters
    ----------
    estimator : LinearSVC, LinearSVR, or SVC, SVR or NuSVR with ``kernel="linear"``
        It need not be fitted, and is not changed. Its `n_jobs` and `verbose` apply.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        The labels or targets.
    n_permutations : int, default=1000
        No p-value can be below ``1 / (n_permutations + 1)``.
    random_state : int, RandomState or None, default=None
        Seeds the shuffles. None is a fixed seed.

    Returns
    -------
    WeightTest
        Family-wise values come from the largest standardised weight of each shuffle, which allows for correlation.
    """
    integer(1).check("permutation_test", "n_permutations", n_permutations)
    model, seed = _checked(estimator), seed_from(random_state)
    refit = (model._machine(), model) if hasattr(model, "kernel") else model._full_recipe()
    results = []
    for rows, outcomes in _problems(model, X, y):
        with progress_bar("permutation_test", model.verbose) as progress:
            controls = Controls(model.n_jobs, None, progress)
            result, reports = inspection.permutation_test(refit, rows, outcomes, n_permutations, seed, controls)
        model._warn_if_stopped_early(reports)
        results.append(result)
    weights, p_values, familywise = np.stack(results, axis=1)
    return _result(weights, p_values, familywise * len(results))


def analytic_test(estimator: Any, X: Data, y: Data) -> WeightTest:
    """Approximate `permutation_test` with no shuffles, by Gaonkar and Davatzikos's method.

    It holds where features far outnumber rows and C is large, so that nearly every row lies on the margin. One fit
    checks that, and a warning is given otherwise.

    Parameters
    ----------
    estimator : SVC with ``kernel="linear"``
        It need not be fitted, and is not changed.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        The labels or targets.

    Returns
    -------
    WeightTest
        The weights are those of least norm that put every row on its margin. Family-wise values are Bonferroni's.
    """
    model = _checked(estimator)
    if not isinstance(model, SVC):
        raise TypeError(f"analytic_test approximates SVC(kernel='linear'), not a {type(model).__name__}.")
    results = []
    for rows, outcomes in _problems(model, X, y):
        assert outcomes.labels is not None
        results.append(inspection.analytic_test(rows, 2.0 * outcomes.labels - 1, Controls(model.n_jobs)))
        duals = abs(
            SVC(kernel="linear", C=model.C, n_jobs=model.n_jobs).fit(rows, outcomes.labels)._model.coefficients()
        )
        if (share := np.count_nonzero(duals < model.C) / rows.shape[0]) < _ON_MARGIN:
            message = f"Only {share:.0%} of the rows lie on the margin, so the analytic test is unreliable here."
            warnings.warn(f"{message} Use permutation_test.", UserWarning, stacklevel=2)
    weights, z_scores = np.stack(results, axis=1)
    p_values = 2 * special.ndtr(-abs(z_scores))
    return _result(weights, p_values, p_values * p_values.size)


def _checked(estimator: Any) -> Any:
    is_linear = isinstance(estimator, LinearSVC | LinearSVR) or (
        isinstance(estimator, SVC | SVR | NuSVR) and estimator.kernel == "linear"
    )
    if not is_linear or getattr(estimator, "multi_class", "ovr") not in ("ovo", "ovr"):
        raise TypeError(
            "Weights can be tested for LinearSVC, LinearSVR, and SVC, SVR or NuSVR with kernel='linear', with classes "
            f"taken in pairs or one against the rest. Got {estimator!r}."
        )
    model = clone(estimator)
    model._check_parameters()
    return model


def _problems(model: Any, X: Data, y: Data) -> Iterator[tuple[Matrix, Outcomes]]:
    """The rows and outcomes behind each row of `coef_`."""
    X = check_features(model, X, reset=True)
    if np.ndim(y) > 1 and np.shape(y)[1] > 1:
        raise ValueError("Weights are tested for one output at a time, but y has several columns.")
    outcomes = model._outcomes(y, None)
    if not is_classifier(model) or len(model.classes_) <= 2:
        yield X, outcomes
        return
    labels, factors = outcomes.labels, outcomes.class_weight
    if len(labels) != X.shape[0]:
        raise ValueError(f"X has {X.shape[0]} samples, but y has {len(labels)}.")
    if getattr(model, "multi_class", "ovo") == "ovr":
        for own, factor in enumerate(factors):
            yield X, Outcomes(labels=(labels == own).astype(np.uint32), class_weight=np.array([1.0, factor]))
        return
    for own, other in combinations(range(len(factors)), 2):
        rows = np.flatnonzero((labels == own) | (labels == other))
        yield X[rows], Outcomes(labels=(labels[rows] == own).astype(np.uint32), class_weight=factors[[other, own]])


def _result(weights: Floats, p_values: Floats, familywise: Floats) -> WeightTest:
    order = np.argsort(p_values, axis=None)[::-1]
    fdr = np.empty(p_values.size)
    fdr[order] = np.minimum.accumulate(p_values.ravel()[order] * p_values.size / np.arange(p_values.size, 0, -1))
    arrays = weights, p_values, np.minimum(familywise, 1), fdr.reshape(p_values.shape)
    return WeightTest(*(array[0] if len(array) == 1 else array for array in arrays))
