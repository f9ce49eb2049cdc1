"""The structured machine, against enumeration and cvxpy."""

import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV

import structures
import widemargin
from samples import problem_for, reloaded
from widemargin import LinearSVC
from widemargin.structured import (
    Alignment,
    AlignmentModel,
    ChainModel,
    ParseTreeModel,
    StructuredModel,
    StructuredSVM,
    TaxonomyModel,
)

TASKS = {
    "chain": structures.chains,
    "taxonomy": structures.taxonomy,
    "flat-loss": partial(structures.taxonomy, loss="zero_one", fit_intercept=False),
    "parse": structures.parses,
    "local": structures.alignments,
    "local-affine": partial(structures.alignments, affine=True),
    "global": partial(structures.alignments, local=False),
    "global-affine": partial(structures.alignments, local=False, affine=True),
    "decoys": partial(structures.alignments, loss="target"),
}
LARGER = {
    "chain-5": partial(structures.chains, labels=5),
    "chain-17": partial(structures.chains, labels=17, longest=2),
    "chain-long": partial(structures.chains, labels=2, longest=6),
    "parse-4": partial(structures.parses, longest=4),
    "local-5": partial(structures.alignments, longest=5, affine=True),
    "global-5": partial(structures.alignments, longest=5, affine=True, local=False),
}
MODELS = ["chain", "taxonomy", "parse", "global-affine"]


def fitted(name, seed=0, **options):
    task = (TASKS | LARGER)[name](np.random.RandomState(seed))
    return task, StructuredSVM(task.model, **options).fit(task.X, task.y)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", TASKS | LARGER)
def test_decoders_match_enumeration(name, seed):
    task, machine = fitted(name, seed, tol=0.5)
    machine.coef_ = np.random.RandomState(seed).randn(len(machine.coef_))
    score = partial(task.score, machine.model_, machine.weights_)
    found = zip(machine.predict(task.X), machine.slacks(task.X, task.y), machine.losses(task.X, task.y), strict=True)
    for x, truth, (best, slack, loss) in zip(task.X, task.y, found, strict=True):
        assert score(x, best) == pytest.approx(max(score(x, output) for output in task.outputs(machine.model_, x)))
        rivals = task.outputs(machine.model_, x, truth)
        assert slack == pytest.approx(max(task.loss(truth, y) + score(x, y) for y in rivals) - score(x, truth))
        assert loss == task.loss(truth, best)


@pytest.mark.parametrize("name", TASKS)
def test_both_solvers_reach_the_optimum_over_every_constraint(name):
    import cvxpy as cp

    task, machine = fitted(name, tol=0.5)
    weights = np.random.RandomState(0).uniform(0.5, 2, len(task.y))
    w, slacks = cp.Variable(len(machine.coef_)), []
    for x, truth in zip(task.X, task.y, strict=True):
        outputs = task.outputs(machine.model_, x, truth)
        features = task.features(machine, x, [truth, *outputs])
        slacks.append(cp.max(np.array([task.loss(truth, y) for y in outputs]) + (features[1:] - features[0]) @ w))
    optimum = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + 0.7 * weights @ cp.hstack(slacks))).solve(cp.CLARABEL)
    for solver in ("frank_wolfe", "cutting_plane"):
        machine.set_params(C=0.7, solver=solver, tol=1e-9).fit(task.X, task.y, weights)
        assert machine.objective_ == pytest.approx(optimum, rel=1e-6)
        np.testing.assert_allclose(machine.coef_, w.value, atol=2e-3)
        # The certificate holds for a rough solution too.
        machine.set_params(tol=0.1).fit(task.X, task.y, weights)
        objective = machine.coef_ @ machine.coef_ / 2 + 0.7 * weights @ machine.slacks(task.X, task.y)
        assert machine.objective_ == pytest.approx(objective)
        assert objective * (1 - machine.optimality_gap_) <= optimum + 1e-6


def test_plain_classes_give_crammer_and_singers_machine():
    X, y = problem_for(LinearSVC(), classes=4)
    ours = StructuredSVM(TaxonomyModel(fit_intercept=False), tol=1e-10).fit(X, y)
    theirs = LinearSVC(multi_class="crammer_singer", fit_intercept=False, tol=1e-10).fit(X, y)
    np.testing.assert_allclose(ours.weights_["coef"], theirs.coef_, atol=1e-3)


def test_unscaled_features_converge_by_default():
    machine = StructuredSVM().fit(*load_wine(return_X_y=True))
    assert machine.optimality_gap_ <= machine.tol
    assert machine.n_iter_ < 500


class Classes:
    """Three plain classes."""

    def __init__(self, container=np.asarray):
        self.container = container

    def joint_feature(self, x, y):
        return self.container(np.outer(x, np.arange(3) == y).reshape(1, -1))

    def loss(self, y_true, y):
        return y_true != y

    def decode(self, x, w):
        return np.argmax(x @ w.reshape(-1, 3))

    def most_violated(self, x, y_true, w):
        return np.argmax(x @ w.reshape(-1, 3) + (np.arange(3) != y_true))


@pytest.mark.parametrize("container", [np.ravel, sparse.csr_array])
def test_a_custom_model_equals_the_built_in_one(container, tmp_path):
    X, y = problem_for(LinearSVC(), rows=15, classes=3)
    assert isinstance(Classes(), StructuredModel)
    custom = StructuredSVM(Classes(container), C=0.1, tol=1e-9).fit(X, y)
    built_in = StructuredSVM(TaxonomyModel(fit_intercept=False), C=0.1, tol=1e-9).fit(X, y)
    np.testing.assert_allclose(custom.coef_, built_in.coef_, atol=1e-4)
    np.testing.assert_allclose(custom.slacks(X, y), built_in.slacks(X, y), atol=1e-3)
    assert custom.score(X, y) == pytest.approx(built_in.score(X, y) - 1)
    assert pickle.loads(pickle.dumps(custom)).predict(X) == custom.predict(X)
    with pytest.raises(ValueError, match="pickle"):
        custom.save(tmp_path / "model")


@pytest.mark.parametrize(
    ("method", "answer", "error", "message"),
    [
        ("loss", lambda *_: -1, ValueError, "not negative"),
        ("loss", lambda *_: 1 / 0, ZeroDivisionError, "division"),
        ("joint_feature", lambda x, y: np.ones(12 + y), ValueError, "one size"),
        ("joint_feature", lambda x, y: np.full(12, np.nan), ValueError, "NaN"),
        ("most_violated", lambda x, y, w: w.fill(0), ValueError, "read-only"),
    ],
)
def test_a_faulty_custom_model_is_explained(method, answer, error, message):
    model = Classes()
    setattr(model, method, answer)
    with pytest.raises(error, match=message):
        StructuredSVM(model).fit(*problem_for(LinearSVC(), rows=9, classes=3))


@pytest.mark.parametrize("name", MODELS)
def test_weights_act_as_repeated_examples(name):
    task, machine = fitted(name, tol=1e-11)
    counts = np.resize([2, 0, 1, 3], len(task.y))
    rows = np.repeat(np.arange(len(counts)), counts)
    repeated = clone(machine).fit([task.X[row] for row in rows], [task.y[row] for row in rows])
    np.testing.assert_allclose(machine.fit(task.X, task.y, counts).coef_, repeated.coef_, atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_saved_models_predict_the_same(name, tmp_path):
    task, machine = fitted(name)
    for twin in reloaded(machine, tmp_path):
        assert repr(twin) == repr(machine)
        np.testing.assert_equal(twin.predict(task.X), machine.predict(task.X))
    kept = widemargin.load(Path(__file__).parent / "models" / "structured" / f"v2-{name}.wm")
    assert kept.coef_ @ kept.coef_ / 2 + kept.slacks(task.X, task.y).sum() == pytest.approx(kept.objective_)


def words(count, seed=0):
    """Sequences of 20 labels that mostly count upward, with noisy features."""
    random = np.random.RandomState(seed)
    y = [(random.randint(20) + np.arange(random.randint(3, 12))) % 20 for _ in range(count)]
    return [np.eye(20)[labels] + 0.5 * random.randn(len(labels), 20) for labels in y], y


@pytest.mark.parametrize("solver", ["frank_wolfe", "cutting_plane"])
def test_a_chain_learns_its_transitions_on_any_number_of_threads(solver):
    machine = StructuredSVM(ChainModel(), C=0.01, solver=solver, tol=0.01)
    one, three = (clone(machine).set_params(n_jobs=threads).fit(*words(1500)) for threads in (1, 3))
    np.testing.assert_array_equal(one.coef_, three.coef_)
    assert one.score(*words(100, seed=1)) > 0.9


def test_chains_may_be_sparse_empty_or_named_and_searched_over():
    X, y = words(30)
    X, y = [*X, np.empty((0, 20))], [*([f"tag{label:02}" for label in labels] for labels in y), []]
    search = GridSearchCV(StructuredSVM(ChainModel(), tol=1e-6), {"C": [0.1]}, cv=2).fit(X, y)
    twin = clone(search.best_estimator_).fit(list(map(sparse.csr_array, X)), y)
    np.testing.assert_allclose(twin.coef_, search.best_estimator_.coef_, atol=0.01)
    assert list(map(len, twin.predict(X))) == list(map(len, y))


def test_trees_of_any_shape_come_back_as_they_were():
    phrase = ("NP", "the", ("Adj", "old"), ("Adj", "grey"), ("N", "cat"))
    y = [("S", phrase, ("VP", ("V", "sleeps")), "."), ("S", ("VP", ("V", "go")))]
    X = [["the", "old", "grey", "cat", "sleeps", "."], ["go"]]
    machine = StructuredSVM(ParseTreeModel(), C=10).fit(X, y)
    assert machine.predict([*X, ["run"], ["cat", "the"]]) == [*y, ("S", ("VP", ("V", "run"))), None]
    assert machine.score(X, y) == 1


def test_an_unseen_letter_matches_at_no_score():
    machine = StructuredSVM(AlignmentModel(local=False), C=10).fit([("ab", "ab")], [[(0, 0), (1, 1)]])
    assert machine.predict([("a?b", "a!b")]) == [Alignment([(0, 0), (1, 1), (2, 2)])]


@pytest.mark.parametrize("solver", ["frank_wolfe", "cutting_plane"])
def test_an_early_stop_warns(solver):
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        machine = StructuredSVM(ChainModel(), solver=solver, max_iter=2).fit(*words(30))
    assert (machine.n_iter_, machine.fit_status_) == (2, 1)


@pytest.mark.parametrize(
    ("model", "X", "y", "message"),
    [
        (ChainModel(), [[[1], [2]]], [[0]], r"X\[0\] has 2 items"),
        (ChainModel(), [[[1]], [[1, 2]]], [[0], [1]], r"X\[1\] has 2 features"),
        (ChainModel(), [[1, 2]], [[0, 1]], "n_items, n_features"),
        (ChainModel(), [[[np.nan]]], [[0]], "NaN"),
        (ChainModel(), [[[1]]], [], "X has 1 samples, but y has 0"),
        (TaxonomyModel({"a": "b", "b": "a"}), [[1]], ["a"], "cycle"),
        (TaxonomyModel({"a": "b"}), [[1]], ["c"], "'c', which is not in the taxonomy"),
        (TaxonomyModel(loss="hamming"), [[1]], ["c"], "'loss' parameter"),
        (ParseTreeModel(), [["a"]], [("S", "b")], "The words of"),
        (ParseTreeModel(), ["a b"], [("S", "a", "b")], "list of words"),
        (ParseTreeModel(), [["a"]], [("S",)], "A tree is"),
        (AlignmentModel(), [("ab", "ab")], [[(1, 0), (0, 1)]], "not a possible output"),
        (AlignmentModel(), [("ab", "ab")], [[(0, 2)]], "not a possible output"),
        (AlignmentModel(), [("ab",)], [[]], "at least one target"),
        (AlignmentModel(loss="target"), [("ab", "ab")], [[]], "decoys"),
        (ChainModel, [[[1]]], [[0]], "'model' parameter"),
    ],
)
def test_bad_input_is_explained(model, X, y, message):
    with pytest.raises(ValueError, match=message):
        StructuredSVM(model).fit(X, y)
