"""Threads, limits, warm starts, progress and copies."""

import copy
import pickle

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from oracles import kkt_gap
from samples import KERNEL_MACHINES, noisy, output, problem_for
from widemargin import SVC


@pytest.mark.parametrize(("rows", "features", "classes"), [(6000, 5, 2), (1500, 100, 4)])
@pytest.mark.parametrize("machine", KERNEL_MACHINES)
def test_the_thread_count_never_changes_a_bit(machine, rows, features, classes):
    X, y = problem_for(machine(), rows, features, classes)
    first, *others = (machine(n_jobs=jobs, cache_size=4).fit(X, y) for jobs in (1, 2, 5))
    for model in others:
        np.testing.assert_array_equal(model.dual_coef_, first.dual_coef_)
        np.testing.assert_array_equal(output(model, X[:500]), output(first, X[:500]))


@pytest.mark.parametrize("cache_size", [1e-9, 1, 1e13])
def test_any_cache_size_meets_the_tolerance(cache_size):
    X, y = problem_for(SVC(), 900, 100, classes=3)
    assert kkt_gap(SVC(cache_size=cache_size).fit(X, y), X, y) <= 1e-3


@pytest.mark.parametrize("max_iter", [1, 2, 30])
@pytest.mark.parametrize("machine", KERNEL_MACHINES)
def test_max_iter_is_obeyed_and_reported(machine, max_iter):
    X, y = problem_for(machine(), rows=400)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = machine(max_iter=max_iter).fit(X, y)
    assert np.all(model.n_iter_ == max_iter)
    assert model.fit_status_ == 1
    assert np.all(model.optimality_gap_ > model.tol)
    assert np.isfinite(output(model, X)).all()


def test_exactly_enough_iterations_give_no_warning():
    X, y = noisy(300, 3)
    assert SVC(max_iter=int(SVC().fit(X, y).n_iter_[0])).fit(X, y).fit_status_ == 0


@pytest.mark.parametrize("machine", KERNEL_MACHINES)
def test_a_fit_stopped_by_max_time_can_be_continued(machine):
    model = machine(max_time=1e-9, warm_start=True)
    X, y = problem_for(model, rows=1500, classes=3)
    with pytest.warns(ConvergenceWarning, match="max_time"):
        model.fit(X, y)
    assert np.isfinite(output(model, X)).all()
    model = pickle.loads(pickle.dumps(model)).set_params(max_time=None).fit(X, y)
    assert kkt_gap(model, X, y) <= model.tol


@pytest.mark.parametrize("machine", KERNEL_MACHINES)
def test_a_warm_start_saves_steps_and_stays_right(machine):
    model = machine(warm_start=True)
    X, y = problem_for(model, rows=600, classes=3)
    cold = np.sum(model.fit(X[:580], y[:580]).n_iter_)
    assert np.sum(model.fit(X[:580], y[:580]).n_iter_) < cold / 4
    assert kkt_gap(model.fit(X, y), X, y) <= model.tol
    model.set_params(**({"C": 0.1} if getattr(model, "C", None) else {"nu": 0.7}))
    assert kkt_gap(model.fit(X, y), X, y) <= model.tol
    other = problem_for(model, rows=100, features=2, seed=4)
    assert kkt_gap(model.fit(*other), *other) <= model.tol


def test_only_verbose_prints(capfd):
    SVC().fit(*noisy(100, 2))
    assert capfd.readouterr() == ("", "")
    SVC(verbose=True).fit(*noisy(100, 2))
    assert "100%" in capfd.readouterr().err


@pytest.mark.parametrize("machine", KERNEL_MACHINES)
def test_pickles_and_copies_predict_the_same_bits(machine):
    model = machine()
    X, y = problem_for(model, classes=3)
    model.fit(X, y)
    size = len(pickle.dumps(model))
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        np.testing.assert_array_equal(output(twin, X), output(model, X))
        np.testing.assert_array_equal(twin.support_vectors_, model.support_vectors_)
    assert len(pickle.dumps(model)) == size
