"""``probability=True`` on every kind of machine."""

import pickle
from functools import partial

import numpy as np
import pytest
from libsvm import svmutil
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel

from commands import problem
from samples import column, noisy, problem_for
from widemargin import SVC, SVR, LinearOneClassSVM, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM
from widemargin.io import load_libsvm_model

JOINT = partial(LinearSVC, multi_class="crammer_singer")


def assert_agreement(model, X):
    shares, values = model.predict_proba(X), model.decision_function(X)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_array_equal(model.classes_[shares.argmax(axis=1)], model.predict(X))
    np.testing.assert_array_equal(values.argmax(axis=1) if values.ndim == 2 else values > 0, shares.argmax(axis=1))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("machine", [SVC, NuSVC, LinearSVC, JOINT])
def test_log_loss_matches_scikit_learns_calibration(machine, classes):
    X, y = problem_for(machine(), rows=3000, classes=classes)
    ours = machine(probability=True).fit(X[:800], y[:800])
    theirs = CalibratedClassifierCV(machine(), ensemble=False).fit(X[:800], y[:800])
    assert log_loss(y[800:], ours.predict_proba(X[800:])) <= 1.02 * log_loss(y[800:], theirs.predict_proba(X[800:]))
    assert_agreement(ours, X)


@pytest.mark.parametrize("machine", [SVC, LinearSVC, JOINT])
def test_two_rows_agree_and_are_right(machine):
    model = machine(probability=True).fit(column(-4, 4), [0, 1])
    assert list(model.predict(column(-4, 4))) == [0, 1]
    assert_agreement(model, column(-4, -1, 1, 4))


@pytest.mark.parametrize("machine", [SVC, LinearSVC])
def test_balanced_weights_on_skewed_classes_agree(machine):
    X, _ = noisy(600, 2)
    y = X[:, 0] + noisy(600, 1, seed=1)[0][:, 0] > 2
    model = machine(probability=True, class_weight="balanced").fit(X, y)
    assert_agreement(model, X)
    assert model.predict(X[y]).mean() > 0.7


def test_labels_without_signal_get_their_frequencies():
    X, y = noisy(500, 5)[0], np.random.RandomState(3).rand(500) < 0.2
    shares = SVC(probability=True, C=100).fit(X, y).predict_proba(noisy(100, 5, seed=4)[0])
    np.testing.assert_allclose(shares[:, 1].mean(), y.mean(), atol=0.03)


@pytest.mark.parametrize("machine", [SVC, LinearSVC, JOINT])
def test_a_class_of_one_row_or_of_no_weight_does_no_harm(machine):
    X, y = problem_for(machine(), 200, classes=4)
    y[0] = 4
    model = machine(probability=True).fit(X, y, sample_weight=y != 1)
    assert_agreement(model, X)
    assert model.predict_proba(X)[:, 1].max() < 1e-6
    assert model.score(X[y != 1], y[y != 1]) > 0.6


def test_calibration_moves_only_the_intercepts_and_only_if_there_are_any():
    X, y = problem_for(LinearSVC(), 200, classes=3)
    plain, calibrated = (LinearSVC(probability=on, fit_intercept=False).fit(X, y) for on in (False, True))
    np.testing.assert_array_equal(plain.decision_function(X), calibrated.decision_function(X))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(calibrated)).predict_proba(X), calibrated.predict_proba(X))
    with pytest.raises(NotFittedError, match="probability=False"):
        calibrated.set_params(probability=False).fit(X, y).set_params(probability=True).predict_proba(X)


@pytest.mark.parametrize("machine", [SVR, NuSVR, LinearSVR])
def test_intervals_cover_laplace_noise_whatever_the_outliers(machine):
    random = np.random.RandomState(0)
    X = random.uniform(-1, 1, (6000, 2))
    y = X[:, 0] + random.laplace(0, 0.3, 6000)
    y[:3] = 40
    model = machine(probability=True).fit(X[:2000], y[:2000])
    assert model.noise_scale_ == pytest.approx(0.3, rel=0.07)
    lower, upper = model.predict_interval(X[2000:], coverage=0.8)
    assert np.mean((lower < y[2000:]) & (y[2000:] < upper)) == pytest.approx(0.8, abs=0.03)
    assert not hasattr(machine(), "predict_interval")


@pytest.mark.usefixtures("_serial_libsvm")
@pytest.mark.parametrize("kernel", ["rbf", partial(rbf_kernel, gamma=0.3)], ids=["built-in", "callable"])
def test_one_class_probabilities_are_libsvms(kernel):
    X, new = noisy(500, 2)[0], 1.5 * noisy(300, 2, seed=1)[0]
    peer = svmutil.svm_train(np.ones(500), X, "-s 2 -g 0.3 -n 0.3 -b 1 -e 1e-6 -q")
    expected = np.array(svmutil.svm_predict([], new, peer, "-b 1 -q")[2])
    model = OneClassSVM(kernel=kernel, gamma=0.3, nu=0.3, tol=1e-6, probability=True).fit(X)
    # Rows on the boundary count as inside here, which moves the marks by a few rows.
    assert abs(model.predict_proba(new)[:, ::-1] - expected).max() < 0.1001
    assert abs(model.predict_proba(new)[:, ::-1] - expected).mean() < 0.01


@pytest.mark.usefixtures("_serial_libsvm", "_seeded_c_library")
def test_a_libsvm_model_with_unsorted_labels_keeps_its_probabilities(tmp_path):
    X, y = problem((7, 3, 5, -4))
    svmutil.svm_save_model(path := str(tmp_path / "model"), svmutil.svm_train(y, X, "-b 1 -q"))
    peer = svmutil.svm_load_model(path)
    expected = np.array(svmutil.svm_predict([], X, peer, "-b 1 -q")[2])[:, np.argsort(peer.get_labels())]
    np.testing.assert_allclose(load_libsvm_model(path).predict_proba(X), expected, atol=1e-6)


@pytest.mark.parametrize("machine", [OneClassSVM, LinearOneClassSVM])
def test_one_class_probabilities_agree_with_the_label_and_count_weights_as_rows(machine):
    X, weights = noisy(90, 2)[0] + 3, np.arange(90) % 3
    model = machine(probability=True, tol=1e-8).fit(X, sample_weight=weights)
    np.testing.assert_array_equal(2 * model.predict_proba(X).argmax(axis=1) - 1, model.predict(X))
    repeated = machine(probability=True, tol=1e-8).fit(X.repeat(weights, axis=0))
    np.testing.assert_allclose(model.density_marks_, repeated.density_marks_, rtol=1e-3, atol=1e-3)
