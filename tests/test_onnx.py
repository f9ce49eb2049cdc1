"""Exported graphs give the estimators' results in ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from samples import (
    ESTIMATORS,
    SPECIAL_MACHINES,
    WHOLE_ROWS,
    WITH_SEVERAL_FUNCTIONS,
    fit_special,
    noisy,
    problem_for,
    several_functions,
)
from widemargin import (
    LSSVC,
    SVC,
    SVDD,
    SVR,
    BayesianSVC,
    GenSVM,
    LinearSVC,
    PegasosSVC,
    StructuredSVM,
    SupportVectorClustering,
)
from widemargin.onnx import to_onnx

REFUSED = BayesianSVC | StructuredSVM | SupportVectorClustering
NEW = noisy(50, 4, seed=7)[0]


def run_exported(model, X):
    exported = to_onnx(model, X[:1])
    onnx.checker.check_model(exported, full_check=True)
    return onnxruntime.InferenceSession(exported.SerializeToString()).run(None, {"X": X})


def assert_same_outputs(model):
    names = [name for name in ("predict", "decision_function", "predict_proba") if hasattr(model, name)]
    for result, name in zip(run_exported(model, NEW), names, strict=True):
        np.testing.assert_allclose(result, getattr(model, name)(NEW), atol=1e-9)


OURS = [
    *(machine() for machine in ESTIMATORS),
    *(SVC(kernel=kernel, coef0=0.5) for kernel in ("linear", "poly", "sigmoid", "laplacian")),
    SVC(probability=True),
    SVC(decision_function_shape="ovo"),
    SVC(break_ties=True),
    SVDD(kernel="poly"),
    SVR(epsilon=9),
    PegasosSVC(kernel="rbf"),
]


@pytest.mark.parametrize(
    ("classes", "dtype", "in_pipeline"), [(2, np.float32, False), (4, np.float64, False), (3, np.float32, True)]
)
@pytest.mark.parametrize("model", OURS, ids=str)
def test_onnx_runtime_gives_the_same_outputs(model, classes, dtype, in_pipeline):
    X, y = problem_for(model, classes=classes)
    y = np.array(["ant", "bee", "cat"])[y] if in_pipeline and is_classifier(model) else y
    model = make_pipeline(StandardScaler(with_mean=False), clone(model)) if in_pipeline else clone(model)
    model.fit(X + 1, y)
    new = (noisy(200, 4, seed=7)[0] + 1).astype(dtype)
    results = run_exported(model, new)
    close = {"rtol": 1e-4, "atol": 1e-4} if dtype is np.float32 else {"rtol": 1e-9, "atol": 1e-9}
    if is_regressor(model):
        np.testing.assert_allclose(results[0].ravel(), model.predict(new), **close)
        return
    assert list(results[0]) == list(model.predict(new))
    np.testing.assert_allclose(results[1], model.decision_function(new), **close)
    if hasattr(model, "predict_proba"):
        np.testing.assert_allclose(results[2], model.predict_proba(new), **close)


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        *((model, 4) for model in WITH_SEVERAL_FUNCTIONS if not isinstance(model, REFUSED)),
        *((model, 2) for model in [LSSVC(), GenSVM(), LinearSVC(probability=True)]),
        (LinearSVC(probability=True), 4),
    ],
    ids=str,
)
def test_several_functions_give_the_same_outputs(model, classes):
    assert_same_outputs(clone(model).fit(*several_functions(model, classes)))


@pytest.mark.parametrize("rows", [WHOLE_ROWS, WHOLE_ROWS.clip(0)], ids=["three-classes", "two-classes"])
@pytest.mark.parametrize("model", [model for model in SPECIAL_MACHINES if not isinstance(model, REFUSED)], ids=str)
def test_special_machines_give_the_same_outputs(model, rows):
    assert_same_outputs(fit_special(clone(model), WHOLE_ROWS, rows))


@pytest.mark.parametrize("machine", REFUSED.__args__)
def test_what_the_graphs_cannot_compute_is_refused(machine):
    with pytest.raises(ValueError, match=f"ONNX export does not cover {machine.__name__}"):
        to_onnx(machine().fit(*noisy(20, 4)), NEW[:1])
