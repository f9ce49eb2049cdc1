"""Active learning, against scikit-learn's margins and a plain greedy search."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.svm
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel

from samples import noisy, problem_for
from widemargin import SVC, LinearSVC
from widemargin.active import ActiveLearner, margins, select_queries


def test_queries_are_the_rows_nearest_the_boundary():
    X, y = noisy(200, 4)
    ours, theirs = (machine(tol=1e-9).fit(X[:30], y[:30]) for machine in (SVC, sklearn.svm.SVC))
    expected = 30 + np.argsort(np.abs(theirs.decision_function(X[30:])))
    np.testing.assert_array_equal(select_queries(ours, X, 10, exclude=range(30)), expected[:10])
    assert len(select_queries(ours, X, 500, exclude=range(30), diversity=0.5)) == 170


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("diversity", [0.3, 0.9])
@pytest.mark.parametrize(
    ("model", "cosine"),
    [
        (SVC(gamma=0.2), lambda X: rbf_kernel(X, gamma=0.2)),
        (SVC(kernel=lambda A, B: A @ B.T), cosine_similarity),
        (LinearSVC(), cosine_similarity),
    ],
)
def test_a_diverse_batch_is_the_greedy_one(model, cosine, diversity, container):
    X, y = noisy(400, 4)
    distances, likeness, batch = (
        np.abs(model.fit(container(X[:30]), y[:30]).decision_function(X)),
        np.abs(cosine(X)),
        [],
    )
    for _ in range(12):
        scores = (1 - diversity) * distances + diversity * likeness[:, batch].max(axis=1, initial=0)
        scores[batch] = np.inf
        batch.append(scores.argmin())
    assert list(select_queries(model, container(X), 12, diversity=diversity)) == batch


@pytest.mark.parametrize("classes", [3, 4])
@pytest.mark.parametrize("shape", ["ovr", "ovo"])
def test_the_margin_among_many_classes_is_that_of_the_best_two(shape, classes):
    X, y = problem_for(SVC(), classes=classes)
    best = np.sort(np.argsort(SVC(gamma=0.3, tol=1e-9).fit(X, y).decision_function(X))[:, -2:])
    found = margins(SVC(gamma=0.3, tol=1e-9, decision_function_shape=shape).fit(X, y), X)
    for pair in np.unique(best, axis=0):
        alone, rows = SVC(gamma=0.3, tol=1e-9).fit(X[np.isin(y, pair)], y[np.isin(y, pair)]), (best == pair).all(axis=1)
        np.testing.assert_allclose(found[rows], np.abs(alone.decision_function(X[rows])), atol=1e-6)
    scores = np.sort((linear := LinearSVC().fit(X, y)).decision_function(X))
    np.testing.assert_allclose(margins(linear, X), scores[:, -1] - scores[:, -2])


def test_feedback_beats_random_queries_within_four_rounds():
    (X, y), found = load_digits(return_X_y=True), []
    for digit in range(10):
        random, is_relevant = np.random.RandomState(digit), y == digit
        for asks in (True, False):
            learner = ActiveLearner(X).teach([digit, (digit + 1) % 10], [True, False])
            for _ in range(4):
                rows = learner.query(10) if asks else random.choice(len(X), 10, replace=False)
                learner.teach(rows, is_relevant[rows])
            found.append(is_relevant[learner.rank(True, include_taught=True)[:170]].mean())
    assert np.mean(found[::2]) > np.mean(found[1::2]) + 0.05


@pytest.mark.parametrize(
    "container", [np.asarray, sparse.csr_array, lambda X: pd.DataFrame(X, columns=["a", "b", "c"])]
)
def test_a_session_from_no_labels_to_all(container):
    X, y = noisy(60, 3)
    y, learner = np.where(y, "yes", "no"), ActiveLearner(container(X), SVC(tol=1e-9))
    with pytest.raises(NotFittedError):
        learner.rank("yes")
    learner.teach(0, y[0])
    nearest = np.argsort(((X - X[0]) ** 2).sum(axis=1))[1:]
    np.testing.assert_array_equal(learner.rank(y[0])[:10], nearest[:10])
    while (rows := learner.query(7)).size:
        assert not np.isin(rows, learner.rows_).any()
        learner = pickle.loads(pickle.dumps(learner)).teach(rows, y[rows])
    cold = SVC(tol=1e-9).fit(X, y).decision_function(X)
    np.testing.assert_allclose(learner.estimator_.decision_function(container(X)), cold, atol=1e-6)
    np.testing.assert_array_equal(np.round(cold[learner.rank("no", include_taught=True)], 5), np.sort(cold.round(5)))


def test_refits_are_warm_and_a_label_can_be_corrected():
    X, y = noisy(600, 3)
    learner = ActiveLearner(X, SVC(gamma=0.5)).teach(range(598), y[:598]).teach([598], y[[598]])
    assert 2 * learner.estimator_.n_iter_ < SVC(gamma=0.5).fit(X[:599], y[:599]).n_iter_
    assert (len(learner.teach(5, not y[5]).rows_), learner.labels_[5]) == (599, not y[5])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda learner: learner.teach([10], [1]), "no row 10"),
        (lambda learner: learner.teach([0.5], [1]), "positions"),
        (lambda learner: learner.teach([3, 4], [1]), "2 rows, but 1 labels"),
        (lambda learner: learner.teach([3], ["a"]), "all strings or all numbers"),
        (lambda learner: learner.teach([3], [0.5]), "continuous"),
        (lambda learner: learner.query(-1), "not negative"),
        (lambda learner: learner.rank(7), "taught classes"),
        (lambda learner: select_queries(learner.estimator_, learner.pool, diversity=2), "diversity"),
        (lambda learner: ActiveLearner([[np.nan]]), "NaN"),
        (lambda learner: ActiveLearner(np.eye(3), SVC(kernel="precomputed")), "needs features"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(call, message):
    learner = ActiveLearner(np.eye(10)).teach([0, 1], [0, 1])
    with pytest.raises(ValueError, match=message):
        call(learner)
    assert list(learner.rows_) == [0, 1]
