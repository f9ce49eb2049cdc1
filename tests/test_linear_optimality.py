"""Every linear loss, penalty and solver against a convex solver, and on problems that defeat first-order methods."""

import functools

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine

from oracles import kkt_gap
from samples import KERNEL_MACHINES, noisy, output, problem_for, targets_for
from widemargin import SVC, SVR, LinearOneClassSVM, LinearSVC, LinearSVR, OneClassSVM

LOSSES = {
    "hinge": lambda y, f: cp.pos(1 - cp.multiply(y, f)),
    "squared_hinge": lambda y, f: cp.square(cp.pos(1 - cp.multiply(y, f))),
    "logistic": lambda y, f: cp.logistic(-cp.multiply(y, f)),
    "squared": lambda y, f: cp.square(y - f),
    "epsilon_insensitive": lambda y, f: cp.pos(cp.abs(y - f) - 0.2),
    "squared_epsilon_insensitive": lambda y, f: cp.square(cp.pos(cp.abs(y - f) - 0.2)),
}
INTERCEPTS = {"free": {}, "penalised": {"intercept_scaling": 2.0}, "none": {"fit_intercept": False}}


def estimator(loss, **parameters):
    return LinearSVR(loss=loss, epsilon=0.2, **parameters) if "epsilon" in loss else LinearSVC(loss=loss, **parameters)


def objective(model, X, y, weights, w, b):
    """The stated objective, as an expression in w and b. They may be variables or numbers."""
    scale = model.intercept_scaling
    penalised = cp.hstack([w, cp.reshape(b / scale, 1, order="C")]) if scale else w
    penalty = cp.norm1(penalised) if model.penalty == "l1" else cp.sum_squares(penalised) / 2
    targets = np.where(y == y.max(), 1.0, -1.0) if isinstance(model, LinearSVC) else y
    return penalty + model.C * weights @ LOSSES[model.loss](targets, X @ w + (b if model.fit_intercept else 0))


def achieved(model, X, y, weights):
    w, b = cp.Constant(np.ravel(model.coef_)), cp.Constant(np.ravel(model.intercept_)[0])
    return objective(model, X, y, weights, w, b).value


def optimum(model, X, y, weights):
    problem = cp.Problem(cp.Minimize(objective(model, X, y, weights, cp.Variable(X.shape[1]), cp.Variable())))
    return problem.solve(solver=cp.CLARABEL)


@functools.cache
def small_case(loss, penalty, intercept):
    model = estimator(loss, C=0.7, penalty=penalty, **INTERCEPTS[intercept])
    random = np.random.RandomState(0)
    X = random.randn(120, 24) * (random.rand(120, 24) < 0.2)
    data = X, targets_for(model, X), random.uniform(0.5, 2, 120)
    return model.get_params(), data, optimum(model, *data)


METHODS = [("l2", "newton"), ("l2", "dual_cd"), ("l2", "interior_point"), ("l1", "primal_cd")]


@pytest.mark.parametrize("intercept", INTERCEPTS)
@pytest.mark.parametrize(("penalty", "solver"), METHODS)
@pytest.mark.parametrize("loss", LOSSES)
def test_every_combination_reaches_the_optimum(loss, penalty, solver, intercept):
    parameters, (X, y, weights), best = small_case(loss, penalty, intercept)
    model = estimator(loss).set_params(**parameters).set_params(solver=solver, tol=1e-7, max_iter=20_000)
    if (loss, solver) == ("logistic", "interior_point"):
        with pytest.raises(ValueError, match="logistic"):
            model.fit(X, y)
        return
    for data in (X + 0.0, sparse.csr_array(X)):
        model.fit(data, y, sample_weight=weights)
        assert achieved(model, X, y, weights) == pytest.approx(best, rel=3e-7)
        assert np.ravel(model.objective_)[0] == pytest.approx(best, rel=3e-7)
        if penalty == "l2":
            np.testing.assert_allclose(model.dual_coef_[0] @ X[model.support_], np.ravel(model.coef_), atol=1e-2)


@functools.cache
def larger_case(loss):
    model = estimator(loss, C=0.1)
    data = *problem_for(model, rows=600, features=80), np.ones(600)
    return data, optimum(model, *data)


@pytest.mark.parametrize("solver", ["newton", "dual_cd", "interior_point"])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "epsilon_insensitive"])
@pytest.mark.parametrize("tol", [0.3, 1e-2])
def test_the_reported_gap_bounds_the_true_excess(loss, solver, tol):
    model, ((X, y, weights), best) = estimator(loss, solver=solver, tol=tol, C=0.1), larger_case(loss)
    value = achieved(model.fit(X, y), X, y, weights)
    assert (value - best) / value - 1e-8 <= np.ravel(model.optimality_gap_)[0] <= tol


@pytest.mark.parametrize("penalty", ["l2", "l1"])
@pytest.mark.parametrize("loss", LOSSES)
def test_unscaled_features_converge_by_default(loss, penalty):
    X, y = load_diabetes(return_X_y=True, scaled=False) if "epsilon" in loss else load_breast_cancer(return_X_y=True)
    model, weights = estimator(loss, penalty=penalty).fit(X, y), np.ones(len(y))
    assert achieved(model, X, y, weights) <= optimum(model, X, y, weights) * (1 + 1.01e-4)


@pytest.mark.parametrize("C", [0.1, 100])
@pytest.mark.parametrize("penalty", ["l2", "l1"])
@pytest.mark.parametrize("loss", LOSSES)
def test_wide_sparse_rows_converge_by_default(loss, penalty, C):
    random = np.random.RandomState(1)
    columns = (3000 ** random.rand(300 * 20)).astype(int) - 1
    X = sparse.csr_array((random.rand(len(columns)), columns, np.arange(301) * 20), shape=(300, 3000))
    model, weights = estimator(loss, penalty=penalty, C=C), np.ones(300)
    y = targets_for(model, X)
    used = X[:, np.unique(columns)]  # the other columns' best weights are zero
    assert achieved(model.fit(X, y), X, y, weights) <= optimum(model, used, y, weights) * (1 + 1.01e-4)


def test_the_l1_penalty_takes_few_steps_on_documents_of_one_length():
    """Their features sum to a constant, and so nearly repeat the intercept, on which coordinate descent crawls."""
    random, (rows, words, length) = np.random.RandomState(0), (12_000, 4000, 30)
    drawn = (words ** random.rand(rows * length)).astype(int) - 1
    X = sparse.csr_matrix((np.full(drawn.size, 0.2), (np.arange(drawn.size) // length, drawn)), (rows, words))
    y = np.sign((scores := X @ random.randn(words) + random.randn(rows)) - np.median(scores))
    model = LinearSVC(penalty="l1", tol=1e-6).fit(X, y)
    w, pulls = model.coef_[0], 2 * y * np.maximum(1 - y * model.decision_function(X), 0)
    assert model.n_iter_ < 20
    assert abs(X.T @ pulls).max() < 1 + 1e-4
    np.testing.assert_allclose((X.T @ pulls)[w != 0], np.sign(w[w != 0]), atol=1e-4)


def crammer_singer(model, X, y, W, b):
    scores = X @ W.T + (np.ones((len(y), 1)) @ cp.reshape(b, (1, -1), order="C") if model.fit_intercept else 0)
    own = np.eye(y.max() + 1)[y]
    losses = cp.max(scores + 1 - own, axis=1) - cp.sum(cp.multiply(scores, own), axis=1)
    bias = cp.sum_squares(b / model.intercept_scaling) if model.intercept_scaling else 0
    return (cp.sum_squares(W) + bias) / 2 + model.C * cp.sum(losses)


@pytest.mark.parametrize("intercept", INTERCEPTS)
@pytest.mark.parametrize(
    ("data", "solver"), [("tall", "newton"), ("tall", "dual_cd"), ("wine", "auto"), ("wide", "newton")]
)
def test_crammer_singer_reaches_the_optimum(data, solver, intercept):
    model = LinearSVC(multi_class="crammer_singer", solver=solver, tol=1e-6, max_iter=50_000, **INTERCEPTS[intercept])
    shape = (40, 400) if data == "wide" else (150, 6)
    X, y = load_wine(return_X_y=True) if data == "wine" else problem_for(model, *shape, classes=4)
    model.fit(X, y)
    value = crammer_singer(model, X, y, cp.Constant(model.coef_), cp.Constant(model.intercept_ + np.zeros(y.max() + 1)))
    W, b = cp.Variable(model.coef_.shape), cp.Variable(y.max() + 1)
    best = cp.Problem(cp.Minimize(crammer_singer(model, X, y, W, b))).solve(solver=cp.CLARABEL)
    assert value.value == pytest.approx(best, rel=3e-6)
    assert model.objective_[0] == pytest.approx(best, rel=3e-6)


def test_crammer_singer_with_two_classes_is_the_hinge_at_twice_the_cost():
    X, y = noisy(100, 3)
    joint, plain = LinearSVC(multi_class="crammer_singer").fit(X, y), LinearSVC(loss="hinge", C=2).fit(X, y)
    np.testing.assert_allclose(joint.decision_function(X), plain.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("solver", ["newton", "dual_cd", "interior_point"])
def test_one_class_matches_the_primal_problem(solver):
    X = np.random.RandomState(0).rand(200, 5)
    model = LinearOneClassSVM(nu=0.23, solver=solver, tol=1e-8, max_iter=20_000).fit(X)
    w, r = cp.Variable(5), cp.Variable()
    best = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 - 0.23 * 200 * r + cp.sum(cp.pos(r - X @ w)))).solve(
        cp.CLARABEL
    )
    assert model.objective_ == pytest.approx(best, rel=1e-6)
    assert 0.2 <= np.mean(model.predict(X) < 0) <= 0.23
    np.testing.assert_allclose(model.coef_, OneClassSVM(kernel="linear", nu=0.23).fit(X).coef_[0], rtol=1e-3)


@pytest.mark.parametrize("solver", ["auto", "smo", "interior_point"])
@pytest.mark.parametrize("machine", KERNEL_MACHINES)
def test_the_linear_kernel_meets_the_same_tolerance_by_every_solver(machine, solver):
    model = machine(kernel="linear", solver=solver)
    X, y = problem_for(model, rows=1500, features=6, classes=3)
    X = X + 3
    model.set_params(**({"nu": 0.7} if hasattr(model, "nu") else {}))
    assert kkt_gap(model.fit(X, y), X, y) <= model.tol


@pytest.mark.parametrize("machine", KERNEL_MACHINES)
def test_interior_point_is_exact_without_a_rank_and_at_full_rank(machine):
    reference = machine(tol=1e-7)
    X, y = problem_for(reference, rows=300, classes=3)
    assert kkt_gap(machine(solver="interior_point").fit(X, y), X, y) <= 1e-3
    full = machine(solver="interior_point", rank=300, tol=1e-7).fit(X, y)
    np.testing.assert_allclose(output(full, X), output(reference.fit(X, y), X), atol=1e-4)


@pytest.mark.parametrize("machine", [SVC, SVR])
def test_a_low_rank_model_approaches_the_exact_one_from_above(machine):
    exact = machine()
    X, y = problem_for(exact, rows=1000, features=3)
    models = [machine(solver="interior_point", rank=rank).fit(X, y) for rank in (10, 40, 160)]
    excess = [np.sum(model.objective_ / exact.fit(X, y).objective_) - 1 for model in models]
    assert excess[0] > excess[1] > excess[2] > -1e-6
    assert excess[2] < 1e-3
    assert [len(model.support_) for model in models] == [10, 40, 160]
    assert np.abs(output(models[2], X) - output(exact, X)).mean() < 0.01
