"""The linear machines."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import sklearn.svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import SGDClassifier, SGDOneClassSVM

import linear_race
import widemargin
from races.data import Data
from races.estimators import MANY, TWO, VALUE, Target, estimator_races, using
from races.race import Entrant, Race, Step
from widemargin import LinearOneClassSVM, LinearSVC, LinearSVR, PegasosSVC

ROWS = 10_000


def to_the_optimum(model: Any, target: Target, library: str) -> Entrant:
    """Tighten the library's tolerance until it comes near the optimum, as in compare.py."""

    def steps(data: Data) -> Iterator[Step]:
        X, y = data.train.X, target(data.train)
        goal = linear_race.goal(clone(model), X, y, 1e-5)
        fit, weights = linear_race.LIBRARIES[library](clone(model), X, y), []
        for tol in linear_race.TOLERANCES:
            yield Step("fit", lambda tol=tol: weights.append(fit(tol)))
            if linear_race.objective(model, X, y, weights[-1]) <= goal:
                return

    return steps


def equal_accuracy(name: str, target: Target, kind: type, **parameters: Any) -> Race:
    model = kind(intercept_scaling=1.0, **parameters)
    entrants = {key: to_the_optimum(model, target, key) for key in linear_race.able(model, is_binary=target is TWO)}
    return Race(name, ROWS, entrants.pop("widemargin"), entrants)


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
    equal_accuracy("LinearSVR", VALUE, LinearSVR, epsilon=0.1),
    in_use("LinearSVC", TWO, LinearSVC),
    in_use("LinearSVC, 8 classes", MANY, LinearSVC),
    in_use("LinearSVR", VALUE, LinearSVR),
    *estimator_races(
        "LinearSVC, Crammer-Singer",
        ROWS // 2,
        MANY,
        LinearSVC(multi_class="crammer_singer"),
        {"scikit-learn": sklearn.svm.LinearSVC(multi_class="crammer_singer", tol=0.1)},
        is_used=False,
    ),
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
    *estimator_races(
        "LinearOneClassSVM", ROWS, TWO, LinearOneClassSVM(nu=0.1), {"scikit-learn": SGDOneClassSVM(nu=0.1)}
    ),
    *estimator_races(
        "PegasosSVC", ROWS, TWO, PegasosSVC(), {"scikit-learn": SGDClassifier(max_iter=10, tol=None, average=True)}
    ),
    Race("l1_min_c", ROWS, least_c(widemargin), {"scikit-learn": least_c(sklearn.svm)}),
]
