"""Tests of weights against enumeration and their promised error rates; gradients against differences."""

from itertools import combinations

import numpy as np
import pytest
import sklearn.svm
from scipy import sparse, stats
from sklearn.base import clone

from samples import output, problem_for
from widemargin import LSSVC, SVC, SVDD, SVR, GenSVM, LinearSVC, LinearSVR, OneClassSVM, PegasosSVC, StructuredSVM
from widemargin.inspection import analytic_test, decision_gradient, permutation_test

HARD = SVC(kernel="linear", C=1e3)


def wide(rows=40, features=1500, planted=0, seed=0):
    X, y = np.random.RandomState(seed).randn(rows, features), np.arange(rows) % 2
    X[:, :planted] += 4 * y[:, None]
    return X, y


@pytest.mark.parametrize("features", [3, 30])
def test_p_values_match_all_labellings_fitted_by_libsvm(features):
    X, y = wide(9, features)
    peer = sklearn.svm.SVC(kernel="linear", tol=1e-9)
    every = np.array([peer.fit(X, np.isin(range(9), ones)).coef_[0] for ones in combinations(range(9), 4)])
    true = abs(peer.fit(X, y).coef_[0]) * (1 - 1e-5)
    found = permutation_test(SVC(kernel="linear"), X, y, n_permutations=5000)
    np.testing.assert_allclose(found.p_values, (abs(every) >= true).mean(axis=0), atol=0.03)
    scale = np.sqrt((every**2).mean(axis=0))
    familywise = ((abs(every) / scale).max(axis=1)[:, None] >= true / scale).mean(axis=0)
    np.testing.assert_allclose(found.familywise_p_values, familywise, atol=0.07)


@pytest.mark.parametrize("test", [permutation_test, analytic_test])
def test_p_values_are_uniform_on_null_data_and_find_planted_features(test):
    null = test(HARD, *wide())
    assert stats.kstest(null.p_values, "uniform").pvalue > 0.01
    assert null.familywise_p_values.min() > 0.05
    np.testing.assert_allclose(null.fdr_p_values, stats.false_discovery_control(null.p_values))
    found = test(HARD, *wide(planted=5))
    assert list(np.flatnonzero(found.familywise_p_values < 0.05)) == list(range(5))


def test_the_familywise_error_rate_is_as_promised():
    tests = (permutation_test(HARD, *wide(16, 60, seed=seed), n_permutations=99) for seed in range(200))
    assert 0.12 < np.mean([test.familywise_p_values.min() <= 0.2 for test in tests]) < 0.28


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("features", [4, 200])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        SVC(kernel="linear", class_weight={1: 2}, tol=1e-8),
        SVR(kernel="linear", tol=1e-8),
        LinearSVC(C=0.1, class_weight={1: 2}, tol=1e-10),
        LinearSVC(penalty="l1", tol=1e-10),
        LinearSVR(C=0.1, tol=1e-9),
    ],
    ids=str,
)
def test_the_weights_are_the_estimators(model, classes, features, container):
    X, y = problem_for(model, 45, features, classes)
    X[:, -1] = 7
    found = permutation_test(model, container(X), y, n_permutations=5)
    np.testing.assert_allclose(found.weights, np.squeeze(clone(model).fit(X, y).coef_), atol=1e-3, strict=True)
    assert np.all(found.p_values[..., -1] == 1)


def test_the_analytic_test_is_the_pseudo_inverse_and_nears_the_permutations():
    X, y = wide(30, 2000)
    found, inverse, signs = analytic_test(HARD, X + 1e6, y), np.linalg.pinv(X - X.mean(axis=0), 1e-10), 2 * y - 1
    np.testing.assert_allclose(found.weights, inverse @ signs, atol=1e-8)
    z_scores = inverse @ signs / np.sqrt(30 / 29 * (inverse**2).sum(axis=1))
    np.testing.assert_allclose(found.p_values, 2 * stats.norm.sf(abs(z_scores)), atol=1e-6)
    assert abs(found.p_values - permutation_test(HARD, X, y, n_permutations=3000).p_values).mean() < 0.02
    with pytest.warns(UserWarning, match="lie on the margin"):
        analytic_test(SVC(kernel="linear", C=1e-6), X, y)


def test_shuffles_follow_the_seed_and_not_the_threads():
    runs = [
        permutation_test(clone(HARD).set_params(n_jobs=jobs), *wide(), n_permutations=300, random_state=seed).p_values
        for jobs, seed in [(1, 0), (3, 0), (1, 1)]
    ]
    assert np.array_equal(runs[0], runs[1])
    assert not np.array_equal(runs[0], runs[2])


def test_what_cannot_be_inspected_is_refused():
    X, y = wide(20, 5)
    with pytest.raises(TypeError, match="kernel='linear'"):
        permutation_test(SVC(), X, y)
    with pytest.raises(ValueError, match="n_permutations"):
        permutation_test(HARD, X, y, n_permutations=0)
    with pytest.raises(ValueError, match="as many features as rows"):
        analytic_test(HARD, X, y)
    with pytest.raises(TypeError, match="not a StructuredSVM"):
        decision_gradient(StructuredSVM().fit(X, y), X)
    with pytest.raises(ValueError, match="no gradient"):
        decision_gradient(SVC(kernel="precomputed").fit(X @ X.T, y), X @ X.T)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid", "laplacian"])
@pytest.mark.parametrize(
    ("model", "classes"),
    [(SVC(), 2), (SVC(decision_function_shape="ovo"), 3), (SVR(), 0), (OneClassSVM(), 0), (SVDD(), 0)],
)
def test_gradients_match_differences(model, classes, kernel, container):
    X, y = problem_for(model, 330, 3, classes)
    model = clone(model).set_params(kernel=kernel, gamma=0.05, coef0=0.5).fit(container(X[5:]), y[5:])
    differences = [(output(model, X[:5] + step) - output(model, X[:5] - step)) / 2e-6 for step in 1e-6 * np.eye(3)]
    found = decision_gradient(model, container(X[:5]))
    np.testing.assert_allclose(found, np.stack(differences, axis=-1), atol=1e-5, strict=True)


@pytest.mark.parametrize("model", [LinearSVC(), LSSVC(kernel="linear"), GenSVM(), PegasosSVC()], ids=str)
def test_a_linear_models_gradient_is_its_weights(model):
    X, y = problem_for(model, classes=3)
    np.testing.assert_array_equal(decision_gradient(model.fit(X, y), X[:2]), [model.coef_] * 2)
