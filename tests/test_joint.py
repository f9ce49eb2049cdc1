"""The joint machines, against their primal problems in cvxpy and the machines that they reduce to."""

import cvxpy as cp
import numpy as np
import pytest
import sklearn.svm
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits

from oracles import factor, kernel_matrix
from samples import noisy, problem_for
from widemargin import SVC, CrammerSingerSVC, GenSVM, LeeLinWahbaSVC, LinearSVC

MACHINES = [
    CrammerSingerSVC(C=3),
    LeeLinWahbaSVC(C=3),
    GenSVM(alpha=1e-2, kappa=-0.9),
    GenSVM(alpha=1e-3, p=1.5, kappa=2),
]


def features_of(model, X):
    return X if model.kernel == "linear" else factor(kernel_matrix(model, X, X))


def optimum(model, X, y, weights):
    """The objective and the scores at the optimum of the machine as its paper states it."""
    features, own, classes = features_of(model, X), np.eye(y.max() + 1)[y], y.max() + 1
    W, b = cp.Variable((features.shape[1], classes)), cp.Variable((1, classes))
    scores = features @ W + model.fit_intercept * np.ones((len(y), 1)) @ b
    margins, constraints = cp.sum(cp.multiply(own, scores), axis=1, keepdims=True) - scores, []
    if isinstance(model, GenSVM):
        # The vertices of a simplex with unit edges are the unit vectors over the root of 2.
        width, hinges = model.kappa + 1, cp.Variable(own.shape)
        constraints = [hinges >= cp.huber(cp.pos(1 - own - margins / np.sqrt(2)), width) / (2 * width)]
        losses = cp.hstack([cp.pnorm(row, model.p) for row in hinges])
        objective = weights @ losses / weights.sum() + model.alpha * cp.sum_squares(W)
    elif isinstance(model, LeeLinWahbaSVC):
        constraints = [cp.sum(W, axis=1) == 0, cp.sum(b) == 0]
        losses = cp.sum(cp.multiply(1 - own, cp.pos(scores + 1 / (classes - 1))), axis=1)
        objective = cp.sum_squares(W) / 2 + model.C * weights @ losses
    else:
        objective = cp.sum_squares(W) / 2 + model.C * weights @ cp.max(1 - own - margins, axis=1)
    return cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)


def objective_of(model, X, y, weights=1):
    """The objective, from the model's public attributes."""
    scores, own = model.decision_function(X), np.eye(y.max() + 1)[y]
    if model.kernel == "linear":
        norm = (model.coef_**2).sum()
    else:
        coefficients = sparse.csr_array(model.dual_coef_).toarray()
        norm = (
            coefficients @ kernel_matrix(model, model.support_vectors_, model.support_vectors_) * coefficients
        ).sum()
    shortfalls = (1 - own) * (1 + scores - scores[own == 1][:, None])
    if isinstance(model, GenSVM):
        width, u = model.kappa + 1, shortfalls.clip(0)
        losses = np.linalg.norm(np.where(u < width, u**2 / (2 * width), u - width / 2), model.p, axis=1)
        return np.average(losses, weights=weights * np.ones(len(y))) + 2 * model.alpha * norm
    if isinstance(model, LeeLinWahbaSVC):
        return norm / 2 + model.C * (weights * ((1 - own) * (scores + 1 / y.max()).clip(0)).sum(axis=1)).sum()
    return norm / 2 + model.C * (weights * shortfalls.max(axis=1)).sum()


@pytest.mark.parametrize(("kernel", "intercept"), [("linear", True), ("linear", False), ("rbf", True), ("poly", False)])
@pytest.mark.parametrize("model", MACHINES, ids=str)
def test_the_objective_is_the_primal_optimum(model, kernel, intercept):
    (X, y), weights = problem_for(model, rows=36, features=3, classes=4), np.arange(36) % 3 + 0.5
    model = clone(model).set_params(kernel=kernel, fit_intercept=intercept, tol=1e-8).fit(X, y, weights)
    np.testing.assert_allclose(
        [model.objective_, objective_of(model, X, y, weights)], optimum(model, X, y, weights), 1e-6
    )
    np.testing.assert_allclose(model.decision_function(X + 1).sum(axis=1), 0, atol=1e-8)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(("machine", "factor", "scale"), [(CrammerSingerSVC, 2, 1), (LeeLinWahbaSVC, 0.5, 2)])
def test_two_classes_give_the_binary_machine(machine, factor, scale, kernel):
    X, y = noisy(120, 3)
    expected = SVC(C=factor, kernel=kernel, tol=1e-10).fit(X, y).decision_function(X)
    np.testing.assert_allclose(
        machine(kernel=kernel, tol=1e-11).fit(X, y).decision_function(X), scale * expected, atol=1e-5
    )


def test_liblinear_on_a_factor_of_the_kernel_agrees():
    X, y = problem_for(SVC(), rows=100, classes=3)
    model = CrammerSingerSVC(fit_intercept=False, tol=1e-10).fit(X, y)
    features = features_of(model, X)
    theirs = sklearn.svm.LinearSVC(
        multi_class="crammer_singer", fit_intercept=False, tol=1e-9, max_iter=10**6, random_state=0
    )
    np.testing.assert_allclose(
        model.decision_function(X), theirs.fit(features, y).decision_function(features), atol=1e-4
    )
    linear = CrammerSingerSVC(kernel="linear").fit(X, y)
    np.testing.assert_array_equal(linear.coef_, LinearSVC(multi_class="crammer_singer").fit(X, y).coef_)


def test_a_sharp_hinge_makes_gensvm_weston_and_watkins():
    X, y = problem_for(SVC(), rows=40, classes=3)
    model, own, W, b = (
        GenSVM(alpha=0.01, kappa=-1 + 1e-7).fit(X, y),
        np.eye(3)[y],
        cp.Variable((4, 3)),
        cp.Variable((1, 3)),
    )
    scores = X @ W + np.ones((40, 1)) @ b
    losses = cp.pos(1 - own + scores - cp.sum(cp.multiply(own, scores), axis=1, keepdims=True))
    cp.Problem(cp.Minimize(cp.sum_squares(W) / 2 + cp.sum(losses) / (4 * 40 * 0.01))).solve(cp.CLARABEL)
    np.testing.assert_allclose(model.coef_, W.value.T, atol=1e-4)


@pytest.mark.parametrize("model", MACHINES[:3], ids=str)
def test_every_route_ends_at_the_tolerance(model):
    images, digits = (part[:500] for part in load_digits(return_X_y=True))
    model = clone(model).set_params(kernel="rbf", gamma=1e-3)
    best = clone(model).set_params(tol=1e-7).fit(images, digits).objective_
    # Single precision, and then blocks that take turns.
    for cache_size in (None, 0.3):
        model.set_params(cache_size=cache_size, tol=1e-3).fit(images, digits)
        assert model.objective_ == pytest.approx(objective_of(model, images, digits), rel=1e-9)
        assert best * (1 - 1e-7) <= model.objective_ <= best * (1 + 1.01e-3)


@pytest.mark.parametrize("model", MACHINES[:3], ids=str)
def test_wide_sparse_rows_by_features_and_by_kernel(model):
    X = sparse.random_array((150, 900), density=0.02, format="csr", rng=0)
    y, model = np.arange(150) % 3, clone(model).set_params(kernel="linear", tol=1e-6)
    by_kernel = clone(model).set_params(kernel="precomputed").fit((X @ X.T).toarray(), y)
    assert objective_of(model.fit(X, y), X, y) == pytest.approx(by_kernel.objective_, rel=3e-6)


@pytest.mark.parametrize("model", MACHINES[:3], ids=str)
def test_ill_conditioned_kernels_end_at_the_optimum(model):
    X, y = np.random.RandomState(0).uniform(0, 100, (40, 2)), np.arange(40) % 3
    cubes = np.column_stack([X[:, 0] ** p * X[:, 1] ** (3 - p) * np.sqrt([1, 3, 3, 1][p]) for p in range(4)])
    by_features = clone(model).set_params(kernel="linear").fit(cubes, y)
    model = clone(model).set_params(kernel="poly", gamma=1).fit(X, y)
    assert model.objective_ == pytest.approx(by_features.objective_, rel=2e-4)


def test_the_sigmoid_kernel_is_refused():
    with pytest.raises(ValueError, match="not positive semidefinite"):
        LeeLinWahbaSVC(kernel="sigmoid").fit(np.eye(3), [0, 1, 2])
