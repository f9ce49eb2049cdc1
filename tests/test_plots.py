"""The displays draw what the models say."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from samples import noisy, problem_for
from widemargin import SVC, SVR, LinearSVC, NuSVR, OneClassSVM
from widemargin.model_selection import BayesSearchCV, GridSearchCV
from widemargin.plots import MarginDisplay, SearchDisplay, TubeDisplay

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _closed_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize("machine", [SVC(), LinearSVC()], ids=str)
def test_the_lines_lie_on_the_boundary_and_the_margins(machine):
    X, y = noisy(60, 2)
    X = pd.DataFrame(X, columns=["$ cost $\\", "b"])
    model = make_pipeline(StandardScaler(), machine).fit(X, np.where(y, "_$yes$\\", "no"))
    display = MarginDisplay.from_estimator(model, X, grid_resolution=100)
    for level, path in zip([0, -1, 1], display.boundary_.get_paths() + display.margins_.get_paths(), strict=True):
        np.testing.assert_allclose(
            model.decision_function(pd.DataFrame(path.vertices, columns=X.columns)), level, atol=0.01
        )
    np.testing.assert_array_equal(display.support_vectors_.get_offsets(), X.iloc[machine.support_])
    assert len(display.ax_.get_legend().texts) == 3
    display.figure_.canvas.draw()  # labels that are not valid mathematics must not be read as such


def test_many_classes_and_regions_have_no_margins():
    X, y = problem_for(SVC(), features=2, classes=3)
    display = MarginDisplay.from_estimator(SVC().fit(X, y), X, y, grid_resolution=30)
    assert (len(display.surface_), display.margins_) == (3, None)
    assert MarginDisplay.from_estimator(OneClassSVM().fit(X), X, grid_resolution=30).margins_ is None
    with pytest.raises(ValueError, match="2 feature"):
        MarginDisplay.from_estimator(SVC().fit(X[:, :1], y), X[:, :1])


@pytest.mark.parametrize("model", [SVR(epsilon=0.3), NuSVR()], ids=str)
def test_support_vectors_lie_outside_the_tube(model):
    X, y = problem_for(model, features=1)
    display = TubeDisplay.from_estimator(model.fit(X, y), X, y)
    x, height = display.support_vectors_.get_offsets().T
    assert len(x) == len(model.support_)
    assert abs(height - np.interp(x, *display.line_.get_data())).min() > display.epsilon - 0.01 > 0


def test_the_heat_map_holds_the_scores():
    X, y = noisy(60, 2)
    search = GridSearchCV(make_pipeline(SVC()), {"svc__C": [1, 2, 4], "svc__gamma": [0.1, "scale"]}).fit(X, y)
    table = search.cv_results_["mean_test_score"].reshape(3, 2)
    np.testing.assert_array_equal(SearchDisplay.from_search(search).im_.get_array(), table)
    assert len(SearchDisplay.from_search(BayesSearchCV(SVC(), n_iter=6).fit(X, y)).im_.get_offsets()) == 6
    with pytest.raises(ValueError, match="searched parameters"):
        SearchDisplay.from_search(search, x="nu")
