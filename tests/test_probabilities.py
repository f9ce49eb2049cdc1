"""``probability=True`` on the kernel classifiers."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss

from samples import column, noisy, problem_for
from widemargin import SVC, NuSVC


def assert_agreement(model, X):
    shares, values = model.predict_proba(X), model.decision_function(X)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[shares.argmax(axis=1)], model.predict(X))
    np.testing.assert_array_equal(values.argmax(axis=1) if values.ndim == 2 else values > 0, shares.argmax(axis=1))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("machine", [SVC, NuSVC])
def test_log_loss_matches_scikit_learns_calibration(machine, classes):
    X, y = problem_for(machine(), rows=3000, classes=classes)
    ours = machine(probability=True).fit(X[:800], y[:800])
    theirs = CalibratedClassifierCV(machine(), ensemble=False).fit(X[:800], y[:800])
    assert log_loss(y[800:], ours.predict_proba(X[800:])) <= 1.02 * log_loss(y[800:], theirs.predict_proba(X[800:]))
    assert_agreement(ours, X)


def test_two_rows_agree_and_are_right():
    model = SVC(probability=True).fit(column(-4, 4), [0, 1])
    assert list(model.predict(column(-4, 4))) == [0, 1]
    assert_agreement(model, column(-4, -1, 1, 4))


def test_balanced_weights_on_skewed_classes_agree():
    X, _ = noisy(600, 2)
    y = X[:, 0] + noisy(600, 1, seed=1)[0][:, 0] > 2
    model = SVC(probability=True, class_weight="balanced").fit(X, y)
    assert_agreement(model, X)
    assert model.predict(X[y]).mean() > 0.7


def test_labels_without_signal_get_their_frequencies():
    X, y = noisy(500, 5)[0], np.random.RandomState(3).rand(500) < 0.2
    shares = SVC(probability=True, C=100).fit(X, y).predict_proba(noisy(100, 5, seed=4)[0])
    np.testing.assert_allclose(shares[:, 1].mean(), y.mean(), atol=0.03)
