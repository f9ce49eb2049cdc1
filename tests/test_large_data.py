"""What large data need: low rank, blocks of rows, and fits that go on later."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

import widemargin
from samples import CONTAINERS, output, problem_for
from widemargin import SVC, SVR, LinearSVC, LinearSVR


@pytest.mark.parametrize("gamma", [0.1, 12.0], ids=["dense", "sparse"])
@pytest.mark.parametrize(("machine", "linear"), [(SVC, LinearSVC(loss="hinge")), (SVR, LinearSVR(epsilon=0.1))])
def test_a_large_low_rank_fit_is_the_linear_fit_on_its_landmarks(machine, linear, gamma):
    X, y = problem_for(machine(), 36_000, 3)
    model = machine(gamma=gamma, rank=200).fit(X, y)
    assert len(model.support_) <= 200
    values, vectors = np.linalg.eigh(rbf_kernel(model.support_vectors_, gamma=gamma))
    features = rbf_kernel(X, model.support_vectors_, gamma) @ (
        vectors[:, values > 1e-7] / np.sqrt(values[values > 1e-7])
    )
    np.testing.assert_allclose(model.objective_, clone(linear).fit(features, y).objective_, rtol=1.1e-3)
    errors = 1 - (2 * y - 1) * output(model, X) if machine is SVC else abs(y - output(model, X)) - 0.1
    norm = model.dual_coef_ @ rbf_kernel(model.support_vectors_, gamma=gamma) @ model.dual_coef_.T
    np.testing.assert_allclose(model.objective_, norm.item() / 2 + errors.clip(0).sum(), rtol=1e-4)


def test_low_rank_does_not_depend_on_memory_or_threads():
    X, y = problem_for(SVC(), 12_000, 3)
    first, second = (SVC(gamma=2, rank=320, **options).fit(X, y) for options in ({}, {"cache_size": 1, "n_jobs": 1}))
    np.testing.assert_array_equal(first.dual_coef_, second.dual_coef_)


def test_the_rank_bounds_the_vectors_of_all_classes_together():
    X, y = problem_for(SVC(), 900, 2, classes=5)
    model = SVC(rank=60).fit(X, y)
    assert len(model.support_) <= 60
    assert model.score(X, y) > SVC().fit(X, y).score(X, y) - 0.05


@pytest.mark.parametrize("container", ["fortran-float32", "csr-int64", "strided"])
@pytest.mark.parametrize(
    "model",
    [
        LinearSVC(class_weight={0: 2}),
        LinearSVC(loss="hinge", C=10),
        LinearSVC(loss="logistic", fit_intercept=False),
        LinearSVR(epsilon=0.2, intercept_scaling=1.0),
        LinearSVR(loss="squared"),
    ],
    ids=str,
)
def test_blocks_of_rows_give_the_same_linear_model(model, container):
    (X, y), weights = problem_for(model, 3000, 6, classes=3), np.arange(3000) % 3
    X = CONTAINERS[container](X + np.array([0, 0, 0, 0, 0, 500]))
    whole, streamed = (clone(model).set_params(solver=solver).fit(X, y, weights) for solver in ("auto", "out_of_core"))
    np.testing.assert_allclose(streamed.objective_, whole.objective_, rtol=model.tol)
    assert np.max(streamed.optimality_gap_) <= model.tol


def test_a_memory_mapped_file_and_wide_rows_are_read_in_blocks(tmp_path):
    X, y = problem_for(LinearSVC(), 5000, 8)
    np.save(tmp_path / "X.npy", X)
    mapped = LinearSVC(solver="out_of_core").fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y)
    np.testing.assert_allclose(mapped.coef_, LinearSVC().fit(X, y).coef_, atol=0.01)
    wide = sparse.random(3000, 9000, 0.002, "csr", random_state=0)
    for loss in ("hinge", "squared_hinge"):
        fits = [LinearSVC(loss=loss, solver=solver).fit(wide, y[:3000]) for solver in ("auto", "out_of_core")]
        np.testing.assert_allclose(fits[0].objective_, fits[1].objective_, rtol=1e-4)


@pytest.mark.parametrize("machine", [SVC, SVR, LinearSVC])
def test_a_stopped_fit_goes_on_from_its_file_and_takes_more_rows(machine, tmp_path):
    X, y = problem_for(machine(), 2200, 5)
    with pytest.warns(ConvergenceWarning, match="max_time"):
        machine(max_time=1e-9, tol=1e-5).fit(X[:2000], y[:2000]).save(tmp_path / "model.wm")
    model = widemargin.load(tmp_path / "model.wm").set_params(max_time=None, warm_start=True)
    for rows in (2000, 2200):
        cold = machine(tol=1e-5).fit(X[:rows], y[:rows])
        np.testing.assert_allclose(model.fit(X[:rows], y[:rows]).objective_, cold.objective_, rtol=1e-5)
    assert np.max(model.fit(X, y).n_iter_) <= max(np.max(cold.n_iter_) / 10, 1)
