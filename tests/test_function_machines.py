"""What every machine with a function for each class or output owes: kernels, weights, threads and limits."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

from samples import FUNCTION_MACHINES, REDUCTIONS, column, noisy, output, problem_for, with_options
from widemargin import LSSVC, LSSVR, BayesianSVC

MODELS = [*FUNCTION_MACHINES, *REDUCTIONS]
NEW = noisy(50, 4, seed=7)[0]


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_every_way_to_give_the_kernel(model):
    X, y = problem_for(model, rows=50, classes=3)
    model = with_options(model, kernel="rbf", gamma=0.25, tol=1e-12)
    expected = output(model.fit(X, y), NEW)
    for kernel, rows, new in [
        ("rbf", sparse.csr_array(X), sparse.csr_array(NEW)),
        ("rbf", X + 1e6, NEW + 1e6),
        ("precomputed", rbf_kernel(X), rbf_kernel(NEW, X)),
        (rbf_kernel, X, NEW),
    ]:
        np.testing.assert_allclose(output(with_options(model, kernel=kernel).fit(rows, y), new), expected, atol=1e-5)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("model", [model for model in MODELS if is_classifier(model)], ids=str)
def test_a_class_without_weight_is_never_chosen(model, kernel):
    X, y = problem_for(model, rows=60, classes=4)
    model = with_options(model, kernel=kernel, gamma=0.25, tol=1e-12)
    for kept in (y != 1, y % 2 == 1):
        expected = clone(model).fit(X[kept], y[kept]).predict(3 * NEW)
        np.testing.assert_array_equal(model.fit(X, y, 1.0 * kept).predict(3 * NEW), expected)
        assert len(model.classes_) == 4


@pytest.mark.parametrize("model", [model for model in FUNCTION_MACHINES if is_classifier(model)], ids=str)
def test_linear_features_far_from_zero(model):
    X = column(-2, -1, 1, 2)
    model = with_options(model, kernel="linear", tol=1e-10)
    expected = output(model.fit(X, [0, 0, 1, 1]), X)
    np.testing.assert_allclose(output(model.fit(X + 1e9, [0, 0, 1, 1]), X + 1e9), expected, atol=1e-5)
    assert list(model.set_params(tol=1e-4).fit(1e6 * X, [0, 0, 1, 1]).predict(1e6 * X)) == [0, 0, 1, 1]


@pytest.mark.parametrize("model", [*MODELS, LSSVC(solver="cg"), BayesianSVC(inference="svi", batch_size=200)], ids=str)
def test_threads_do_not_change_the_model(model):
    X, y = problem_for(model, rows=700, classes=3)
    model = with_options(model, **{"n_inducing": 100} if isinstance(model, BayesianSVC) else {})
    serial, parallel = (with_options(model, n_jobs=jobs).fit(X, y) for jobs in (1, 3))
    np.testing.assert_array_equal(output(serial, NEW), output(parallel, NEW))


ITERATIVE = [*FUNCTION_MACHINES[:3], LSSVR(solver="cg"), BayesianSVC(), BayesianSVC(inference="svi", batch_size=50)]


@pytest.mark.parametrize("limit", [{"max_iter": 2}, {"max_time": 1e-9}])
@pytest.mark.parametrize("model", ITERATIVE, ids=str)
def test_limits_stop_with_a_warning(model, limit):
    X, y = problem_for(model, rows=200, classes=3)
    with pytest.warns(ConvergenceWarning, match=next(iter(limit))):
        model = with_options(model, tol=1e-9, **limit).fit(X, y)
    assert np.max(model.n_iter_) <= 2
    assert np.isfinite(output(model, NEW)).all()
