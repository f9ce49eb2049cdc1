"""The transductive machine, against cvxpy, enumeration and its own optimality conditions."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

from oracles import factor
from samples import noisy
from widemargin import SVC, LinearSVC, TransductiveSVC

KERNELS = ["linear", "rbf"]


def partly_labeled(rows, labeled, classes=2, features=2, spread=2.0, seed=0):
    """X, y with -1 after the first rows, and the true labels, which take turns."""
    random, truth = np.random.RandomState(seed), np.arange(rows) % classes
    X = random.randn(rows, features) + spread * random.randn(classes, features)[truth]
    return X, np.where(np.arange(rows) < labeled, truth, -1), truth


@pytest.mark.parametrize(("prior", "mean"), [("labeled", 0.0), ([0.3, 0.7], 0.4), (None, None)])
@pytest.mark.parametrize("plateau", [0.0, 0.3])
def test_each_cccp_step_matches_cvxpy(plateau, prior, mean):
    import cvxpy as cp

    X, y, _ = partly_labeled(40, 8, spread=0.5)
    F, signs = factor(rbf_kernel(X, gamma=0.5)), 2 * y[:8] - 1
    model = TransductiveSVC(C=3, C_unlabeled=0.5, gamma=0.5, plateau=plateau, class_prior=prior, tol=1e-9)
    last = SVC(C=3, gamma=0.5, tol=1e-9).fit(X[:8], y[:8]).decision_function(X[8:])
    last, objectives = last if mean is None else last - last.mean() + mean, []
    for step in range(1, model.fit(X, y).n_iter_ + 1):
        w = cp.Variable(F.shape[1])
        f = F @ w + cp.Variable()
        convex = cp.sum_squares(w) / 2 + 3 * cp.sum(cp.pos(1 - cp.multiply(signs, f[:8])))
        convex += 0.5 * cp.sum(cp.pos(1 - f[8:]) + cp.pos(1 + f[8:]))
        tangent = -0.5 * (np.sign(last) * (np.abs(last) > plateau)) @ f[8:]
        cp.Problem(cp.Minimize(convex + tangent), [] if mean is None else [cp.mean(f[8:]) == mean]).solve(cp.CLARABEL)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            found = model.set_params(max_iter=step).fit(X, y).decision_function(X)
        np.testing.assert_allclose(found, f.value, atol=1e-3)
        last, objectives = found[8:], [*objectives, model.objective_]
    assert model.fit_status_ == 0
    assert np.all(np.diff(objectives) < 0)
    losses = 3 * np.maximum(1 - signs * found[:8], 0).sum() + 0.5 * np.clip(1 - np.abs(last), 0, 1 - plateau).sum()
    assert model.objective_ == pytest.approx(w.value @ w.value / 2 + losses, rel=1e-4)


def supervised(X, labels, costs):
    """The squared-hinge machine for known labels."""
    return LinearSVC(tol=1e-12).fit(X, labels, sample_weight=costs)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_switching_ends_where_neither_labels_nor_weights_can_improve(classes, seed):
    X, y, truth = partly_labeled(120, 12, classes, features=6, spread=0.6, seed=seed)
    model = TransductiveSVC(kernel="linear", C=0.5, C_unlabeled=0.2, tol=1e-10).fit(X, y)
    np.testing.assert_array_equal(np.bincount(model.transduction_), np.bincount(truth))
    best = supervised(X, model.transduction_, np.where(y < 0, 0.2, 0.5))
    np.testing.assert_allclose(model.coef_, best.coef_, atol=1e-4)
    assert model.objective_ == pytest.approx(best.objective_.sum())
    f = model.decision_function(X[12:])
    f = np.c_[-f, f] if classes == 2 else f
    costs = np.maximum(1 - f, 0) ** 2 - np.maximum(1 + f, 0) ** 2
    seats = costs[:, truth[12:]]
    chosen = costs[np.arange(108), model.transduction_[12:]].sum()
    assert chosen == pytest.approx(seats[linear_sum_assignment(seats)].sum())


def test_switching_finds_the_best_of_all_labellings_on_clear_clusters():
    X, y, _ = partly_labeled(12, 4)
    labellings = ([*y[:4], *np.isin(np.arange(8), chosen)] for chosen in combinations(range(8), 4))
    best = min(supervised(X, labels, np.where(y < 0, 0.5, 1)).objective_[0] for labels in labellings)
    assert TransductiveSVC(kernel="linear", tol=1e-10).fit(X, y).objective_ == pytest.approx(best)


def test_without_unlabelled_rows_it_is_the_plain_machine():
    X, y, truth = partly_labeled(60, 20, spread=0.7)
    for model, plain in [(TransductiveSVC(gamma=1), SVC(gamma=1)), (TransductiveSVC(kernel="linear"), LinearSVC())]:
        expected = plain.set_params(tol=1e-10).fit(X[:20], y[:20]).decision_function(X)
        model.set_params(tol=1e-10).fit(X[:20], truth[:20])
        np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-5)
        model.set_params(C_unlabeled=0, class_prior=None).fit(X, y)
        np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-5)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("classes", [2, 3])
def test_unlabelled_rows_help_on_any_number_of_threads(classes, kernel):
    X, y, truth = partly_labeled(900, 4 * classes, classes, features=60, spread=0.4)
    one, three = (TransductiveSVC(kernel=kernel, n_jobs=threads).fit(X, y) for threads in (1, 3))
    np.testing.assert_array_equal(one.decision_function(X), three.decision_function(X))
    plain = SVC(kernel=kernel).fit(X[y >= 0], y[y >= 0])
    assert np.mean(one.transduction_ != truth) < 0.7 * (1 - plain.score(X, truth))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("classes", [2, 3])
def test_weights_act_as_repeated_rows_dense_or_sparse(classes, kernel):
    (X, y, _), counts = partly_labeled(50, 12, classes), np.resize([1, 2, 3, 0, 2], 50)
    model = TransductiveSVC(kernel=kernel, tol=1e-10)
    expected = clone(model).fit(X.repeat(counts, axis=0), y.repeat(counts)).decision_function(X)
    for data in (X, sparse.csr_array(X), pd.DataFrame(X, columns=["a", "b"])):
        np.testing.assert_allclose(model.fit(data, y, counts).decision_function(data), expected, atol=1e-4)
        is_open = (counts == 0) & (y < 0)
        np.testing.assert_array_equal(model.transduction_[is_open], model.predict(data)[is_open])


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_class_of_weight_zero_is_never_chosen(kernel):
    X, y, _ = partly_labeled(60, 12, classes=3)
    model = TransductiveSVC(kernel=kernel).fit(X, y, y != 1)
    assert list(model.classes_) == [0, 1, 2]
    assert {*model.predict(X), *model.transduction_[12:]} == {0, 2}


def test_a_given_prior_holds():
    X, y, _ = partly_labeled(112, 12, classes=3)
    model = TransductiveSVC(kernel="linear", class_prior={2: 5, 0: 2, 1: 3}).fit(X, y)
    assert list(np.bincount(model.transduction_[12:])) == [20, 30, 50]
    model.set_params(kernel="rbf").fit(X, y)
    np.testing.assert_allclose(model.decision_function(X[12:]).mean(axis=0), [-0.6, -0.4, 0], atol=2e-3)


def test_hard_margins_and_supplied_kernels():
    X, truth = make_blobs(40, centers=[[0, 0], [8, 0]], random_state=0)
    y, model = (
        np.where(np.arange(40) < 6, truth, -1),
        TransductiveSVC(C=np.inf, C_unlabeled=1, class_prior=None, tol=1e-8),
    )
    expected = model.set_params(kernel="linear").fit(X, y).decision_function(X)
    assert np.min((2 * truth - 1) * expected) == pytest.approx(1)
    for kernel, data in [("precomputed", X @ X.T), (lambda A, B: A @ B.T, X)]:
        np.testing.assert_allclose(
            model.set_params(kernel=kernel).fit(data, y).decision_function(data), expected, atol=1e-5
        )
    with pytest.raises(ValueError, match="hard margin"):
        model.set_params(kernel="linear").fit(*noisy(40, 1))


@pytest.mark.parametrize(
    ("names", "marker"),
    [
        (np.array([-1, 1, 0]), 0),
        (np.array([4.0, 7.0, np.nan]), np.nan),
        (np.array(["no", "yes", -1]), -1),
        (np.array(["no", "yes", -1], object), -1),
        (np.array(["no", "yes", "?"]), "?"),
        (np.array([3, 5, None]), None),
    ],
)
def test_any_value_can_mark_the_unlabelled_rows(names, marker):
    X, y, _ = partly_labeled(30, 6)
    expected = names[TransductiveSVC().fit(X, y).transduction_]
    assert list(TransductiveSVC(unlabeled_label=marker).fit(X, names[y]).transduction_) == list(expected)


@pytest.mark.parametrize("kernel", KERNELS)
def test_an_early_stop_warns(kernel):
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        model = TransductiveSVC(kernel=kernel, max_iter=1).fit(*partly_labeled(200, 8, spread=0.3)[:2])
    assert model.n_iter_ == 1


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({}, [-1, 1, -1, 1], "ambiguous.*unlabeled_label"),
        ({}, [-1, -1, -1, -1], "no labelled row"),
        ({}, [0, 0, -1, -1], "1 class"),
        ({"solver": "switching"}, [0, 1, -1, -1], "kernel='linear'"),
        ({"C": np.inf}, [0, 1, -1, -1], "C_unlabeled must be given"),
        ({"class_prior": [1, 1, 1]}, [0, 1, -1, -1], "3 entries"),
        ({"class_prior": [1, -1]}, [0, 1, -1, -1], "not negative"),
        ({"class_prior": {0: 1}}, [0, 1, -1, -1], "keys"),
        ({"plateau": 1}, [0, 1, -1, -1], "plateau"),
    ],
)
def test_bad_input_is_explained(options, y, message):
    with pytest.raises(ValueError, match=message):
        TransductiveSVC(**options).fit(np.eye(4), y)
