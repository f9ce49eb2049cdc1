"""The linear machines."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import sklearn.svm
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import SGDClassifier, SGDOneClassSVM

import linear_race
import widemargin
from races.data import Data
from races.estimators import MANY, TWO, VALUE, Target, estimator_races, using
from races.race import Entrant, Race, Step, installed
from widemargin import LinearOneClassSVM, LinearSVC, LinearSVR, PegasosSVC

ROWS, NU = 10_000, 0.1


def tightening(fit: linear_race.Fit, is_near: Callable[[Any], bool]) -> Iterator[Step]:
    """Tighten the tolerance until the weights are near the optimum, as in compare.py."""
    weights = []
    for tol in linear_race.TOLERANCES:
        yield Step("fit", lambda tol=tol: weights.append(fit(tol)))
        if is_near(weights[-1]):
            return
        weights.clear()


def to_the_optimum(model: Any, target: Target, library: str) -> Entrant:
    def steps(data: Data) -> Iterator[Step]:
        X, y = data.train.X, target(data.train)
        goal, fit = linear_race.goal(clone(model), X, y, 1e-4), linear_race.LIBRARIES[library](clone(model), X, y)
        return tightening(fit, lambda weights: linear_race.objective(model, X, y, weights) <= goal)

    return steps


def our_half_space(X: Any) -> linear_race.Fit:
    return lambda tol: LinearOneClassSVM(nu=NU, tol=tol).fit(X).coef_.ravel()


def their_half_space(X: Any) -> linear_race.Fit:
    from liblinear.liblinearutil import problem, train

    converted = problem(np.ones(X.shape[0]), sparse.csr_matrix(X, dtype=float))

    def fit(tol: float) -> Any:
        # Its tolerance is absolute, on scores that grow with the number of rows.
        model = train(converted, f"-q -s 21 -n {NU} -e {tol * NU * X.shape[0]}")
        return np.ctypeslib.as_array(model.w, (model.nr_feature,)).copy()

    return fit


def one_class(library: Callable[[Any], linear_race.Fit]) -> Entrant:
    def steps(data: Data) -> Iterator[Step]:
        X = abs(data.train.X)  # no half-space suits data that surround the origin

        def objective(weights: Any) -> float:
            weights = np.pad(weights, (0, X.shape[1] - len(weights)))
            return weights @ weights / 2 - np.sort(X @ weights)[: round(NU * X.shape[0])].sum()

        best = objective(our_half_space(X)(1e-6))
        return tightening(library(X), lambda weights: objective(weights) <= best + linear_race.NEAR * abs(best))

    return steps


def equal_accuracy(name: str, target: Target, kind: type, rows: int = ROWS, **parameters: Any) -> Race:
    model = kind(intercept_scaling=1.0, **parameters)
    entrants = {key: to_the_optimum(model, target, key) for key in linear_race.able(model, is_binary=target is TWO)}
    return Race(name, rows, entrants.pop("widemargin"), entrants)


def in_use(name: str, target: Target, kind: type) -> Race:
    theirs = getattr(sklearn.svm, kind.__name__)(tol=0.1)
    return Race(name, ROWS, using(kind(), target, ROWS), {"scikit-learn": using(theirs, target, ROWS)})


def least_c(library: Any) -> Entrant:
    return lambda data: iter([Step("call", partial(library.l1_min_c, data.train.X, data.train.two))])


RACES = [
    equal_accuracy("LinearSVC", TWO, LinearSVC),
    equal_accuracy("LinearSVC, hinge", TWO, LinearSVC, loss="hinge"),
    equal_accuracy("LinearSVC, L1", TWO, LinearSVC, penalty="l1"),
    equal_accuracy("LinearSVC, 8 classes", MANY, LinearSVC),
    equal_accuracy("LinearSVC, Crammer-Singer", MANY, LinearSVC, ROWS // 5, multi_class="crammer_singer"),
    equal_accuracy("LinearSVR", VALUE, LinearSVR, epsilon=0.1),
    in_use("LinearSVC", TWO, LinearSVC),
    in_use("LinearSVC, 8 classes", MANY, LinearSVC),
    in_use("LinearSVR", VALUE, LinearSVR),
    *estimator_races(
        "LinearSVC, probability",
        ROWS,
        TWO,
        LinearSVC(probability=True),
        {"scikit-learn": CalibratedClassifierCV(sklearn.svm.LinearSVC(), ensemble=False)},
    ),
    *estimator_races(
        "LinearSVC, out of core",
        ROWS,
        TWO,
        LinearSVC(solver="out_of_core"),
        baselines={"LinearSVC": LinearSVC()},
        is_used=False,
    ),
    Race(
        "LinearOneClassSVM",
        ROWS,
        one_class(our_half_space),
        installed("liblinear", {"LIBLINEAR -s 21": one_class(their_half_space)}),
    ),
    Race(
        "LinearOneClassSVM",
        ROWS,
        using(LinearOneClassSVM(), TWO, ROWS),
        {"scikit-learn": using(SGDOneClassSVM(), TWO, ROWS)},
    ),
    *estimator_races(
        "PegasosSVC", ROWS, TWO, PegasosSVC(), {"scikit-learn": SGDClassifier(max_iter=10, tol=None, average=True)}
    ),
    Race("l1_min_c", ROWS, least_c(widemargin), {"scikit-learn": least_c(sklearn.svm)}),
]
