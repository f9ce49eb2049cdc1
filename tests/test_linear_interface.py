"""The linear machines' parameters, attributes, inputs and controls."""

import pickle

import numpy as np
import pytest
import sklearn.svm
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from samples import CONTAINERS, noisy, output, problem_for
from widemargin import LinearOneClassSVM, LinearSVC, LinearSVR, l1_min_c

MODELS = {
    "squared-hinge": LinearSVC,
    "hinge": lambda **options: LinearSVC(loss="hinge", **options),
    "l1": lambda **options: LinearSVC(penalty="l1", **options),
    "crammer-singer": lambda **options: LinearSVC(multi_class="crammer_singer", **options),
    "regression": LinearSVR,
    "one-class": LinearOneClassSVM,
}


@pytest.mark.parametrize("machine", [LinearSVC, LinearSVR])
def test_defaults_are_scikit_learns_but_for_the_intercept(machine):
    ours, theirs = machine().get_params(), getattr(sklearn.svm, machine.__name__)().get_params()
    assert {name for name in theirs if ours[name] != theirs[name]} == {"intercept_scaling"}


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("machine", "options"),
    [
        (LinearSVC, {}),
        (LinearSVC, {"loss": "hinge"}),
        (LinearSVC, {"penalty": "l1"}),
        (LinearSVC, {"multi_class": "crammer_singer"}),
        (LinearSVC, {"class_weight": {0: 3.0}}),
        (LinearSVC, {"fit_intercept": False}),
        (LinearSVR, {"epsilon": 0.1}),
        (LinearSVR, {"loss": "squared_epsilon_insensitive"}),
    ],
    ids=str,
)
def test_a_numeric_intercept_scaling_gives_liblinears_model(machine, options, classes):
    options = {"intercept_scaling": 2.0, "C": 0.5, "tol": 1e-7, "max_iter": 10**6, "random_state": 0, **options}
    ours = machine(**options)
    X, y = problem_for(ours, classes=classes)
    theirs = getattr(sklearn.svm, machine.__name__)(**options).fit(X + 0.5, y)
    ours.fit(X + 0.5, y)
    for name in ("coef_", "intercept_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4, strict=True)
    np.testing.assert_allclose(output(ours, X), output(theirs, X), atol=1e-3, strict=True)
    # Where two classes' functions are the same constant, rounding picks between them: either is right.
    if output(theirs, X).ndim == 2:
        scores = theirs.decision_function(X)
        np.testing.assert_allclose(scores[np.arange(len(X)), ours.predict(X)], scores.max(axis=1), atol=1e-4)
    else:
        np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-3)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("name", MODELS)
def test_every_container_gives_the_same_model(name, container):
    reference = MODELS[name]()
    X, y = problem_for(reference, rows=150, classes=3)
    X = np.round(4 * X).clip(0)
    model = MODELS[name]().fit(CONTAINERS[container](X), y)
    np.testing.assert_allclose(output(model, CONTAINERS[container](X)), output(reference.fit(X, y), X), atol=1e-5)


@pytest.mark.parametrize("shape", [(40_000, 10), (1500, 400)])
@pytest.mark.parametrize("name", MODELS)
def test_the_thread_count_never_changes_a_bit(name, shape):
    X, y = problem_for(MODELS[name](), *shape, classes=3)
    X = np.abs(X) if name == "one-class" else X / 10
    first, *others = (MODELS[name](n_jobs=jobs, tol=1e-2).fit(X, y) for jobs in (1, 2, 5))
    for model in others:
        np.testing.assert_array_equal(model.coef_, first.coef_)


@pytest.mark.parametrize("solver", ["auto", "dual_cd", "interior_point"])
@pytest.mark.parametrize("max_iter", [0, 1, 2])
@pytest.mark.parametrize("name", MODELS)
def test_max_iter_is_obeyed_and_reported(name, max_iter, solver):
    unsupported = (name, solver) in [("l1", "dual_cd"), ("l1", "interior_point"), ("crammer-singer", "interior_point")]
    model = MODELS[name](max_iter=max_iter, solver=solver, tol=1e-9)
    X, y = problem_for(model, rows=300, classes=3)
    with pytest.raises(ValueError, match=r"needs|does not") if unsupported else pytest.warns(ConvergenceWarning):
        model.fit(X + 1, y)
    assert unsupported or (model.n_iter_ == max_iter and model.fit_status_ == 1)


@pytest.mark.parametrize("name", MODELS)
def test_a_fit_stopped_by_max_time_can_be_continued(name):
    model = MODELS[name](max_time=1e-9, warm_start=True)
    X, y = problem_for(model, rows=3000, features=30, classes=3)
    with pytest.warns(ConvergenceWarning, match="max_time"):
        model.fit(X + 1, y)
    model = pickle.loads(pickle.dumps(model)).set_params(max_time=None).fit(X + 1, y)
    cold = MODELS[name]().fit(X + 1, y)
    np.testing.assert_allclose(model.objective_, cold.objective_, rtol=2e-4)
    assert model.fit(X + 1, y).n_iter_ < cold.n_iter_


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("scaling", [None, 0.1])
@pytest.mark.parametrize("loss", ["squared_hinge", "logistic", "squared"])
def test_l1_min_c_is_where_the_first_weight_appears(loss, scaling, classes):
    X, y = problem_for(LinearSVC(), rows=101, classes=classes)
    X, y = X[y + np.arange(101) % 3 > 0] + 1, y[y + np.arange(101) % 3 > 0]
    least = l1_min_c(X, y, loss=loss, intercept_scaling=scaling)
    fit = lambda C: LinearSVC("l1", loss, C=C, intercept_scaling=scaling).fit(X, y)  # noqa: E731
    assert not fit(0.999 * least).coef_.any()
    assert fit(1.001 * least).coef_.any()


def test_l1_min_c_matches_scikit_learns():
    X, y = noisy(50, 4)
    assert l1_min_c(X, y, loss="log", intercept_scaling=1.0) == pytest.approx(sklearn.svm.l1_min_c(X, y, loss="log"))


def test_predictions_follow_the_public_weights():
    X, y = noisy(50, 4)
    model = LinearSVC(penalty="l1", C=0.05).fit(X, y)
    expected = X @ model.coef_[0] + model.intercept_
    assert sparse.issparse(model.sparsify().coef_)
    np.testing.assert_allclose(model.decision_function(X), expected)
    model.densify().coef_ *= 0
    np.testing.assert_allclose(model.decision_function(X), model.intercept_[0])


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("classes", [2, 3, 11])
@pytest.mark.parametrize("rows", [1, 5, 1200])
def test_decisions_are_products_in_every_container_and_batch(container, classes, rows):
    X, y = problem_for(LinearSVC(), 1200, 23, classes)
    model, X = LinearSVC(tol=0.1).fit(X, y), np.rint(3 * X[:rows]).clip(0)
    expected = X @ model.coef_.T + model.intercept_
    found = model.decision_function(CONTAINERS[container](X))
    np.testing.assert_allclose(found.reshape(expected.shape), expected, atol=1e-12)
    np.testing.assert_array_equal(model.decision_function(CONTAINERS[container](X[:1])), found[:1])


@pytest.mark.parametrize("labels", [(False, True), (7, -3), (0.0, 2.0), (1, 5, 9)])
def test_many_labels_are_read_like_few(labels):
    X = noisy(3000, 2)[0]
    y = np.array(labels)[np.digitize(X[:, 0], [0, 1][: len(labels) - 1])]
    model = LinearSVC(C=100).fit(X, y)
    np.testing.assert_array_equal(model.classes_, np.unique(y), strict=True)
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize(("label", "cause"), [(0.5, "continuous"), (np.inf, "infinity"), (np.nan, "NaN")])
def test_a_bad_label_among_many_is_refused(label, cause):
    with pytest.raises(ValueError, match=cause):
        LinearSVC().fit(noisy(3000, 2)[0], np.tile([0, label], 1500))


def test_support_vectors_are_the_rows_within_the_margin():
    X, y = noisy(300, 3)
    model = LinearSVC(loss="hinge").fit(X, y)
    margins = np.where(y, 1, -1) * model.decision_function(X)
    np.testing.assert_array_equal(model.support_, np.flatnonzero(margins < 1 + 1e-7))
    assert model.margin_[0] == pytest.approx(1 / np.linalg.norm(model.coef_))


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_duals_name_their_rows_when_row_lengths_vary(loss):
    random = np.random.RandomState(0)
    X = sparse.csr_array(random.randn(5000, 60) * (random.rand(5000, 60) < 0.4 * random.rand(5000, 1)))
    y = X @ random.randn(60) + random.randn(5000) > 0
    model = LinearSVC(loss=loss, tol=1e-9, warm_start=True).fit(X, y)
    np.testing.assert_allclose(model.dual_coef_ @ X[model.support_], model.coef_, atol=1e-3)
    cold_steps = model.n_iter_
    assert model.fit(X, y).n_iter_ < cold_steps
