"""Models taken over from scikit-learn."""

import numpy as np
import pytest
import sklearn.svm
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import widemargin
from samples import noisy, output, problem_for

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
