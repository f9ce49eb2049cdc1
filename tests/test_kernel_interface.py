"""The kernel machines' parameters, attributes and inputs, with scikit-learn as the reference."""

import numpy as np
import pytest
import sklearn.svm
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel

from oracles import dense
from samples import CONTAINERS, KERNEL_MACHINES, noisy, output, problem_for
from widemargin import SVC, SVDD, NuSVC


@pytest.mark.parametrize("machine", KERNEL_MACHINES[:5])
def test_defaults_are_scikit_learns(machine):
    ours, theirs = machine().get_params(), getattr(sklearn.svm, machine.__name__)().get_params()
    assert {name for name in theirs if ours[name] != theirs[name]} <= {"cache_size", "probability"}
    assert all(f"\n{name} : " in machine.__doc__ for name in ours)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize(("machine", "classes"), [*((m, 2) for m in KERNEL_MACHINES[:5]), (SVC, 4), (NuSVC, 3)])
def test_attributes_have_scikit_learns_layout_and_signs(machine, classes, kernel, container):
    ours = machine(kernel=kernel, tol=1e-8)
    X, y = problem_for(ours, classes=classes)
    X = container(X + 1)
    if machine is NuSVC:
        ours.set_params(nu=0.67)
    shared = {name: value for name, value in ours.get_params().items() if name in ("kernel", "tol", "nu")}
    theirs = getattr(sklearn.svm, machine.__name__)(**shared).fit(X, y)
    ours.fit(X, y)
    for name in ["support_", "n_support_", "support_vectors_", "dual_coef_", "intercept_", "coef_", "offset_"]:
        assert hasattr(ours, name) == hasattr(theirs, name), name
        if hasattr(ours, name):
            a, b = getattr(ours, name), getattr(theirs, name)
            assert (type(a), a.dtype, a.shape) == (type(b), b.dtype, b.shape), name
            np.testing.assert_allclose(dense(a), dense(b), atol=2e-3, rtol=2e-3, err_msg=name)
    assert (np.shape(ours.n_iter_), ours.shape_fit_, ours.fit_status_) == (np.shape(theirs.n_iter_), X.shape, 0)
    new = container(noisy(50, 4, seed=5)[0] + 1)
    np.testing.assert_allclose(output(ours, new), output(theirs, new), atol=2e-3, rtol=1e-4)
    np.testing.assert_allclose(ours.predict(new), theirs.predict(new), atol=2e-3)


@pytest.mark.parametrize("options", [{"decision_function_shape": "ovo"}, {"break_ties": True}, {}], ids=str)
def test_many_classes_vote_as_in_scikit_learn(options):
    X, y = noisy(900, 3)[0], np.arange(900) % 70
    X += np.random.RandomState(1).randn(70, 3)[y]
    ours, theirs = (machine(tol=1e-9, **options).fit(X, y) for machine in (SVC, sklearn.svm.SVC))
    np.testing.assert_array_equal(ours.predict(X[:150]), theirs.predict(X[:150]))
    assert np.mean(np.abs(ours.decision_function(X[:150]) - theirs.decision_function(X[:150])) > 1e-4) < 1e-3


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("machine", KERNEL_MACHINES)
def test_every_container_gives_the_same_model(machine, container):
    reference = machine(gamma=0.01)
    X, y = problem_for(reference, rows=300)
    X = np.round(4 * X).clip(0)
    model = machine(gamma=0.01).fit(CONTAINERS[container](X), y)
    np.testing.assert_array_equal(output(model, CONTAINERS[container](X)), output(reference.fit(X, y), X))
    np.testing.assert_array_equal(model.predict(X), reference.predict(CONTAINERS[container](X)))


def test_float32_data_stay_float32():
    X, y = noisy(100, 3)
    assert SVC().fit(X.astype(np.float32), y).support_vectors_.dtype == np.float32


@pytest.mark.parametrize("machine", KERNEL_MACHINES)
def test_precomputed_and_callable_kernels_match_the_built_in_one(machine):
    reference = machine(gamma=0.3, tol=1e-9)
    X, y = problem_for(reference, rows=400, classes=3)
    new, weights = noisy(30, 4, seed=3)[0], np.arange(400) % 3
    expected = output(reference.fit(X, y, sample_weight=weights), new)
    for order in "CF":
        gram = np.asarray(rbf_kernel(X, gamma=0.3), order=order)
        model = machine(kernel="precomputed", tol=1e-9).fit(gram, y, sample_weight=weights)
        np.testing.assert_allclose(output(model, np.asarray(rbf_kernel(new, X, 0.3), order=order)), expected, atol=1e-6)
    model = machine(kernel=lambda A, B: rbf_kernel(A, B, 0.3), tol=1e-9).fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(output(model, new), expected, atol=1e-6)
    np.testing.assert_array_equal(model.support_, reference.support_)


def test_a_callable_is_asked_for_blocks_and_then_for_support_vectors_alone():
    X, _ = noisy(3000, 2)
    shapes = []

    def kernel(A, B):
        shapes.append((len(A), len(B)))
        return rbf_kernel(A, B)

    model = SVC(kernel=kernel, C=10).fit(X, X[:, 0] > 0)
    assert sum(a * b for a, b in shapes) < len(X) ** 2 / 2
    shapes.clear()
    model.predict(X[:7])
    assert shapes == [(7, len(model.support_))]


def test_a_callable_may_take_strings():
    def shared_letters(A, B):
        return [[len(set(a) & set(b)) for b in B] for a in A]

    model = SVC(kernel=shared_letters).fit(["aa", "ab", "xy", "yz"], ["early", "early", "late", "late"])
    assert list(model.predict(["ba", "zy"])) == ["early", "late"]


@pytest.mark.parametrize(
    ("kernel", "error", "message"),
    [
        (lambda A, B: 1 / 0, ZeroDivisionError, "division"),
        (lambda A, B: A, ValueError, "Got shape"),
        (lambda A, B: A @ B.T * np.nan, ValueError, "returned NaN"),
    ],
)
def test_a_faulty_callable_is_named(kernel, error, message):
    with pytest.raises(error, match=message):
        SVC(kernel=kernel).fit(*noisy(40, 3))


def test_svdd_needs_the_diagonal_of_a_precomputed_kernel():
    X, _ = noisy(60, 3)
    model = SVDD(kernel="precomputed", tol=1e-9).fit(X @ X.T)
    with pytest.raises(ValueError, match="kernel_diagonal"):
        model.predict(X @ X.T)
    expected = SVDD(kernel="linear", tol=1e-9).fit(X).decision_function(X)
    np.testing.assert_allclose(model.decision_function(X @ X.T, (X**2).sum(axis=1)), expected, atol=1e-7)


@pytest.mark.parametrize("machine", KERNEL_MACHINES)
def test_an_unfitted_estimator_says_so(machine):
    assert not hasattr(machine(), "support_")
    with pytest.raises(NotFittedError):
        machine().predict([[0.0]])


def test_a_refit_replaces_every_attribute():
    model = SVC(kernel="linear").fit(*noisy(50, 3))
    assert model.support_vectors_.shape[1] == model.coef_.shape[1] == 3
    assert model.fit(*noisy(50, 2)).support_vectors_.shape[1] == model.coef_.shape[1] == 2
