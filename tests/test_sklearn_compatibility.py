"""scikit-learn's own SVM tests, data frames and meta-estimators."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from samples import ESTIMATORS, noisy, output, problem_for
from widemargin import SVC, LinearSVC, NuSVC, PegasosSVC


def test_scikit_learns_own_svm_tests(tmp_path):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "sklearn_swap", "-p", "no:cacheprovider", "-c", "/dev/null"]
    path = f"pythonpath={Path(__file__).parent}"
    result = subprocess.run(
        [*command, "-o", path, "--pyargs", "sklearn.svm.tests"], capture_output=True, text=True, cwd=tmp_path
    )
    assert result.returncode == 0, result.stdout[-5000:]
    counts = {outcome: int(count) for count, outcome in re.findall(r"(\d+) (\w+)", result.stdout.splitlines()[-1])}
    assert counts["passed"] / (counts["passed"] + counts["xfailed"]) >= 0.9


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("machine", ESTIMATORS)
def test_frames_keep_their_feature_names(machine, frame):
    X, y = problem_for(machine())
    table = frame(dict(zip("abcd", X.T + 1, strict=True)))
    model = machine().fit(table, y)
    assert (list(model.feature_names_in_), model.n_features_in_) == (list("abcd"), 4)
    np.testing.assert_allclose(output(model, table), output(machine().fit(X + 1, y), X + 1), atol=1e-6)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(table[list("bacd")])
    with pytest.warns(UserWarning, match="feature names"):
        model.predict(X)


@pytest.mark.parametrize("labels", [np.array, list, pd.Series, pl.Series, lambda y: pd.Series(y, dtype="category")])
@pytest.mark.parametrize("machine", [SVC, NuSVC, LinearSVC, PegasosSVC])
def test_string_labels(machine, labels):
    X, y = problem_for(machine(), classes=3)
    names = np.array(["ant", "bee", "cat"])
    np.testing.assert_array_equal(
        machine().fit(X, labels(names[y].tolist())).predict(X), names[machine().fit(X, y).predict(X)]
    )


@pytest.mark.parametrize("machine", [SVC, LinearSVC])
def test_pipelines_search_and_calibration(machine):
    X, y = noisy(300, 3)
    pipeline = make_pipeline(StandardScaler(), machine())
    search = GridSearchCV(pipeline, {f"{machine.__name__.lower()}__C": [1e-4, 1]}).fit(X * 100, y)
    assert search.best_score_ > 0.8
    assert CalibratedClassifierCV(clone(search.best_estimator_)).fit(X, y).predict_proba(X).shape == (300, 2)


def test_a_precomputed_kernel_is_split_on_both_axes():
    X, y = noisy(100, 3)
    np.testing.assert_allclose(
        cross_val_score(SVC(kernel="precomputed"), X @ X.T, y), cross_val_score(SVC(kernel="linear"), X, y)
    )


@pytest.mark.parametrize("machine", [SVC, LinearSVC])
def test_weights_are_routed(machine):
    (X, y), weights = noisy(100, 3), np.arange(100.0)
    with sklearn.config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        routed = make_pipeline(scaler, machine().set_fit_request(sample_weight=True)).fit(X, y, sample_weight=weights)
    direct = machine().fit(scaler.transform(X), y, sample_weight=weights)
    np.testing.assert_array_equal(routed.decision_function(X), direct.decision_function(scaler.transform(X)))
