"""Each formulation against a QP solver, and each engine path against the optimality conditions."""

import numpy as np
import pytest
from scipy import sparse

from oracles import dense, kernel_matrix, kkt_gap, primal_optimum
from samples import KERNEL_MACHINES, noisy, output, problem_for, targets_for
from widemargin import SVC, SVDD, SVR, NuSVC, OneClassSVM


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "laplacian"])
@pytest.mark.parametrize("machine", KERNEL_MACHINES)
def test_objective_matches_the_primal_problem(machine, kernel, container):
    model = machine(kernel=kernel, coef0=1.0, tol=1e-7)
    X, y = problem_for(model, rows=50)
    X = np.where(X > -0.5, X + 1, 0)
    weights = np.random.RandomState(1).uniform(0.5, 2, len(y))
    model.fit(container(X), y, sample_weight=weights)
    assert np.ravel(model.objective_)[0] == pytest.approx(primal_optimum(model, X, y, weights), rel=1e-6, abs=1e-6)
    assert kkt_gap(model, X, y, weights) <= 1.01e-7


def text(random):
    columns = (5000 ** random.rand(900 * 30)).astype(int) - 1
    X = sparse.csr_array((random.rand(len(columns)) / 3, columns, np.arange(901) * 30), shape=(900, 5000))
    return X[:, random.permutation(5000)]


def islands(random):
    return np.column_stack([random.rand(3500, 2), np.eye(6)[random.randint(6, size=3500)]])


# Each shape takes a different path through the engine: its data, and a gamma that suits it.
SHAPES = {
    "narrow": (lambda random: random.randn(4500, 3), 0.3),
    "cached": (lambda random: random.randn(700, 90), 0.01),
    "pixels": (lambda random: random.randint(256, size=(700, 150)) / 255, 0.05),
    "one-hot": (lambda random: sparse.csr_array((random.rand(1500, 100) < 0.06) * 1.0), 0.1),
    "text": (text, 0.3),
    "islands": (islands, 25.0),
    "far-from-origin": (lambda random: (random.randn(600, 5) + 1e4).astype(np.float32), 0.2),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("machine", KERNEL_MACHINES)
def test_tolerance_holds_for_the_true_kernel(machine, shape):
    make, gamma = SHAPES[shape]
    X, model = make(np.random.RandomState(0)), machine(gamma=gamma)
    y = targets_for(model, X)
    model.fit(X, y)
    assert kkt_gap(model, X, y) <= model.tol
    assert np.all(model.optimality_gap_ <= model.tol)
    if machine is not SVDD:
        expected = kernel_matrix(model, X[:200], model.support_vectors_) @ dense(model.dual_coef_)[0] + model.intercept_
        np.testing.assert_allclose(output(model, X[:200]), expected, atol=1e-10 * np.abs(model.dual_coef_).sum())


@pytest.mark.parametrize("kernel", ["linear", "poly", "sigmoid", "laplacian"])
@pytest.mark.parametrize("shape", ["cached", "one-hot", "text"])
def test_every_kernel_converges_with_several_classes(kernel, shape):
    X, model = SHAPES[shape][0](np.random.RandomState(0)), SVC(kernel=kernel, coef0=0.3)
    y = targets_for(model, X, classes=3)
    assert kkt_gap(model.fit(X, y), X, y) <= model.tol


@pytest.mark.parametrize(
    "parameters",
    [
        {"C": 1e6, "gamma": 1e-4},
        {"C": 1e5},
        {"C": 1e-6},
        {"tol": 1e-9},
        {"shrinking": False},
        {"kernel": "linear", "C": 1e5},
    ],
    ids=str,
)
@pytest.mark.parametrize("rows", [200, 2000])
def test_extreme_settings_converge(parameters, rows):
    X, y = noisy(rows, 3)
    model = SVC(**parameters).fit(X, y)
    assert kkt_gap(model, X, y) <= model.tol


@pytest.mark.parametrize("seed", range(30))
def test_random_problems_converge(seed):
    random = np.random.RandomState(seed)
    model = KERNEL_MACHINES[seed % 6](kernel=str(random.choice(["rbf", "poly", "laplacian"])), coef0=1.0)
    model.set_params(**({"C": 10 ** random.uniform(-2, 3)} if getattr(model, "C", None) else {"nu": 0.6}))
    X, y = problem_for(model, random.randint(20, 900), random.randint(2, 40), random.randint(2, 4), seed)
    X, weights = X * 10 ** random.uniform(-3, 3), random.uniform(0.5, 2, len(y))
    assert kkt_gap(model.fit(X, y, sample_weight=weights), X, y, weights) <= model.tol


def test_hard_margin_separates_and_reports_its_margin():
    X, _ = noisy(500, 2)
    y = X[:, 0] > 0
    X[:, 0] += np.where(y, 0.25, -0.25)
    model = SVC(kernel="linear", C=np.inf, tol=1e-8).fit(X, y)
    distances = np.where(y, 1, -1) * model.decision_function(X) / np.linalg.norm(model.coef_)
    assert distances.min() == pytest.approx(model.margin_[0], rel=1e-6)
    assert model.margin_[0] >= 0.25


def test_hard_tube_holds_every_target():
    X, _ = noisy(200, 2)
    y = np.sin(X[:, 0])
    assert np.abs(SVR(C=np.inf, epsilon=0.05).fit(X, y).predict(X) - y).max() <= 0.05 + 1e-3


@pytest.mark.parametrize("rows", [30, 5000])
def test_impossible_hard_problems_are_refused(rows):
    X, y = noisy(rows, 2)
    X[1], y[1] = X[0], ~y[0]
    for kernel in ("linear", "rbf"):
        with pytest.raises(ValueError, match="not separable"):
            SVC(kernel=kernel, C=np.inf).fit(X, y)
        with pytest.raises(ValueError, match="hard tube"):
            SVR(kernel=kernel, C=np.inf).fit(X, y)


def test_a_nu_that_leaves_no_margin_is_refused():
    with pytest.raises(ValueError, match="larger nu"):
        NuSVC(kernel="linear", nu=0.05).fit(*noisy(400, 2))


def test_smallest_enclosing_sphere():
    X = np.array([[-3.0, 1], [5, 1], [1, 2], [0, 0]])
    model = SVDD(kernel="linear", C=np.inf, tol=1e-9).fit(X)
    assert model.radius_ == pytest.approx(4)
    np.testing.assert_allclose(model.coef_, [[1, 1]], atol=1e-8)
    np.testing.assert_allclose(model.score_samples([[1, 3]]), [-4])
    assert list(model.predict([*X, [1, 5.1]])) == [1, 1, 1, 1, -1]


def test_svdd_with_a_radial_kernel_is_the_one_class_machine():
    X, _ = noisy(300, 3)
    sphere, plane = SVDD(nu=0.2, tol=1e-8).fit(X), OneClassSVM(nu=0.2, tol=1e-8).fit(X)
    np.testing.assert_allclose(sphere.decision_function(X) * 30, plane.decision_function(X), atol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("classes", [2, 5])
def test_labels_agree_with_exact_values_on_the_boundary(shape, classes):
    make, gamma = SHAPES[shape]
    X, model = make(np.random.RandomState(0))[:600], SVC(gamma=gamma, C=100, decision_function_shape="ovo")
    model.fit(X, targets_for(model, X, classes))
    # Bisection gives rows far closer to the boundary than single precision can resolve.
    a, b = dense(X[:40]), dense(X[40:80])
    for _ in range(30):
        middle = (a + b) / 2
        same = (model.predict(middle) == model.predict(a))[:, None]
        a, b = np.where(same, middle, a), np.where(same, b, middle)
    rows = np.vstack([a, b, dense(X)])
    values = model.decision_function(rows).reshape(len(rows), -1) * (-1 if classes == 2 else 1)
    first, second = np.triu_indices(classes, 1)
    votes = (np.where(values > 0, first, second)[:, :, None] == np.arange(classes)).sum(axis=1)
    np.testing.assert_array_equal(model.predict(rows), votes.argmax(axis=1))
