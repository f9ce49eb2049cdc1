"""The searches give what scikit-learn's give around independent fits."""

import pickle
import tracemalloc
import warnings

import numpy as np
import optuna
import pandas as pd
import pytest
import sklearn
import sklearn.model_selection as theirs
from scipy import sparse
from sklearn.base import clone, is_outlier_detector
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, hinge_loss, make_scorer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from samples import noisy, problem_for
from widemargin import SVC, SVDD, SVR, LinearOneClassSVM, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM
from widemargin.model_selection import (
    BayesSearchCV,
    GridSearchCV,
    _engine,
    _scoring,
    cross_val_predict,
    cross_val_score,
)

GRID = {"C": [10, 0.1, 1], "gamma": [0.01, 0.3, "scale"]}
TIGHT = 1e-7


@pytest.fixture
def _all_shared(monkeypatch):
    """Fails a test in which a fit does not go through the shared engine."""
    monkeypatch.setattr(_scoring, "_fit_and_score", lambda *_: pytest.fail("a plain fit was used"))
    monkeypatch.setattr(theirs, "cross_val_predict", lambda *_, **__: pytest.fail("plain fits were used"))


plain_predict = theirs.cross_val_predict


def assert_same_search(estimator, grid, X, y, fit=None, atol=1e-5, **options):
    ours = GridSearchCV(estimator, grid, **options).fit(X, y, **(fit or {}))
    expected = theirs.GridSearchCV(estimator, grid, **options).fit(X, y, **(fit or {}))
    assert list(ours.cv_results_) == list(expected.cv_results_)
    for name, column in expected.cv_results_.items():
        if name.startswith("param"):
            assert list(ours.cv_results_[name]) == list(column)
        elif not name.endswith("_time") and not name.startswith("rank"):
            np.testing.assert_allclose(ours.cv_results_[name], column, atol=atol, err_msg=name, strict=True)
    public = {name for name in vars(expected) if not name.startswith("_")}
    assert public == set(vars(ours))
    return ours, expected


@pytest.mark.usefixtures("_all_shared")
@pytest.mark.parametrize("features", [5, 70], ids=["computed", "stored"])
@pytest.mark.parametrize(
    ("estimator", "grid", "classes"),
    [
        (SVC(), GRID, 2),
        (SVC(class_weight="balanced", break_ties=True), GRID, 4),
        (SVC(coef0=1.0), {"kernel": ["linear", "poly", "laplacian", "sigmoid"], "C": [0.1, 1], "degree": [2, 3]}, 3),
        (NuSVC(class_weight={0: 1.5}), {"nu": [0.3, 0.6], "gamma": ["scale", 0.2]}, 3),
        (SVR(), {**GRID, "epsilon": [0, 0.3]}, 0),
        (NuSVR(), {"C": [1, 5], "nu": [0.2, 0.7]}, 0),
        (LinearSVC(), {"C": [3, 1], "loss": ["hinge", "squared_hinge"]}, 3),
        (LinearSVC(multi_class="crammer_singer"), {"C": [0.1, 0.01]}, 2),
        (LinearSVR(loss="squared_epsilon_insensitive"), {"C": [0.1, 0.01], "epsilon": [0, 0.2]}, 0),
    ],
    ids=str,
)
def test_every_cell_is_that_of_an_independent_fit(estimator, grid, classes, features):
    X, y = problem_for(estimator, 150, features, classes)
    if "loss" in grid:
        # The hinge gives a class between two others the constant -1, which ties exactly with rows on their margins.
        y = (X[:, :classes] + 0.4 * np.random.RandomState(1).randn(len(X), classes)).argmax(axis=1)
    X *= np.sqrt(5 / features)
    estimator = clone(estimator).set_params(tol=1e-12 if "Linear" in str(estimator) else TIGHT)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        ours, expected = assert_same_search(estimator, grid, X, y, cv=4, return_train_score=True)
    assert ours.best_score_ == pytest.approx(expected.best_score_, abs=1e-5)
    assert ours.score(X, y) == clone(estimator).set_params(**ours.best_params_).fit(X, y).score(X, y)


@pytest.mark.usefixtures("_all_shared")
@pytest.mark.parametrize("cache_size", [None, 0.3], ids=["fits", "does-not-fit"])
@pytest.mark.parametrize(("model", "rows", "features"), [(SVC, 3500, 4), (SVR, 900, 3), (SVC, 700, 200)])
@pytest.mark.parametrize("C", [0.5, 200])
def test_held_out_values_are_within_the_default_tolerance(model, rows, features, C, cache_size):
    estimator = model(C=C, gamma=0.3 / features, cache_size=cache_size)
    X, y = problem_for(estimator, rows, features)
    method = "decision_function" if model is SVC else "predict"
    exact = plain_predict(clone(estimator).set_params(tol=1e-6, cache_size=None), X, y, cv=4, method=method)
    np.testing.assert_allclose(cross_val_predict(estimator, X, y, cv=4, method=method), exact, atol=0.02)


@pytest.mark.usefixtures("_all_shared")
@pytest.mark.parametrize(
    ("estimator", "method", "classes"),
    [
        (SVC(gamma=0.2, tol=TIGHT), "predict", 3),
        (SVC(gamma=0.2, tol=TIGHT), "decision_function", 3),
        (SVC(kernel="linear", tol=TIGHT), "decision_function", 2),
        (SVC(kernel=rbf_kernel, tol=TIGHT), "decision_function", 2),
        (OneClassSVM(gamma=0.2, tol=TIGHT), "decision_function", 0),
        (SVDD(kernel="poly", coef0=1, gamma=0.2, tol=TIGHT), "decision_function", 0),
        (SVDD(gamma=0.2, tol=TIGHT), "predict", 0),
        (LinearOneClassSVM(tol=1e-9), "predict", 0),
        (make_pipeline(StandardScaler(), SVR(tol=TIGHT)), "predict", 0),
    ],
    ids=lambda value: str(value)[:30],
)
@pytest.mark.parametrize("cv", [3, theirs.LeaveOneOut()], ids=["folds", "leave-one-out"])
def test_cross_val_predict_matches_independent_fits(estimator, method, classes, cv):
    X, y = problem_for(estimator, 45, 3, classes)
    y = np.array(list("abc"))[y] if classes else y
    if is_outlier_detector(estimator) and method != "predict":  # which scikit-learn's function cannot do
        splits = theirs.check_cv(cv).split(X)
        expected = np.concatenate([clone(estimator).fit(X[a]).decision_function(X[b]) for a, b in splits])
        np.testing.assert_allclose(cross_val_predict(estimator, X, cv=cv, method=method), expected, atol=1e-4)
        return
    ours, expected = (
        predict(estimator, X + 3, y, cv=cv, method=method) for predict in (cross_val_predict, plain_predict)
    )
    if method == "predict" and classes:
        np.testing.assert_array_equal(ours, expected, strict=True)
    else:
        np.testing.assert_allclose(ours, expected, atol=1e-4, strict=True)


@pytest.mark.usefixtures("_all_shared")
@pytest.mark.parametrize("classes", [2, 3])
def test_scorers_see_decisions_and_probabilities(classes):
    X, y = problem_for(SVC(), 200, 4, classes)
    scoring = {"f1": "f1_macro", "hinge": make_scorer(hinge_loss, response_method="decision_function")}
    ours, _ = assert_same_search(SVC(tol=TIGHT), GRID, X, y, scoring=scoring, refit="f1")
    assert ours.multimetric_
    assert ours.score(X, y) == get_scorer("f1_macro")(ours.best_estimator_, X, y)
    assert_same_search(SVC(probability=True), {"C": [1, 4]}, X, y, atol=5e-3, scoring="neg_log_loss")


@pytest.mark.usefixtures("_all_shared")
@pytest.mark.parametrize(
    "cv",
    [
        theirs.GroupKFold(3),
        theirs.TimeSeriesSplit(3),
        theirs.ShuffleSplit(9, test_size=0.1, random_state=0),
        [(np.r_[0:60, 0:30], np.arange(50, 120)), (np.arange(120) % 2 == 0, np.arange(120) % 2 == 1)],
    ],
    ids=["groups", "time", "shuffle", "repeats-and-masks"],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_any_splitter_with_weights(cv):
    X, y = problem_for(SVR(), 120)
    fit = {"groups": np.arange(120) % 7, "sample_weight": np.arange(120) % 3}
    assert_same_search(SVR(tol=TIGHT), GRID, sparse.csr_array(X), y, fit, cv=cv)


@pytest.mark.usefixtures("_all_shared")
def test_a_precomputed_kernel_is_cut_by_rows_and_columns():
    X, y = problem_for(SVC(), 100, classes=3)
    assert_same_search(SVC(kernel="precomputed", tol=TIGHT), {"C": [1, 9]}, rbf_kernel(X), y)


@pytest.mark.usefixtures("_all_shared")
def test_a_pipelines_steps_never_see_held_out_rows():
    random = np.random.RandomState(0)
    X, y = pd.DataFrame(random.randn(80, 1000)).add_prefix("x"), pd.Series(np.arange(80) % 2)
    pipeline = make_pipeline(StandardScaler(), SelectKBest(), SVC(tol=TIGHT))
    grid = {"standardscaler": [MinMaxScaler(), "passthrough"], "selectkbest__k": [5, 20], "svc__C": [1, 9]}
    ours, _ = assert_same_search(pipeline, grid, X, y, {"svc__sample_weight": 1 + y}, cv=3, return_train_score=True)
    assert ours.best_score_ < 0.7  # selecting features on all rows would give about 0.9
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(X), ours.predict(X))


def test_what_cannot_be_shared_is_fitted_plainly():
    X, y = problem_for(SVC(), 90, classes=3)
    y[0] = 7  # a class that one split lacks
    pipeline = make_pipeline(StandardScaler(), SVC(tol=TIGHT))
    grid = [{"svc": [LogisticRegression()], "svc__C": [1, 2]}, {"svc__gamma": [0.1, 1]}]
    assert_same_search(pipeline, grid, X, y, cv=theirs.KFold(3))
    size = {"scoring": lambda model, X, y: {"size": -len(model.support_)}, "refit": "size"}
    assert_same_search(SVC(), {"C": [1, 9]}, X, y, cv=theirs.KFold(3), **size)


def test_failed_fits_get_the_error_score():
    X, y = noisy(60, 2)[0], np.arange(60) % 3 == 0
    X[y] += 1
    for estimator, grid in [(NuSVC(), {"nu": [0.5, 0.999]}), (SVC(), {"C": [1, -1]}), (SVC(), {"C": [1, "one"]})]:
        with pytest.warns(FitFailedWarning, match="5 fits failed out of a total of 10"):
            search = GridSearchCV(estimator, grid, error_score=-3).fit(X, y)
        assert search.cv_results_["mean_test_score"][1] == -3
        assert list(search.cv_results_["rank_test_score"]) == [1, 2]
        with pytest.raises(ValueError, match=r"nu|C"):
            GridSearchCV(estimator, grid, error_score="raise").fit(X, y)
    with pytest.raises(ValueError, match=r"(?s)All the 5 fits failed.*NaN"):
        GridSearchCV(SVC(), {"C": [1]}).fit(X * np.nan, y)


def test_a_limit_on_steps_is_reported_and_lets_nothing_leak():
    X, y = noisy(400, 3)
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        scores = cross_val_score(SVC(max_iter=1, gamma=1.0), X, y)
    assert scores.mean() < cross_val_score(SVC(gamma=1.0), X, y).mean() - 0.05


def test_metadata_is_routed():
    X, y = problem_for(SVR(), 60)
    with sklearn.config_context(enable_metadata_routing=True):
        scorer = get_scorer("r2").set_score_request(sample_weight="for_score")
        estimator = SVR(tol=TIGHT).set_fit_request(sample_weight="for_fit")
        fit = {"for_fit": np.arange(60) % 3, "for_score": np.arange(60) % 4, "groups": np.arange(60) % 5}
        assert_same_search(estimator, {"C": [1, 3]}, X, y, fit, scoring=scorer, cv=theirs.GroupKFold(2))


def test_the_default_grid_is_the_customary_one(capsys):
    X, y = noisy(60, 2)
    results = GridSearchCV(make_pipeline(StandardScaler(), SVC()), cv=2, verbose=1).fit(X, y).cv_results_
    assert sorted(set(np.log2(results["param_svc__C"]))) == list(range(-5, 16, 2))
    assert sorted(set(np.log2(results["param_svc__gamma"]))) == list(range(-15, 4, 2))
    assert "100%" in capsys.readouterr().err
    assert list(GridSearchCV(LinearSVC(), cv=2).fit(X, y).best_params_) == ["C"]


@pytest.mark.parametrize("features", [4, 70])
def test_threads_do_not_change_the_scores(features):
    X, y = problem_for(SVR(), 600, features)
    first, second = (GridSearchCV(SVR(), GRID, n_jobs=jobs, refit=False).fit(X, y) for jobs in (1, 3))
    np.testing.assert_array_equal(first.cv_results_["mean_test_score"], second.cv_results_["mean_test_score"])


def test_bayesian_search_nears_the_grid_and_repeats(capfd):
    X = np.random.RandomState(0).randn(300, 2)
    y = np.sin(3 * X[:, 0]) > X[:, 1]
    search = BayesSearchCV(SVC(), n_iter=25, cv=3, random_state=0).fit(X, y)
    assert search.best_score_ > GridSearchCV(SVC(), cv=3).fit(X, y).best_score_ - 0.025
    assert search.best_score_ == pytest.approx(
        theirs.cross_val_score(search.best_estimator_, X, y, cv=3).mean(), abs=4e-3
    )
    assert clone(search).fit(X, y).cv_results_["params"] == search.cv_results_["params"]
    assert capfd.readouterr() == ("", "")


def test_bayesian_search_takes_every_kind_of_space():
    spaces = {
        "C": (0.1, 10.0, "log-uniform"),
        "degree": (1, 3),
        "class_weight": [None, {True: 2}],
        "kernel": optuna.distributions.CategoricalDistribution(["poly", "rbf"]),
    }
    tried = BayesSearchCV(SVC(), spaces, n_iter=13, n_points=2, cv=2).fit(*noisy(40, 2)).cv_results_["params"]
    assert len(tried) == 13
    assert {candidate["degree"] for candidate in tried} == {1, 2, 3}
    assert all(
        0.1 <= candidate["C"] <= 10 and candidate["class_weight"] in spaces["class_weight"] for candidate in tried
    )
    with pytest.raises(ValueError, match="The space of 'C' must be"):
        BayesSearchCV(SVC(), {"C": 3}).fit(*noisy(40, 2))


@pytest.mark.usefixtures("_all_shared")
@pytest.mark.parametrize("estimator", [SVR(tol=TIGHT), LinearSVR(loss="squared", tol=1e-12)], ids=str)
def test_splits_in_several_batches_give_the_same_scores(estimator, monkeypatch):
    monkeypatch.setattr(_engine, "_LISTED_ROWS", 1)
    monkeypatch.setattr(_engine, "_LEAST_SPLITS", 3)
    assert_same_search(estimator, {"C": [1, 3]}, *problem_for(estimator), cv=7, return_train_score=True)


@pytest.mark.usefixtures("_all_shared")
def test_leaving_one_out_does_not_hold_every_splits_rows(monkeypatch):
    monkeypatch.setattr(_engine, "_LISTED_ROWS", 1)
    X, _ = noisy(1500, 2)
    tracemalloc.start()
    try:
        found = cross_val_predict(SVC(gamma=0.5), X, X[:, 0] > 0, cv=theirs.LeaveOneOut())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert np.mean(found == (X[:, 0] > 0)) > 0.97
    assert peak < 2 * len(X) ** 2
