"""Linear libraries stop by different rules, so each is timed at the loosest tolerance that comes near the optimum."""

import importlib.util
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import sklearn.svm
from scipy import sparse

import widemargin

NEAR = 1e-3
TOLERANCES = [10 ** (-half / 2) for half in range(15)]
THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
LIBLINEAR_SOLVERS = {
    ("l2", "squared_hinge"): [1, 2],
    ("l2", "hinge"): [3],
    ("l1", "squared_hinge"): [5],
    ("l2", "epsilon_insensitive"): [13],
    ("l2", "crammer_singer"): [4],
}

Fit = Callable[[float], Any]
"""From a tolerance to the weights: a row for each function, with the intercept last."""


def loss_of(model: Any) -> str:
    return "crammer_singer" if getattr(model, "multi_class", "") == "crammer_singer" else model.loss


def objective(model: Any, X: Any, y: Any, weights: Any) -> float:
    """The primal objective of the problem that `model` states, with the intercept penalised."""
    values = X @ weights[:, :-1].T + weights[:, -1]
    if model.loss == "epsilon_insensitive":
        losses = np.maximum(abs(values[:, 0] - y) - model.epsilon, 0)
    elif loss_of(model) == "crammer_singer":
        is_own = y[:, None] == np.unique(y)
        losses = (values + ~is_own).max(axis=1) - values[is_own]
    else:
        signs = np.where(y[:, None] == np.unique(y)[-len(weights) :], 1, -1)
        losses = np.maximum(1 - signs * values, 0) ** (2 if model.loss == "squared_hinge" else 1)
    penalty = abs(weights).sum() if getattr(model, "penalty", "l2") == "l1" else (weights**2).sum() / 2
    return float(penalty + model.C * losses.sum())


def _fit_estimator(model: Any, X: Any, y: Any, tol: float) -> Any:
    model.set_params(tol=tol).fit(X, y)
    return np.column_stack([np.atleast_2d(model.coef_), np.atleast_1d(model.intercept_)])


def _fit_liblinear(problem: Any, flags: str, tol: float) -> Any:
    from liblinear.liblinearutil import train

    model = train(problem, f"{flags} -e {tol}")
    labels = [1, 0] if model.is_regression_model() else model.get_labels()
    functions = 1 if len(labels) == 2 else len(labels)
    weights = np.ctypeslib.as_array(model.w, (model.nr_feature + 1, functions)).T
    return weights * np.sign(labels[0] - labels[1]) if functions == 1 else weights[np.argsort(labels)]


def _widemargin(ours: Any, X: Any, y: Any) -> Fit:
    return partial(_fit_estimator, ours, X, y)


def _scikit_learn(ours: Any, X: Any, y: Any) -> Fit:
    theirs = getattr(sklearn.svm, type(ours).__name__)(max_iter=100_000)
    shared = {"C", "loss", "penalty", "epsilon", "multi_class"} & {*vars(theirs)}
    theirs.set_params(**{name: getattr(ours, name) for name in shared})
    return partial(_fit_estimator, theirs, X, y)


def _liblinear(solver: int, ours: Any, X: Any, y: Any) -> Fit:
    from liblinear.liblinearutil import problem

    threads = "" if solver in (4, 13) else f"-m {THREADS}"
    flags = f"-q -B 1 -s {solver} -c {ours.C} -p {getattr(ours, 'epsilon', 0)} {threads}"
    return partial(_fit_liblinear, problem(y * 1.0, sparse.csr_matrix(X, dtype=float), bias=1), flags)


def _snap_ml(ours: Any, X: Any, y: Any) -> Fit:
    from snapml import SupportVectorMachine

    options = {"fit_intercept": True, "n_jobs": THREADS, "max_iter": 100_000}
    snap = SupportVectorMachine(loss=ours.loss, regularizer=1 / ours.C, **options)
    return partial(_fit_estimator, snap, X.astype(np.float32), y * 1.0)


LIBRARIES: dict[str, Callable[[Any, Any, Any], Fit]] = {
    "widemargin": _widemargin,
    "scikit-learn": _scikit_learn,
    "Snap ML": _snap_ml,
    **{f"LIBLINEAR -s {solver}": partial(_liblinear, solver) for way in LIBLINEAR_SOLVERS.values() for solver in way},
}
"""Each library's way to solve the problem that one of our estimators states, on X and y."""


def able(ours: Any, is_binary: bool) -> Iterator[str]:
    """The installed libraries that can solve the problem."""
    yield from ("widemargin", "scikit-learn")
    if importlib.util.find_spec("liblinear"):
        yield from (f"LIBLINEAR -s {solver}" for solver in LIBLINEAR_SOLVERS[ours.penalty, loss_of(ours)])
    if importlib.util.find_spec("snapml") and ours.penalty == "l2" and is_binary:
        yield "Snap ML"


def goal(ours: Any, X: Any, y: Any, tol: float = 1e-7) -> float:
    return (1 + NEAR) * objective(ours, X, y, _fit_estimator(ours, X, y, tol))


def entrants(estimator: str, parameters: dict[str, Any], X: Any, y: Any) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each library's fit at its loosest tolerance that ends within `NEAR` of the optimum."""
    ours = getattr(widemargin, estimator)(intercept_scaling=1.0, **parameters)
    near = goal(ours, X, y)
    for name in able(ours, is_binary=len(np.unique(y)) == 2):
        fit = LIBRARIES[name](ours, X, y)
        if tol := next((tol for tol in TOLERANCES if objective(ours, X, y, fit(tol)) <= near), None):
            yield name, partial(fit, tol)
