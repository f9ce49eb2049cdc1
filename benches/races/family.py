"""The rest of the family. Most have no peer, and run beside the plain machine that they extend."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.kernel_ridge import KernelRidge

from races.data import DENSE, FEATURES, Data, Rows
from races.estimators import MANY, TWO, VALUE, estimator_races, fitting, score, using
from races.kernel import ROWS, peers
from races.race import Entrant, Race, Step
from widemargin import (
    LSSVC,
    LSSVR,
    SVC,
    SVDD,
    BayesianSVC,
    CrammerSingerSVC,
    GenSVM,
    LeeLinWahbaSVC,
    LinearSVC,
    PegasosSVC,
    PrivilegedSVC,
    SupportVectorClustering,
    TransductiveSVC,
    VirtualSVC,
)

SIDE = int(FEATURES**0.5)
PLAIN, ONE_VS_REST = {"SVC": SVC()}, {"SVC, one-vs-rest": SVC(multi_class="ovr")}
RIDGE = {"scikit-learn": KernelRidge(kernel="rbf", gamma=0.1)}


def mostly_unlabelled(rows: Rows) -> Any:
    return np.where(np.arange(len(rows.two)) % 10 == 0, rows.two, -1)


def transductive(name: str, rows: int, ours: Any, baseline: Any) -> list[Race]:
    """A tenth of the rows have labels. The baseline has them all."""

    def steps(data: Data) -> Iterator[Step]:
        fit = partial(ours.fit, data.train.X, mostly_unlabelled(data.train))
        yield Step("fit", fit, partial(score, ours, data.test, TWO))

    kind = type(baseline).__name__
    return [
        Race(name, rows, steps, baselines={kind: fitting(baseline, TWO)}),
        Race(name, rows, using(ours, mostly_unlabelled, rows), baselines={kind: using(baseline, TWO, rows)}),
    ]


def with_shifted_support(model: Any) -> Entrant:
    """What VirtualSVC does, by hand."""

    def fit(X: Any, y: Any) -> None:
        support = model.set_params(gamma=1 / (X.shape[1] * X.var())).fit(X, y).support_
        padded = np.pad(X[support].reshape(-1, SIDE, SIDE), [(0, 0), (1, 1), (1, 1)], mode="edge")
        shifts = [padded[:, i : i + SIDE, j : j + SIDE] for i, j in [(1, 1), (0, 1), (2, 1), (1, 0), (1, 2)]]
        model.fit(np.vstack(shifts).reshape(-1, SIDE * SIDE), np.tile(y[support], len(shifts)))

    def steps(data: Data) -> Iterator[Step]:
        yield Step("fit", partial(fit, data.train.X, data.train.two), partial(score, model, data.test, TWO))

    return steps


RACES = [
    *estimator_races("LSSVR", ROWS // 2, VALUE, LSSVR(gamma=0.1), RIDGE),
    *estimator_races("LSSVC", ROWS // 2, TWO, LSSVC(gamma=0.1), RIDGE),
    *estimator_races("CrammerSingerSVC", ROWS // 2, MANY, CrammerSingerSVC(), baselines=ONE_VS_REST),
    *estimator_races("LeeLinWahbaSVC", ROWS // 2, MANY, LeeLinWahbaSVC(), baselines=ONE_VS_REST),
    *estimator_races("GenSVM", ROWS, MANY, GenSVM(), baselines={"LinearSVC": LinearSVC()}),
    *estimator_races("BayesianSVC", ROWS, TWO, BayesianSVC(), baselines={"SVC, probability": SVC(probability=True)}),
    *estimator_races("PegasosSVC, RBF", ROWS, TWO, PegasosSVC(kernel="rbf"), baselines=PLAIN, is_used=False),
    *transductive("TransductiveSVC", ROWS // 2, TransductiveSVC(), SVC()),
    *transductive("TransductiveSVC, linear", ROWS, TransductiveSVC(kernel="linear"), LinearSVC()),
    *estimator_races(
        "PrivilegedSVC", ROWS // 4, TWO, PrivilegedSVC(), baselines=PLAIN, X_privileged=lambda rows: abs(rows.value)
    ),
    *estimator_races(
        "SupportVectorClustering", ROWS // 2, TWO, SupportVectorClustering(), baselines={"SVDD": SVDD(nu=0.1)}
    ),
    Race(
        "VirtualSVC",
        ROWS // 2,
        fitting(VirtualSVC(image_shape=(SIDE, SIDE)), TWO),
        {name: with_shifted_support(model) for name, model in peers("SVC").items()},
        forms=DENSE,
    ),
]
