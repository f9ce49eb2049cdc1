"""`SVC(multi_class=...)`, several labels and several outputs, against binary machines that are fitted one at a time."""

from itertools import combinations

import numpy as np
import pytest
import sklearn.svm
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import log_loss
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor

from samples import noisy, problem_for
from widemargin import SVC, SVR, NuSVR
from widemargin.model_selection import GridSearchCV

TIGHT = {"gamma": 0.3, "tol": 1e-9}
X, y = problem_for(SVC(), rows=150, classes=5)
NEW = noisy(400, 4, seed=7)[0]
WEIGHTS = np.random.RandomState(0).randint(0, 3, len(y))
LABELS = np.column_stack([y > 1, y % 2 == 0, X[:, 0] > 1])


def walk(values, order):
    """Platt's graph, on a row of one-vs-one values."""
    left, numbers = list(order), {pair: at for at, pair in enumerate(combinations(range(len(order)), 2))}
    while len(left) > 1:
        first, second = sorted((left[0], left[-1]))
        left.remove(second if values[numbers[first, second]] > 0 else first)
    return left[0]


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_one_vs_rest_is_scikit_learns_wrapper(kernel):
    theirs = OneVsRestClassifier(SVC(kernel=kernel, **TIGHT)).fit(X, y)
    ours = SVC(kernel=kernel, multi_class="ovr", **TIGHT).fit(X, y)
    np.testing.assert_allclose(ours.objective_, [one.objective_[0] for one in theirs.estimators_], rtol=1e-8)
    np.testing.assert_allclose(ours.decision_function(NEW), theirs.decision_function(NEW), atol=1e-6)
    np.testing.assert_array_equal(ours.predict(NEW), ours.decision_function(NEW).argmax(axis=1))
    assert kernel == "linear" or set(ours.support_) == {row for one in theirs.estimators_ for row in one.support_}
    assert ours.dual_coef_.shape == (5, ours.n_support_.sum())


@pytest.mark.parametrize("order", [None, [3, 0, 4, 2, 1]])
def test_the_graph_walks_scikit_learns_pairs(order):
    values = sklearn.svm.SVC(decision_function_shape="ovo", **TIGHT).fit(X, y).decision_function(NEW)
    model = SVC(multi_class="dag", class_order=order, **TIGHT).fit(X, y)
    np.testing.assert_array_equal(model.predict(NEW), [walk(row, order or range(5)) for row in values])
    np.testing.assert_array_equal(model.predict(NEW), model.decision_function(NEW).argmax(axis=1))
    votes = SVC(**TIGHT).fit(X, y).decision_function(NEW).round()
    is_unbeaten = votes.max(axis=1) == 4
    np.testing.assert_array_equal(model.predict(NEW)[is_unbeaten], votes.argmax(axis=1)[is_unbeaten])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_lazy_kernel_values_give_the_same_walk(container):
    images, digits = load_digits(return_X_y=True)
    order, new = [7, 2, 9, 0, 4, 1, 8, 3, 6, 5], np.vstack([images, (images + images[::-1]) / 2, 1e30 * images[:1]])
    model = SVC(multi_class="dag", class_order=order, decision_function_shape="ovo").fit(container(images), digits)
    expected = [walk(row, order) for row in model.decision_function(container(new))]
    np.testing.assert_array_equal(model.predict(container(new)), expected)


@pytest.mark.parametrize("decoding", ["hinge", "hamming"])
@pytest.mark.parametrize("code", ["dense", "sparse"])
def test_a_code_decodes_its_columns_machines(code, decoding):
    model = SVC(multi_class="ecoc", code=code, decoding=decoding, **TIGHT).fit(X, y, WEIGHTS)
    machines = [SVC(**TIGHT).fit(X, signs[y] > 0, WEIGHTS * abs(signs[y])) for signs in model.code_.T]
    margins = np.column_stack([one.decision_function(NEW) for one in machines])[:, None] * model.code_
    losses = np.maximum(1 - margins, 0) if decoding == "hinge" else (1 - np.sign(margins)) / 2
    np.testing.assert_allclose(model.decision_function(NEW), -losses.sum(axis=2), atol=1e-5)
    np.testing.assert_array_equal(model.predict(NEW), model.decision_function(NEW).argmax(axis=1))


def test_codes_hold_one_vs_rest_and_voting():
    own = np.eye(5, dtype=int)
    by_code = SVC(multi_class="ecoc", code=2 * own - 1, **TIGHT).fit(X, y)
    np.testing.assert_array_equal(by_code.predict(NEW), SVC(multi_class="ovr", **TIGHT).fit(X, y).predict(NEW))
    pairs = np.array([own[a] - own[b] for a, b in combinations(range(5), 2)]).T
    by_code = SVC(multi_class="ecoc", code=pairs, decoding="hamming", **TIGHT).fit(X, y)
    np.testing.assert_array_equal(by_code.predict(NEW), SVC(**TIGHT).fit(X, y).predict(NEW))


@pytest.mark.parametrize(
    ("classes", "code", "columns", "distance"),
    [(3, "dense", 3, 2), (7, "exhaustive", 63, 32), (26, "dense", 48, 19), (4, "sparse", 6, 1), (26, "sparse", 71, 5)],
)
def test_designed_codes(classes, code, columns, distance):
    words = SVC(multi_class="ecoc", code=code).fit(np.eye(classes), np.arange(classes)).code_
    assert words.shape == (classes, columns)
    assert (words.max(axis=0) - words.min(axis=0) == 2).all()
    assert len({tuple(column) for column in [*words.T, *-words.T]}) == 2 * columns
    assert pdist(words, lambda a, b: (a * b < 0).sum()).min() >= distance


@pytest.mark.parametrize("method", ["ovr", "dag", "ecoc"])
def test_probabilities_are_calibrated_and_agree_with_the_label(method):
    centres = 1.5 * np.array([[0, 0], [2, 0], [0, 2], [2, 2]])
    rows, classes = make_blobs(2600, centers=centres, random_state=0)
    model = SVC(multi_class=method, probability=True).fit(rows[:600], classes[:600])
    found, truth = model.predict_proba(rows[600:]), np.exp(-((rows[600:, None] - centres) ** 2).sum(axis=2) / 2)
    assert log_loss(classes[600:], found) < log_loss(classes[600:], truth / truth.sum(axis=1)[:, None]) + 0.1
    np.testing.assert_allclose(found.sum(axis=1), 1)
    np.testing.assert_array_equal(model.predict(rows[600:]), found.argmax(axis=1))
    np.testing.assert_array_equal(model.decision_function(rows[600:]).argmax(axis=1), found.argmax(axis=1))


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 1, 1: 3}])
@pytest.mark.parametrize("container", [np.asarray, np.uint8, sparse.csr_array])
def test_several_labels_are_a_machine_each(container, class_weight):
    model = SVC(class_weight=class_weight, **TIGHT)
    expected = np.column_stack([model.fit(X, 1 * label, WEIGHTS).decision_function(NEW) for label in LABELS.T])
    model.fit(X, container(LABELS), WEIGHTS)
    np.testing.assert_allclose(model.decision_function(NEW), expected, atol=1e-6)
    np.testing.assert_array_equal(model.predict(NEW), (expected > 0).astype(container(LABELS).dtype), strict=True)
    assert model.fit(X, y).predict(NEW).shape == (400,)


def test_labels_that_never_vary_and_their_probabilities():
    model = SVC(probability=True).fit(X, np.column_stack([y > 1, y > 9, y < 9]))
    assert model.predict(NEW)[:, 1:].tolist() == [[False, True]] * 400
    np.testing.assert_array_equal(model.predict_proba(NEW) > 0.5, model.predict(NEW))
    np.testing.assert_allclose(
        model.predict_proba(NEW)[:, 0], SVC(probability=True).fit(X, y > 1).predict_proba(NEW)[:, 1], atol=0.02
    )


@pytest.mark.parametrize("machine", [SVR, NuSVR])
def test_several_outputs_are_a_machine_each(machine):
    targets = np.column_stack([y, np.sin(X[:, 1]), np.full(len(y), 3.0)])
    expected = MultiOutputRegressor(machine(**TIGHT)).fit(X, targets, WEIGHTS).predict(NEW)
    model = machine(probability=True, **TIGHT).fit(X, targets, WEIGHTS)
    np.testing.assert_allclose(model.predict(NEW), expected, atol=1e-6)
    assert model.predict_interval(NEW)[0].shape == (400, 3)


@pytest.mark.parametrize(("model", "target"), [(SVC(multi_class="ovr"), y), (SVC(), LABELS), (SVR(), 1.0 * LABELS)])
def test_warm_starts_and_searches(model, target):
    search = GridSearchCV(model, {"C": [1e-3, 10.0]}, cv=3).fit(X, target)
    assert search.best_params_ == {"C": 10.0}
    model = search.best_estimator_.set_params(warm_start=True)
    cold = model.n_iter_.sum()
    assert model.fit(X, target).n_iter_.sum() < cold / 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"multi_class": "dag", "class_order": [0, 1, 2, 3, 3]}, "each of the 5 classes once"),
        ({"multi_class": "dag", "class_order": list("abcde")}, "each of the 5 classes once"),
        ({"multi_class": "ovr", "decision_function_shape": "ovo"}, "fits no pairs"),
        ({"code": np.eye(4)}, "4 rows, but y has 5"),
        ({"code": np.eye(5)}, "column 0 lacks"),
        ({"code": 2 * np.eye(5)}, "matrix of -1, 0 and 1"),
        ({"code": [[1], [1], [-1], [-1], [1]]}, "Row 1 of code repeats"),
        ({"code": [[0], [1], [-1], [-1], [1]]}, "Row 0 of code is all zeros"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        SVC(**{"multi_class": "ecoc", **options}).fit(X, y)


def test_too_many_classes_or_values_are_refused():
    with pytest.raises(ValueError, match="at most 12 classes"):
        SVC(multi_class="ecoc", code="exhaustive").fit(np.eye(13), np.arange(13))
    with pytest.raises(ValueError, match="columns of 0 and 1"):
        SVC().fit(X, np.column_stack([y, y]))
