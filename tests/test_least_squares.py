"""The least-squares machines, against their linear system, ridge regression, cvxpy and refits."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.preprocessing import KernelCenterer

from oracles import kernel_matrix
from samples import noisy, problem_for
from widemargin import LSSVC, LSSVR


def regression(rows, features=3, outputs=2):
    X, random = noisy(rows, features)[0], np.random.RandomState(1)
    return (
        X,
        np.sin(X @ random.randn(features, outputs)) + 5 + 0.1 * random.randn(rows, outputs),
        random.rand(rows) + 0.5,
    )


@pytest.mark.parametrize(
    ("rows", "outputs", "options"),
    [
        (300, 2, {"solver": "cholesky"}),
        (300, 2, {"solver": "cg"}),
        (300, 6, {"solver": "cg", "kernel": "laplacian"}),
        (300, 9, {"cache_size": 0.1}),
        (300, 2, {"cache_size": 1e-9, "kernel": "poly"}),
        (1, 2, {}),
    ],
)
def test_the_coefficients_solve_the_bordered_system(rows, outputs, options):
    X, y, weights = regression(rows, outputs=outputs)
    model = LSSVR(C=7, tol=1e-11, **options).fit(X, y, weights)
    K = kernel_matrix(model, X, X)
    system = np.block([[K + np.diag(1 / (7 * weights)), np.ones((rows, 1))], [np.ones(rows), 0]])
    solution = np.linalg.solve(system, np.vstack([y, np.zeros(outputs)]))
    np.testing.assert_allclose(model.predict(X), K @ solution[:-1] + solution[-1], atol=1e-8)
    np.testing.assert_allclose(model.intercept_, solution[-1], atol=1e-7)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_objective_is_the_primal_optimum(kernel):
    X, y = noisy(30, 3)
    model = LSSVC(C=4, kernel=kernel).fit(X, y)
    features = X if kernel == "linear" else np.linalg.cholesky(kernel_matrix(model, X, X))
    w, b = cp.Variable(features.shape[1]), cp.Variable()
    problem = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + 2 * cp.sum_squares(2 * y - 1 - features @ w - b)))
    np.testing.assert_allclose(model.objective_, problem.solve(cp.CLARABEL), rtol=1e-7)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("features", "solver"), [(5, "auto"), (90, "auto"), (5, "cg"), (90, "cg")])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_linear_kernel_is_ridge_regression(intercept, features, solver, container):
    X, y, weights = regression(60, features)
    theirs = Ridge(1 / 3, fit_intercept=intercept).fit(X + 2, y, weights)
    ours = LSSVR(C=3, kernel="linear", fit_intercept=intercept, solver=solver, tol=1e-11).fit(
        container(X + 2), y, weights
    )
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-8)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-7)


def test_kernel_ridge_agrees_without_an_intercept_or_after_centring():
    X, y, _ = regression(80)
    model = LSSVR(C=5, gamma=0.5, fit_intercept=False).fit(X, y)
    np.testing.assert_allclose(model.dual_coef_.T, KernelRidge(0.2, kernel="rbf", gamma=0.5).fit(X, y).dual_coef_)
    centred = KernelCenterer().fit_transform(kernel_matrix(model, X, X))
    expected = KernelRidge(0.2, kernel="precomputed").fit(centred, y - y.mean(axis=0)).predict(centred) + y.mean(axis=0)
    np.testing.assert_allclose(LSSVR(C=5, gamma=0.5).fit(X, y).predict(X), expected)


def test_classes_are_signs():
    X, y = problem_for(LSSVC(), classes=4)
    theirs = RidgeClassifier(0.5, class_weight="balanced").fit(X[9:], y[9:])
    ours = LSSVC(C=2, kernel="linear", class_weight="balanced").fit(X[9:], y[9:])
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("kernel", "features"), [("rbf", 3), ("linear", 3), ("linear", 40)])
def test_left_out_values_are_those_of_refits(kernel, features, intercept):
    (X, y, weights), costs = regression(25, features), [0.01, 3.0, 1e4]
    model = LSSVR(C=costs, kernel=kernel, gamma=0.3, fit_intercept=intercept).fit(X, y, weights)
    values = np.array(
        [
            [clone(model).set_params(C=C).fit(X, y, weights * (1 - row)).predict(X)[row == 1][0] for row in np.eye(25)]
            for C in costs
        ]
    )
    errors = np.average(((values - y) ** 2).mean(axis=2), axis=1, weights=weights)
    np.testing.assert_allclose(model.loo_errors_, errors, rtol=1e-6)
    np.testing.assert_allclose(model.loo_values_, values[errors.argmin()], atol=1e-6)
    np.testing.assert_array_equal(
        model.predict(X), clone(model).set_params(C=costs[errors.argmin()]).fit(X, y, weights).predict(X)
    )


def test_a_slow_iteration_ends_in_the_factorisation():
    X, y, _ = regression(2900, features=6, outputs=1)
    easy, hard = (LSSVR(C=C, tol=1e-8).fit(X, y[:, 0]) for C in (1.0, 1e7))
    assert 3 < easy.n_iter_ < 60
    assert hard.n_iter_ < 80
    for model in (easy, hard):
        np.testing.assert_allclose(model.predict(X) + model.dual_coef_[0] / model.C, y[:, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"C": []}, "at least one value"),
        ({"C": [1, np.inf]}, r"\(0, inf\)"),
        ({"C": [1, 2], "solver": "cg"}, "needs the factorisation"),
        ({"C": 1e3, "kernel": "sigmoid", "gamma": 2}, "not positive semidefinite"),
        ({"C": 1e3, "kernel": "sigmoid", "gamma": 2, "solver": "cg"}, "not positive semidefinite"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        LSSVC(**options).fit(*noisy(50, 3))
