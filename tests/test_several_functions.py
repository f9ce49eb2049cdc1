"""What every machine of several functions owes: scikit-learn's checks, weights, containers, limits, files and ONNX."""

import pickle
import signal
import threading
from contextlib import suppress
from unittest import SkipTest

import numpy as np
import onnx
import onnxruntime
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import estimator_checks_generator

import widemargin
from samples import column, noisy, output, problem_for
from widemargin import LSSVC, LSSVR, SVC, SVR, BayesianSVC, CrammerSingerSVC, GenSVM, LeeLinWahbaSVC, LinearSVC
from widemargin.onnx import to_onnx

OWN = [CrammerSingerSVC(), LeeLinWahbaSVC(), GenSVM(alpha=0.01), LSSVC(), LSSVR(), BayesianSVC()]
MODELS = [*OWN, *(SVC(multi_class=method) for method in ("ovr", "dag", "ecoc"))]
NEW = noisy(50, 4, seed=7)[0]


def with_options(model, **options):
    return clone(model).set_params(**options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [*OWN, SVC(multi_class="ecoc")], ids=str)
def test_estimator_checks(model):
    for estimator, check in estimator_checks_generator(with_options(model, tol=1e-12)):
        with suppress(SkipTest):
            check(estimator)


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


@pytest.mark.parametrize("model", [model for model in OWN if is_classifier(model)], ids=str)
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


ITERATIVE = [*OWN[:3], LSSVR(solver="cg"), BayesianSVC(), BayesianSVC(inference="svi", batch_size=50)]


@pytest.mark.parametrize("limit", [{"max_iter": 2}, {"max_time": 1e-9}])
@pytest.mark.parametrize("model", ITERATIVE, ids=str)
def test_limits_stop_with_a_warning(model, limit):
    X, y = problem_for(model, rows=200, classes=3)
    with pytest.warns(ConvergenceWarning, match=next(iter(limit))):
        model = with_options(model, tol=1e-9, **limit).fit(X, y)
    assert np.max(model.n_iter_) <= 2
    assert np.isfinite(output(model, NEW)).all()


@pytest.mark.parametrize(
    "model", [LeeLinWahbaSVC(C=1e3), LSSVC(C=[1.0] * 999), BayesianSVC(inference="gibbs", n_draws=10**6)]
)
def test_an_interrupted_fit_changes_nothing(model):
    X, y = problem_for(model, rows=3000, classes=3)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, y)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert vars(model).keys() == model.get_params().keys()


def outcomes_for(model, classes=4):
    X, y = problem_for(model, classes=classes)
    several = np.column_stack([y > y.mean(), X[:, 0] > 0, X[:, 1] > 1])
    is_plain = type(model) is SVC and model.multi_class == "ovo"
    return X, 1 * several if is_plain or not is_classifier(model) else y


EXPORTED = [
    *(model for model in MODELS if not isinstance(model, BayesianSVC)),
    *(SVC(multi_class=method, probability=True) for method in ("ovo", "ovr", "dag", "ecoc")),
    SVC(multi_class="dag", class_order=[2, 0, 3, 1]),
    SVC(multi_class="ecoc", code="sparse", decoding="hamming", kernel="linear"),
    SVR(),
    LSSVR(kernel="linear", C=[1, 2]),
]


@pytest.mark.parametrize("model", [*EXPORTED, BayesianSVC(), BayesianSVC(kernel="linear")], ids=str)
def test_a_reloaded_model_is_the_same(model, tmp_path):
    model = clone(model).fit(*outcomes_for(model))
    expected = output(model, NEW)
    model.save(tmp_path / "model")
    for twin in (widemargin.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(output(twin, NEW), expected, strict=True)
        np.testing.assert_array_equal(twin.predict(NEW), model.predict(NEW), strict=True)


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        *((model, 4) for model in [*EXPORTED, LinearSVC(probability=True)]),
        *((model, 2) for model in [LSSVC(), GenSVM(), LinearSVC(probability=True)]),
    ],
    ids=str,
)
def test_onnx_runtime_gives_the_same_outputs(model, classes):
    model = clone(model).fit(*outcomes_for(model, classes))
    exported = to_onnx(model, NEW[:1])
    onnx.checker.check_model(exported, full_check=True)
    results = onnxruntime.InferenceSession(exported.SerializeToString()).run(None, {"X": NEW})
    methods = [
        getattr(model, name) for name in ("predict", "decision_function", "predict_proba") if hasattr(model, name)
    ]
    for result, method in zip(results, methods, strict=True):
        np.testing.assert_allclose(result, method(NEW), atol=1e-9)


def test_onnx_refuses_what_it_cannot_compute():
    with pytest.raises(ValueError, match="ONNX export does not cover BayesianSVC"):
        to_onnx(BayesianSVC().fit(*noisy(20, 4)), NEW[:1])
