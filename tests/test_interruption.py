"""A fit that Ctrl-C or an error ends changes nothing."""

import numpy as np
import pytest
from sklearn.base import clone

from processes import interrupted
from samples import SPECIAL_MACHINES, WHOLE_ROWS, fit_special, noisy, problem_for
from widemargin import LSSVC, SVC, SVR, BayesianSVC, LeeLinWahbaSVC, LinearSVC
from widemargin.model_selection import GridSearchCV


def endless(**parameters):
    """A fit that would take minutes."""
    X, y = noisy(60_000, 6)
    return SVR(C=1e4, epsilon=0, gamma=1, **parameters), X, y * 1.0


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_leaves_the_estimator_as_it_was(n_jobs):
    model, X, y = endless(n_jobs=n_jobs, max_time=60)
    before = model.fit(X[:20, :2], y[:20]).predict(X[:20, :2])
    with interrupted(after=0.3):
        model.fit(X, y)
    assert model.n_features_in_ == 2
    np.testing.assert_array_equal(model.predict(X[:20, :2]), before)


@pytest.mark.parametrize("model", SPECIAL_MACHINES, ids=str)
def test_ctrl_c_leaves_a_special_machine_as_it_was(model):
    model, random = fit_special(clone(model), WHOLE_ROWS), np.random.RandomState(0)
    before, X = model.predict(WHOLE_ROWS), random.randn(400_000, 4)
    harder, shuffled = {"C": 1e4, "gamma": 30.0, "tol": 1e-12, "max_time": 60}, random.permutation(X)
    model.set_params(**{key: harder[key] for key in harder.keys() & model.get_params()})
    with interrupted(after=0.1):
        fit_special(model, X, shuffled)
    np.testing.assert_array_equal(model.predict(WHOLE_ROWS), before)


@pytest.mark.parametrize(
    "model", [LeeLinWahbaSVC(C=1e3), LSSVC(C=[1.0] * 999), BayesianSVC(inference="gibbs", n_draws=10**6)]
)
def test_ctrl_c_leaves_an_unfitted_estimator_unfitted(model):
    X, y = problem_for(model, rows=3000, classes=3)
    with interrupted(after=0.05):
        model.fit(X, y)
    assert vars(model).keys() == model.get_params().keys()


def test_ctrl_c_stops_a_search():
    model, X, y = endless()
    search = GridSearchCV(model, {"C": [model.C]})
    with interrupted(after=0.3):
        search.fit(X, y)
    assert not hasattr(search, "cv_results_")


def test_a_failed_fit_leaves_the_estimator_as_it_was():
    X, y = noisy(50, 3)
    for model in (SVC().fit(X, y), LinearSVC().fit(X, y)):
        before = model.decision_function(X)
        with pytest.raises(ValueError, match="NaN"):
            model.fit(X[:, :2] * np.nan, y + 5)
        np.testing.assert_array_equal(model.decision_function(X), before)
        assert list(model.classes_) == [False, True]
