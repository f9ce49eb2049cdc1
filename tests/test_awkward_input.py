"""Weights, scales, sparse oddities and bad values on which other SVM libraries go wrong."""

import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import is_classifier

from oracles import kkt_gap
from samples import ESTIMATORS, KERNEL_MACHINES, column, noisy, output, problem_for
from widemargin import SVC, SVDD, SVR, LinearOneClassSVM, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM, PegasosSVC

CLASSIFIERS = [SVC, NuSVC, LinearSVC, PegasosSVC]


@pytest.mark.parametrize("kernel", ["linear", "precomputed", lambda A, B: A @ B.T])
def test_zero_weights_do_not_shift_the_support(kernel):
    X, new = column(9, 8, -2, -1, 1, 2), column(-3, 3)
    X, new = (X @ X.T, new @ X.T) if kernel == "precomputed" else (X, new)
    model = SVC(kernel=kernel, C=10).fit(X, [0, 1, 0, 0, 1, 1], sample_weight=[0, 0, 1, 1, 1, 1])
    assert list(model.support_) == [3, 4]
    np.testing.assert_allclose(model.decision_function(new), [-3, 3])


@pytest.mark.parametrize("absent", [0, 1, 3])
@pytest.mark.parametrize(
    "model",
    [
        SVC(),
        NuSVC(),
        SVC(probability=True),
        LinearSVC(),
        LinearSVC(multi_class="crammer_singer"),
        PegasosSVC(alpha=0.1),
    ],
    ids=str,
)
def test_a_class_of_zero_weight_is_kept_but_never_predicted(model, absent):
    X, y = problem_for(model, rows=120, classes=4)
    expected = model.fit(X[y != absent], y[y != absent]).predict(X)
    np.testing.assert_array_equal(model.fit(X, y, sample_weight=y != absent).predict(X), expected)
    assert list(model.classes_) == [0, 1, 2, 3]


@pytest.mark.parametrize("weight", [np.nan, -1, np.inf])
@pytest.mark.parametrize("machine", ESTIMATORS)
def test_a_bad_weight_is_named_by_row(machine, weight):
    weights = np.ones(80)
    weights[17] = weight
    model = machine(class_weight="balanced") if is_classifier(machine()) else machine()
    with pytest.raises(ValueError, match="row 17"):
        model.fit(*problem_for(model), sample_weight=weights)


@pytest.mark.parametrize("machine", [SVC, LinearSVC])
def test_weights_count_as_rows_in_scale_and_in_balance(machine):
    X, y, counts = column(0, 1, 2, 3, 4, 10), np.array([0, 0, 1, 0, 1, 1]), [5, 1, 1, 1, 1, 1]
    weighted = machine(class_weight="balanced", tol=1e-9).fit(X, y, sample_weight=counts)
    repeated = machine(class_weight="balanced", tol=1e-9).fit(X.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-7)


def test_nu_svc_class_weights_act_as_sample_weights():
    X, y = noisy(100, 2)
    by_class, by_row = NuSVC(nu=0.4, class_weight={0: 1, 1: 3}).fit(X, y), NuSVC(nu=0.4).fit(X, y, 1 + 2 * y)
    np.testing.assert_array_equal(by_class.decision_function(X), by_row.decision_function(X))


@pytest.mark.parametrize("size", [30_000, 120_000])
def test_a_large_shared_feature_under_a_polynomial(size):
    X = np.array([[3.0, size], [5.0, size]])
    np.testing.assert_allclose(
        SVC(kernel="poly", degree=2, gamma=1).fit(X, [0, 1]).decision_function(X), [-1, 1], atol=1e-4
    )


def test_unscaled_problems_reach_their_known_optima():
    X, y = noisy(60, 2)
    assert SVC(kernel="linear").fit(X * 1000, y).objective_[0] == pytest.approx(19.48525, abs=1e-5)
    X = np.random.RandomState(0).uniform(0, 100, (40, 2))
    assert SVC(kernel="poly", gamma=1).fit(X, np.arange(40) % 2).objective_[0] == pytest.approx(38.234506, abs=1e-5)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("shift", "dtype"), [(1e4, np.float32), (1.7e9, np.float64)])
@pytest.mark.parametrize(
    "model",
    [
        *(machine() for machine in KERNEL_MACHINES),
        SVC(kernel="laplacian"),
        SVC(kernel="linear"),
        NuSVR(kernel="linear"),
        LinearSVC(),
        LinearSVR(),
    ],
    ids=str,
)
def test_a_shift_of_the_features_changes_nothing(model, shift, dtype, container):
    X, y = problem_for(model, rows=100, features=3)
    X = np.round(X * 8) / 8
    expected = output(model.set_params(tol=1e-7).fit(X, y), X)
    shifted = container((X + shift).astype(dtype))
    # w.x + b cancels terms of the shift's size, each rounded to float64.
    rounding = 64 * np.spacing(shift) if getattr(model, "kernel", "linear") == "linear" else 0
    np.testing.assert_allclose(output(model.fit(shifted, y), shifted), expected, atol=1e-5 + rounding)


def test_the_intercept_is_free():
    X, y = column(98, 99, 101, 102), [0, 0, 1, 1]
    assert LinearSVC().fit(X, y).score(X, y) == 1
    model = LinearSVC(loss="hinge").fit(X, y)
    np.testing.assert_allclose([model.coef_[0, 0], model.intercept_[0]], [1, -100], rtol=1e-6)


def test_extreme_scales_are_solved_or_named():
    with pytest.raises(ValueError, match="scale"):
        LinearSVC().fit(column(-1e90, 1e90, 2e90), [0, 1, 1])
    with pytest.raises(ValueError, match="scale"):
        LinearSVC().fit(column(-1e-170, 1e-170), [0, 1])
    assert LinearSVC().fit(column(-1e-140, 1e-140), [0, 1]).coef_[0, 0] == pytest.approx(4e-140, rel=1e-9, abs=0)
    X, y = noisy(200, 3)
    for scale in (1e-100, 1e100):
        np.testing.assert_allclose(
            SVC(tol=1e-7).fit(X * scale, y).decision_function(X * scale),
            SVC(tol=1e-7).fit(X, y).decision_function(X),
            atol=1e-5,
        )


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_a_column_of_nanosecond_timestamps(loss):
    X, y = noisy(500, 3)
    stamped = np.column_stack([X, 1.7e18 + 1e16 * np.random.RandomState(1).rand(500)])
    assert LinearSVC(loss=loss).fit(stamped, y).objective_[0] <= LinearSVC(loss=loss).fit(X, y).objective_[0] * 1.0002


def test_an_infeasible_nu_gives_its_limit():
    X, y = column(*range(10)), [0] * 8 + [1] * 2
    with pytest.raises(ValueError, match=r"at most 0\.4\."):
        NuSVC(nu=0.5).fit(X, y)
    assert kkt_gap(NuSVC(nu=0.4).fit(X, y), X, y) <= 1e-3


@pytest.mark.parametrize("nu", [1e-6, 0.01, 0.3, 1.0])
@pytest.mark.parametrize("machine", [OneClassSVM, SVDD, LinearOneClassSVM])
def test_at_most_a_share_nu_is_outside(machine, nu):
    X = np.random.RandomState(0).rand(300, 2)
    assert nu - 0.1 <= np.mean(machine(nu=nu).fit(X).predict(X) < 0) <= nu


def test_tiny_targets_are_fitted_as_well_as_large_ones():
    X, y = problem_for(SVR())
    np.testing.assert_allclose(
        SVR(C=1e-6, epsilon=1e-7).fit(X, y * 1e-6).predict(X) * 1e6, SVR().fit(X, y).predict(X), atol=1e-2
    )


@pytest.mark.parametrize("machine", ESTIMATORS)
def test_untidy_read_only_csr_is_read_like_its_dense_form_and_left_alone(machine):
    X, y = problem_for(machine(), rows=60, features=30)
    tidy = sparse.csr_array(np.round(X * 4).clip(3) - 3)
    backward = np.concatenate(
        [np.arange(a, b)[::-1] for a, b in zip(tidy.indptr, tidy.indptr[1:], strict=False)]
    ).repeat(2)
    untidy = sparse.csr_array((tidy.data[backward] / 2, tidy.indices[backward], tidy.indptr * 2), tidy.shape)
    for array in (untidy.data, untidy.indices, untidy.indptr):
        array.flags.writeable = False
    np.testing.assert_allclose(
        output(machine().fit(untidy, y), untidy), output(machine().fit(tidy, y), tidy), atol=1e-9
    )
    np.testing.assert_array_equal(untidy.indices, tidy.indices[backward])


@pytest.mark.parametrize("index", [-1, 4, 2**30])
@pytest.mark.parametrize("machine", ESTIMATORS)
def test_an_index_out_of_range_is_refused(machine, index):
    X, y = problem_for(machine())
    model, X = machine().fit(X, y), sparse.csr_array(X)
    X.indices[9] = index
    for call in (lambda: model.predict(X), lambda: model.fit(X, y)):
        with pytest.raises(ValueError, match=f"row 2 has column index {index}"):
            call()


def test_a_model_without_support_vectors_predicts():
    model = SVR().fit(column(1, 2, 3), [0.50, 0.52, 0.58])
    np.testing.assert_allclose(model.predict(column(0, 9)), 0.54)
    assert model.dual_coef_.shape == (1, 0)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("machine", [machine for machine in ESTIMATORS if machine is not NuSVC])
def test_all_zero_features_give_a_constant(machine, container):
    X, y = container(np.zeros((30, 12))), np.arange(30) % 3 == 0
    assert np.ptp(output(machine().fit(X, y), X)) == 0


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("machine", ESTIMATORS)
def test_a_bad_value_is_named_by_row_and_column(machine, container, value, word):
    X, y = problem_for(machine())
    model = machine().fit(X, y)
    X[5, 2] = value
    for call in (lambda: model.predict(container(X)), lambda: model.fit(container(X), y)):
        with pytest.raises(ValueError, match=f"{word} in row 5, column 2"):
            call()


@pytest.mark.parametrize("machine", [*CLASSIFIERS, SVR, NuSVR, LinearSVR])
def test_bad_shapes_and_targets_are_refused(machine):
    X, y = problem_for(machine())
    for data, message in [
        ((X, y[:-1]), "80 samples, but y has 79"),
        ((X[:0], y[:0]), "0 sample"),
        ((X[:, :0], y), "0 feature"),
        ((X, y * np.nan), "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            machine().fit(*data)
    with pytest.raises(ValueError, match=r"3 features, but \w+ is expecting 4"):
        machine().fit(X, y).predict(X[:, :3])


@pytest.mark.parametrize("machine", CLASSIFIERS)
def test_one_class_and_real_labels_are_refused(machine):
    with pytest.raises(ValueError, match="1 class"):
        machine().fit(column(1, 2), [7, 7])
    with pytest.raises(ValueError, match="regression"):
        machine().fit(column(1, 2), [0.2, 0.7])


BAD_PARAMETERS = {
    "C": [0, -1, np.nan, "1"],
    "nu": [0, 1.1],
    "tol": [0, np.inf],
    "gamma": [-1, "big"],
    "epsilon": [-1],
    "degree": [-1, 1.5],
    "cache_size": [0],
    "max_time": [0],
    "n_jobs": [0, 1.5],
    "max_iter": [-2],
    "solver": ["best"],
    "kernel": ["gauss"],
    "rank": [0],
    "intercept_scaling": [-1],
    "loss": ["huber"],
    "alpha": [0],
    "batch_size": [0],
}


@pytest.mark.parametrize("machine", ESTIMATORS)
def test_a_bad_parameter_is_named(machine):
    for name in BAD_PARAMETERS.keys() & machine().get_params().keys() - ({"gamma"} if machine is PegasosSVC else set()):
        for value in BAD_PARAMETERS[name]:
            with pytest.raises(ValueError, match=f"'{name}' parameter"):
                machine(**{name: value}).fit(*problem_for(machine()))


def test_two_billion_sparse_columns_need_no_memory_under_a_kernel():
    X = sparse.csr_array(([1.0, 2.0, 1.0, 2.0], [5, 5, 2**31 - 2, 2**31 - 2], np.arange(5)), shape=(4, 2**31 - 1))
    for kernel in ("rbf", "linear"):
        assert list(SVC(kernel=kernel, gamma=1, C=10).fit(X, [0, 0, 1, 1]).predict(X)) == [0, 0, 1, 1]


@pytest.mark.parametrize("machine", [LinearSVC, PegasosSVC])
def test_a_model_too_big_for_memory_is_a_memory_error(machine):
    X = sparse.csr_array((np.ones(2000), np.arange(2000), np.arange(2001)), shape=(2000, 2**31 - 1))
    with pytest.raises(MemoryError):
        machine().fit(X, np.arange(2000) % 500)


@pytest.mark.parametrize("seed", range(10))
def test_a_sphere_beyond_double_precision_ends(seed):
    random = np.random.RandomState(seed)
    X = random.randn(35, 55)[random.randint(35, size=176)] + 100
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*float64 cannot resolve")
        assert SVDD(kernel="poly", max_iter=100_000).fit(X).n_iter_ < 100_000


@pytest.mark.parametrize("seed", range(10))
def test_linear_fits_converge_on_wild_scales_and_repeated_rows(seed):
    random = np.random.RandomState(seed)
    wild = random.randn(40, 6) * np.logspace(-3, 4, 6)
    assert LinearOneClassSVM().fit(wild).optimality_gap_ <= 1e-4
    repeated = random.randn(110, 200)[random.randint(110, size=550)] + 100
    y = (repeated - 100) @ random.randn(200) > 0
    assert LinearSVC(loss="hinge").fit(repeated, y).optimality_gap_[0] <= 1e-4
