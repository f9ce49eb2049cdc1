"""SVM+, against its primal problem in cvxpy."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.model_selection import cross_val_score

from oracles import factor
from samples import noisy, problem_for
from widemargin import SVC, PrivilegedSVC


def features_of(X, kernel):
    return factor(pairwise_kernels(X, metric=kernel, filter_params=True, gamma=0.5))


def primal(model, X, y, Z, weights):
    """The optimum, and its decision values."""
    import cvxpy as cp

    F, G = features_of(X, model.kernel), features_of(Z, model.privileged_kernel)
    w, v = cp.Variable(F.shape[1]), cp.Variable(G.shape[1])
    f, slack = F @ w + cp.Variable(), G @ v + cp.Variable()
    objective = (cp.sum_squares(w) + model.privileged_penalty * cp.sum_squares(v)) / 2 + model.C * weights @ slack
    constraints = [cp.multiply(2 * y - 1, f) >= 1 - slack, slack >= 0]
    return cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL), f.value


@pytest.mark.parametrize(("C", "penalty"), [(1, 1), (0.02, 5), (30, 0.05), (1, 1e3)])
@pytest.mark.parametrize("kernels", [("rbf", "rbf"), ("linear", "linear"), ("rbf", "linear"), ("linear", "rbf")])
def test_the_primal_optimum(kernels, C, penalty):
    (X, y), random = noisy(30, 3), np.random.RandomState(1)
    Z, weights = np.c_[np.abs(X[:, 0]), random.randn(30)], random.uniform(0.5, 2, 30)
    model = PrivilegedSVC(C=C, privileged_penalty=penalty, gamma=0.5, privileged_gamma=0.5, tol=1e-8)
    model.set_params(kernel=kernels[0], privileged_kernel=kernels[1]).fit(X, y, Z, weights)
    optimum, values = primal(model, X, y, Z, weights)
    assert model.objective_[0] == pytest.approx(optimum, rel=1e-6)
    # The intercept need not be unique.
    assert np.ptp(model.decision_function(X) - values) < 2e-3
    if C >= 1:
        np.testing.assert_allclose(model.decision_function(X), values, atol=2e-3)


def test_a_larger_problem_is_near_the_optimum_on_any_number_of_threads():
    X, y = noisy(900, 4)
    Z = np.abs(X[:, :1])
    one, three = (PrivilegedSVC(n_jobs=threads).fit(X, y, Z) for threads in (1, 3))
    np.testing.assert_array_equal(one.decision_function(X), three.decision_function(X))
    exact = PrivilegedSVC(kernel="precomputed", tol=1e-5).fit(K := rbf_kernel(X, gamma=one._gamma), y, Z)
    np.testing.assert_allclose(one.decision_function(X), exact.decision_function(K), atol=0.02)


def test_free_slacks_give_the_ordinary_machine():
    X, y = noisy(40, 3)
    expected = SVC(tol=1e-8).fit(X, y).decision_function(X)
    free = PrivilegedSVC(privileged_kernel="precomputed", privileged_penalty=1e-6, tol=1e-6).fit(X, y, np.eye(40))
    np.testing.assert_allclose(free.decision_function(X), expected, atol=1e-3)
    np.testing.assert_array_equal(PrivilegedSVC(tol=1e-8).fit(X, y).decision_function(X), expected)


def test_each_pair_of_classes_is_its_own_problem():
    X, y = problem_for(SVC(), rows=60, classes=3)
    Z, options = X[:, :2] ** 2, {"gamma": 0.3, "privileged_gamma": 0.3, "tol": 1e-8}
    values = PrivilegedSVC(decision_function_shape="ovo", **options).fit(X, y, Z).decision_function(X)
    for column, pair in zip(values.T, combinations(range(3), 2), strict=True):
        rows = np.isin(y, pair)
        alone = PrivilegedSVC(**options).fit(X[rows], y[rows], Z[rows])
        np.testing.assert_allclose(column, -alone.decision_function(X), atol=1e-5)


def test_every_form_of_the_privileged_features_agrees():
    (X, y), counts = noisy(40, 3), np.resize([1, 0, 3, 2], 40)
    Z, model = np.abs(X[:, :1]), PrivilegedSVC(privileged_kernel="linear", tol=1e-8)
    expected = model.fit(*(part.repeat(counts, axis=0) for part in (X, y, Z))).decision_function(X)
    forms = [("linear", Z[:, 0].tolist()), ("linear", sparse.csr_array(Z)), ("linear", Z + 1e6)]
    for kernel, form in [*forms, ("precomputed", Z @ Z.T), (lambda A, B: A @ B.T, Z)]:
        model.set_params(privileged_kernel=kernel).fit(X, y, X_privileged=form, sample_weight=counts)
        np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-5)


def test_knowing_the_true_margin_helps():
    errors = []
    for seed in range(20):
        random = np.random.RandomState(seed)
        X = random.randn(1040, 10)
        y, Z = X[:, 0] > 0, np.abs(X[:40, 0])
        taught = PrivilegedSVC(kernel="linear", C=0.1, privileged_penalty=0.1)
        machines = taught.fit(X[:40], y[:40], Z), *(SVC(kernel="linear", C=C).fit(X[:40], y[:40]) for C in (0.1, 1, 10))
        errors.append([1 - machine.score(X[40:], y[40:]) for machine in machines])
    taught, *plain = np.mean(errors, axis=0)
    assert taught < 0.5 * min(plain)


def test_cross_validation_splits_the_privileged_features():
    X, y = noisy(90, 3)
    assert cross_val_score(PrivilegedSVC(), X, y, params={"X_privileged": np.abs(X)}).mean() > 0.7


@pytest.mark.parametrize(
    ("options", "Z", "message"),
    [
        ({}, np.ones((9, 1)), "X_privileged has 9"),
        ({}, np.full((10, 1), np.nan), "X_privileged.*NaN"),
        ({}, [["a"]] * 10, "X_privileged"),
        ({"privileged_penalty": 0}, np.ones(10), "privileged_penalty"),
        ({"C": np.inf}, np.ones(10), "'C' parameter"),
    ],
)
def test_bad_input_is_explained(options, Z, message):
    with pytest.raises(ValueError, match=message):
        PrivilegedSVC(**options).fit(*noisy(10, 2), Z)
