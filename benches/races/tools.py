"""Search, inspection, active learning, plots, scaling and clusters."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import sklearn.model_selection
import sklearn.svm
from scipy import sparse, stats
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import MaxAbsScaler

import widemargin.model_selection
from races.data import DENSE, SPARSE, Data
from races.kernel import ROWS, peers
from races.race import Entrant, Race, Step, installed
from widemargin import SVC, SVR, LinearSVC, active, inspection
from widemargin.preprocessing import DecimalScaler

GRID = {"C": [0.3, 1, 3, 10], "gamma": [0.03, 0.1, 0.3]}
GAMMA, PERMUTATIONS, POINTS = 0.1, 100, 20


def call(prepare: Callable[[Data], Callable[[], Any]]) -> Entrant:
    return lambda data: iter([Step("call", prepare(data))])


def searching(search: Any) -> Entrant:
    def steps(data: Data) -> Iterator[Step]:
        yield Step("fit", partial(search.fit, data.train.X, data.train.two), lambda: search.best_score_)

    return steps


def search_race(name: str, rows: int, ours: Any, theirs: Callable[[Any], Any], models: dict[str, Any]) -> Race:
    return Race(name, rows, searching(ours), {key: searching(theirs(model)) for key, model in models.items()})


def validation_race(name: str) -> Race:
    def validating(library: Any, model: Any) -> Entrant:
        return call(lambda data: partial(getattr(library, name), model, data.train.X, data.train.two))

    rivals = {key: validating(sklearn.model_selection, model) for key, model in peers("SVC").items()}
    return Race(name, ROWS, validating(widemargin.model_selection, SVC()), rivals)


def refit_shuffled(model: Any, data: Data) -> Callable[[], Any]:
    X, y, random = data.train.X, data.train.two, np.random.default_rng(0)
    return lambda: [model.fit(X, random.permutation(y)).coef_ for _ in range(PERMUTATIONS)]


def weights_by_labels(X: Any) -> Any:
    """The costly part of the analytic test, in NumPy."""
    return X.T @ np.linalg.inv((X @ X.T).toarray())


def gradient_in_numpy(data: Data) -> Callable[[], Any]:
    model, X = fitted(SVC(gamma=GAMMA), data), data.test.X
    vectors, coefficients = model.support_vectors_, sparse.csr_matrix(model.dual_coef_).toarray()

    def gradient() -> Any:
        terms = rbf_kernel(X, vectors, gamma=GAMMA) * coefficients
        return 2 * GAMMA * (terms @ vectors - sparse.diags(terms.sum(axis=1)) @ X)

    return gradient


def fitted(model: Any, data: Data) -> Any:
    return model.fit(data.train.X[:ROWS], data.train.two[:ROWS])


def nearest_the_boundary(model: Any, data: Data) -> Callable[[], Any]:
    fitted(model, data)
    return lambda: np.argsort(abs(model.decision_function(data.test.X)))[:10]


def session(data: Data) -> None:
    learner = active.ActiveLearner(data.train.X, diversity=0).teach(np.arange(20), data.train.two[:20])
    for _ in range(10):
        rows = learner.query(10)
        learner.teach(rows, data.train.two[rows])


def session_by_hand(model: Any, data: Data) -> None:
    rows = np.arange(20)
    for _ in range(10):
        margins = abs(model.fit(data.train.X[rows], data.train.two[rows]).decision_function(data.train.X))
        margins[rows] = np.inf
        rows = np.r_[rows, np.argsort(margins)[:10]]


def scaling(scaler: Any) -> Entrant:
    def steps(data: Data) -> Iterator[Step]:
        yield Step("fit", partial(scaler.fit, data.train.X))
        yield Step("transform", partial(scaler.transform, data.test.X))

    return steps


def our_plots(data: Data) -> Iterator[Step]:
    from widemargin.plots import MarginDisplay, SearchDisplay, TubeDisplay

    X, y, value = data.train.X[:, :2], data.train.two, data.train.value
    yield Step("MarginDisplay", partial(MarginDisplay.from_estimator, SVC().fit(X[:ROWS], y[:ROWS]), X, y))
    tube = SVR().fit(X[:ROWS, :1], value[:ROWS])
    yield Step("TubeDisplay", partial(TubeDisplay.from_estimator, tube, X[:, :1], value))
    search = widemargin.model_selection.GridSearchCV(SVC(), GRID).fit(X[:100], y[:100])
    yield Step("SearchDisplay", partial(SearchDisplay.from_search, search))


def their_plot(data: Data) -> Iterator[Step]:
    X, y = data.train.X[:, :2], data.train.two
    model = sklearn.svm.SVC().fit(X[:ROWS], y[:ROWS])
    yield Step("MarginDisplay", lambda: DecisionBoundaryDisplay.from_estimator(model, X).ax_.scatter(*X.T, c=y))


def on_two_workers(name: str, *parameters: Any) -> Entrant:
    def steps(data: Data) -> Iterator[Step]:
        import dask.array
        from distributed import Client

        from widemargin import distributed

        X, y, model = data.train.X, data.train.two, getattr(distributed, name)(*parameters)
        with Client(n_workers=2, threads_per_worker=1, processes=False, dashboard_address=None):
            blocks = dask.array.from_array(X, chunks=(len(y) // 2, -1), asarray=False).persist()
            yield Step("fit", partial(model.fit, X if parameters else blocks, y))
            yield Step("predict", distributed.predict(model, blocks).compute)

    return steps


def locally(model: Any) -> Entrant:
    def steps(data: Data) -> Iterator[Step]:
        yield Step("fit", partial(model.fit, data.train.X, data.train.two))
        yield Step("predict", partial(model.predict, data.train.X))

    return steps


def cluster_race(rows: int, local: Any, *parameters: Any) -> Race:
    name = type(local).__name__
    ours = on_two_workers(name, *parameters)
    return Race(f"distributed.{name}", rows, ours, baselines={name: locally(local)}, forms=("dense64", "sparse32"))


ours, theirs = widemargin.model_selection, sklearn.model_selection
SPACE = {"C": stats.loguniform(0.1, 30), "gamma": stats.loguniform(0.01, 1)}
COSTS = {"C": [0.01, 0.1, 1, 10]}
RACES = [
    search_race(
        "GridSearchCV",
        ROWS // 2,
        ours.GridSearchCV(SVC(), GRID),
        partial(theirs.GridSearchCV, param_grid=GRID),
        peers("SVC"),
    ),
    search_race(
        "GridSearchCV, linear",
        2 * ROWS,
        ours.GridSearchCV(LinearSVC(), COSTS),
        partial(theirs.GridSearchCV, param_grid=COSTS),
        {"scikit-learn": sklearn.svm.LinearSVC()},
    ),
    search_race(
        "BayesSearchCV",
        ROWS // 4,
        ours.BayesSearchCV(SVC(), {"C": (0.1, 30.0), "gamma": (0.01, 1.0)}, n_iter=POINTS, random_state=0),
        partial(theirs.RandomizedSearchCV, param_distributions=SPACE, n_iter=POINTS, random_state=0),
        peers("SVC"),
    ),
    validation_race("cross_val_score"),
    validation_race("cross_val_predict"),
    Race(
        "permutation_test",
        200,
        call(
            lambda data: partial(
                inspection.permutation_test,
                SVC(kernel="linear"),
                data.train.X,
                data.train.two,
                n_permutations=PERMUTATIONS,
            )
        ),
        {key: call(partial(refit_shuffled, model)) for key, model in peers("SVC", kernel="linear").items()},
    ),
    Race(
        "analytic_test",
        200,
        call(lambda data: partial(inspection.analytic_test, SVC(kernel="linear", C=100), data.train.X, data.train.two)),
        baselines={"NumPy": call(lambda data: partial(weights_by_labels, data.train.X))},
        forms=SPARSE,
    ),
    Race(
        "decision_gradient",
        ROWS // 4,
        call(lambda data: partial(inspection.decision_gradient, fitted(SVC(gamma=GAMMA), data), data.test.X)),
        baselines={"NumPy": call(gradient_in_numpy)},
    ),
    Race(
        "select_queries",
        ROWS,
        call(lambda data: partial(active.select_queries, fitted(SVC(), data), data.test.X, 10)),
        {key: call(partial(nearest_the_boundary, model)) for key, model in peers("SVC").items()},
    ),
    Race(
        "ActiveLearner",
        ROWS,
        call(lambda data: partial(session, data)),
        {
            key: call(lambda data, m=model: partial(session_by_hand, m, data))
            for key, model in peers("SVC", C=10).items()
        },
    ),
    Race("DecimalScaler", 5 * ROWS, scaling(DecimalScaler()), {"scikit-learn": scaling(MaxAbsScaler())}),
    Race("plots", ROWS, our_plots, installed("matplotlib", {"scikit-learn": their_plot}), forms=DENSE[:1]),
    cluster_race(ROWS, SVC()),
    cluster_race(5 * ROWS, LinearSVC()),
    cluster_race(ROWS // 2, ours.GridSearchCV(SVC(), GRID), SVC(), GRID),
]
