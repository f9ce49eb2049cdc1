"""Models taken over from scikit-learn, and exported to ONNX."""

import numpy as np
import onnx
import onnxruntime
import pytest
import sklearn.svm
from scipy import sparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import widemargin
from samples import ESTIMATORS, noisy, output, problem_for
from widemargin import SVC, SVDD, SVR, PegasosSVC
from widemargin.onnx import to_onnx

THEIRS = [
    *(getattr(sklearn.svm, name)() for name in ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "LinearSVC")),
    *(sklearn.svm.SVC(kernel=kernel, coef0=0.5) for kernel in ("linear", "poly", "sigmoid")),
    sklearn.svm.SVC(break_ties=True),
    sklearn.svm.SVC(probability=True),
    sklearn.svm.SVR(epsilon=9),
    sklearn.svm.LinearSVR(fit_intercept=False, max_iter=10**5),
    make_pipeline(StandardScaler(with_mean=False), sklearn.svm.SVC()),
]


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("theirs", THEIRS, ids=str)
def test_an_imported_model_keeps_its_predictions(theirs, classes, container):
    X, y = problem_for(theirs, classes=classes)
    theirs, new = clone(theirs).fit(container(X), y), container(noisy(300, 4, seed=7)[0])
    ours = clone(widemargin.from_sklearn(theirs)), widemargin.from_sklearn(theirs)
    assert type(ours[0]).__name__ == type(theirs).__name__
    np.testing.assert_allclose(output(ours[1], new), output(theirs, new), atol=1e-10)
    np.testing.assert_allclose(ours[1].predict(new), theirs.predict(new), atol=1e-10)
    if hasattr(theirs, "predict_proba"):
        # scikit-learn's coupling stops iterating at this error.
        np.testing.assert_allclose(ours[1].predict_proba(new), theirs.predict_proba(new), atol=6e-3)


def test_an_imported_precomputed_model_can_be_saved(tmp_path):
    X, y = noisy(50, 3)
    theirs = sklearn.svm.SVC(kernel="precomputed").fit(X @ X.T, y)
    widemargin.from_sklearn(theirs).save(tmp_path / "model")
    np.testing.assert_allclose(output(widemargin.load(tmp_path / "model"), X @ X.T), output(theirs, X @ X.T))


def test_what_cannot_be_imported_is_refused():
    with pytest.raises(TypeError, match="StandardScaler"):
        widemargin.from_sklearn(StandardScaler())
    with pytest.raises(ValueError, match="not fitted"):
        widemargin.from_sklearn(sklearn.svm.SVC())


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
    exported = to_onnx(model, new[:1])
    onnx.checker.check_model(exported, full_check=True)
    results = onnxruntime.InferenceSession(exported.SerializeToString()).run(None, {"X": new})
    close = {"rtol": 1e-4, "atol": 1e-4} if dtype is np.float32 else {"rtol": 1e-9, "atol": 1e-9}
    if is_regressor(model):
        np.testing.assert_allclose(results[0].ravel(), model.predict(new), **close)
        return
    assert list(results[0]) == list(model.predict(new))
    np.testing.assert_allclose(results[1], model.decision_function(new), **close)
    if hasattr(model, "predict_proba"):
        np.testing.assert_allclose(results[2], model.predict_proba(new), **close)
