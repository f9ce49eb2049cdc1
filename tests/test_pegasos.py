"""Pegasos against the textbook iteration, and against the exact machines."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from samples import noisy, problem_for
from widemargin import SVC, LinearSVC, PegasosSVC


@pytest.mark.parametrize("average", [False, True])
def test_full_batches_follow_the_textbook_iteration(average):
    X, y = noisy(60, 3)
    rows, signs, w, iterates = np.column_stack([X, np.full(60, 2.0)]), np.where(y, 1, -1), np.zeros(4), []
    for t in range(1, 41):
        violators = signs * (rows @ w) < 1
        w = (1 - 1 / t) * w + (signs * violators) @ rows / (0.05 * t * 60)
        iterates.append(w)
    expected = np.average(iterates, axis=0, weights=np.arange(1, 41) ** 2) if average else w
    options = {"alpha": 0.05, "batch_size": 60, "max_iter": 40, "average": average, "intercept_scaling": 2.0}
    for kernel in ({}, {"kernel": "poly", "degree": 1, "gamma": 1.0}):
        model = PegasosSVC(**options, **kernel).fit(X, y)
        np.testing.assert_allclose(model.decision_function(X), rows @ expected, atol=1e-9)


@pytest.mark.parametrize("batch_size", [1, 16])
def test_the_objective_approaches_the_optimum(batch_size):
    X, y = noisy(1000, 5)
    model = PegasosSVC(C=0.1, batch_size=batch_size, max_iter=200).fit(sparse.csr_array(X), y)
    losses = np.maximum(0, 1 - np.where(y, 1, -1) * model.decision_function(X))
    value = (np.sum(model.coef_**2) + model.intercept_[0] ** 2) / 2 + 0.1 * losses.sum()
    assert value == pytest.approx(LinearSVC(loss="hinge", C=0.1, intercept_scaling=1).fit(X, y).objective_[0], rel=1e-3)


@pytest.mark.parametrize("batch_size", [1, 7])
def test_pack_size_and_threads_never_change_a_kernel_model(batch_size):
    X, y = problem_for(SVC(), rows=1200, classes=3)
    options = {"kernel": "rbf", "C": 1.0, "max_iter": 3, "batch_size": batch_size}
    first, *others = (
        PegasosSVC(pack_size=size, n_jobs=jobs, **options).fit(X, y) for size, jobs in [(1, 1), (50, 2), (4096, 3)]
    )
    for model in others:
        np.testing.assert_array_equal(model.dual_coef_, first.dual_coef_)
    assert np.mean(first.predict(X) == SVC().fit(X, y).predict(X)) > 0.93


def test_a_stream_learns_and_survives_pickling():
    X, y = problem_for(SVC(), rows=6000, classes=3)
    straight, resumed = PegasosSVC(alpha=1e-3), PegasosSVC(alpha=1e-3)
    for rows in [[0], *np.array_split(np.arange(1, 6000), 20)]:
        straight.partial_fit(X[rows], y[rows], classes=[0, 1, 2])
        resumed = pickle.loads(pickle.dumps(resumed.partial_fit(X[rows], y[rows], classes=[0, 1, 2])))
    np.testing.assert_array_equal(resumed.coef_, straight.coef_)
    assert straight.score(X, y) > LinearSVC(loss="hinge").fit(X, y).score(X, y) - 0.03


def test_a_stream_refuses_what_it_cannot_know():
    X, y = noisy(20, 2)
    with pytest.raises(ValueError, match="classes must be passed"):
        PegasosSVC().partial_fit(X, y)
    with pytest.raises(ValueError, match="not in classes"):
        PegasosSVC().partial_fit(X, y + 1, classes=[0, 1])
    assert not hasattr(PegasosSVC(kernel="rbf"), "partial_fit")
