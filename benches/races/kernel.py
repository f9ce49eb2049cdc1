"""The kernel machines that scikit-learn also has, or can put together."""

import importlib
import importlib.util
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OneVsRestClassifier, OutputCodeClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import widemargin
from races.data import CLASSES, DENSE, Data, Rows
from races.estimators import MANY, TWO, VALUE, Target, estimator_races
from races.race import Entrant, Race, Step
from widemargin import SVC, SVDD, SVR

ROWS = 1000
LIBRARIES = {
    name: importlib.import_module(f"{package}.svm")
    for name, package in [("scikit-learn", "sklearn"), ("scikit-learn-intelex", "sklearnex")]
    if importlib.util.find_spec(package)
}


def peers(estimator: str, wrap: Callable[[Any], Any] = lambda model: model, **parameters: Any) -> dict[str, Any]:
    found = {name: getattr(module, estimator, None) for name, module in LIBRARIES.items()}
    return {name: wrap(kind(cache_size=2000, **parameters)) for name, kind in found.items() if kind}


def alike(name: str, target: Target, is_used: bool = True, **parameters: Any) -> list[Race]:
    """Races between classes of one name, which is the first word of the race's."""
    estimator = name.split(",")[0]
    ours = getattr(widemargin, estimator)(**parameters)
    return estimator_races(name, ROWS, target, ours, peers(estimator, **parameters), is_used=is_used)


def on_gram(model: Any) -> Entrant:
    def steps(data: Data) -> Iterator[Step]:
        gram = rbf_kernel(data.train.X, gamma=0.1)
        yield Step("fit", partial(model.fit, gram, data.train.two))
        yield Step("predict", partial(model.predict, gram))

    return steps


def three_labels(rows: Rows) -> Any:
    return np.column_stack([rows.two, rows.many < 3, rows.many % 2])


def three_values(rows: Rows) -> Any:
    return np.column_stack([rows.value, abs(rows.value), np.sin(rows.value)])


calibrated = partial(CalibratedClassifierCV, ensemble=False)
by_code = partial(OutputCodeClassifier, code_size=(np.ceil(10 * np.log2(CLASSES)) + 0.5) / CLASSES, random_state=0)
nystroem = make_pipeline(Nystroem(gamma=0.1, n_components=100, random_state=0), LinearSVC(loss="hinge"))

RACES = [
    *alike("SVC", TWO),
    *alike("SVC, 8 classes", MANY),
    *alike("SVC, C=100", TWO, False, C=100),
    *alike("SVC, poly", TWO, kernel="poly", coef0=1),
    *alike("SVC, sigmoid", TWO, False, kernel="sigmoid", gamma=0.02),
    *alike("SVC, linear", TWO, kernel="linear"),
    *alike("NuSVC", TWO),
    *alike("SVR", VALUE),
    *alike("NuSVR", VALUE),
    *alike("OneClassSVM", TWO, nu=0.1),
    Race(
        "SVC, precomputed",
        ROWS // 2,
        on_gram(SVC(kernel="precomputed")),
        {"scikit-learn": on_gram(LIBRARIES["scikit-learn"].SVC(kernel="precomputed"))},
        forms=DENSE,
    ),
    *estimator_races("SVDD", ROWS, TWO, SVDD(nu=0.1), peers("OneClassSVM", nu=0.1)),
    *estimator_races("SVC, probability", ROWS, TWO, SVC(probability=True), peers("SVC", calibrated)),
    *estimator_races("SVC, 8 classes, probability", ROWS, MANY, SVC(probability=True), peers("SVC", calibrated)),
    *estimator_races("SVR, probability", ROWS, VALUE, SVR(probability=True), baselines={"SVR": SVR()}),
    *estimator_races("SVC, one-vs-rest", ROWS, MANY, SVC(multi_class="ovr"), peers("SVC", OneVsRestClassifier)),
    *estimator_races("SVC, DAG", ROWS, MANY, SVC(multi_class="dag"), peers("SVC")),
    *estimator_races("SVC, output codes", ROWS // 2, MANY, SVC(multi_class="ecoc"), peers("SVC", by_code)),
    *estimator_races("SVC, 3 labels", ROWS, three_labels, SVC(), peers("SVC", OneVsRestClassifier)),
    *estimator_races("SVR, 3 targets", ROWS, three_values, SVR(), peers("SVR", MultiOutputRegressor)),
    *estimator_races("SVC, rank=100", 5 * ROWS, TWO, SVC(rank=100, gamma=0.1), {"scikit-learn": nystroem}),
]
