"""Declared parameters, and the short paths past scikit-learn's slower code, which must give its results."""

import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score, r2_score

import widemargin
from samples import EVERY_CLASS, noisy
from widemargin import SVC, SVR, LinearSVC, PegasosSVC, StructuredSVM, TransductiveSVC
from widemargin._common.parameters import Parametrized, declared


@pytest.mark.parametrize("machine", EVERY_CLASS)
def test_every_parameter_has_a_check_that_accepts_its_default(machine):
    defaults = {name: parameter.default for name, parameter in inspect.signature(machine).parameters.items()}
    assert machine().get_params() == defaults
    for name, default in defaults.items():
        assert machine._parameters[name][1].accepts(default)
        with pytest.raises(ValueError, match=f"The '{name}' parameter of {machine.__name__} must be"):
            machine(**{name: object()}).fit(*noisy(10, 2))


def test_a_class_can_be_declared_without_docstrings():
    """As under ``python -OO``."""

    @declared
    class Bare(Parametrized):
        def __init__(self, width: float = 1.0):
            self._store_parameters(locals())

    assert Bare(width=2.0).get_params() == {"width": 2.0}


class Doubled(SVC):
    """A user's subclass, with a parameter of its own."""

    def __init__(self, factor=2.0, C=1.0):
        super().__init__(C=C)
        self.factor = factor


def test_a_subclass_keeps_its_own_parameters_and_is_saved_as_its_base(tmp_path):
    model = clone(Doubled(3.0, C=5)).fit(*noisy(20, 2))
    assert pickle.loads(pickle.dumps(model)).get_params() == {"C": 5, "factor": 3.0}
    model.save(tmp_path / "model")
    assert type(widemargin.load(tmp_path / "model")) is SVC


def test_a_clone_shares_nothing_that_can_change_and_keeps_its_requests():
    model = SVC(C=3, class_weight={0: 2})
    assert clone(model).class_weight is not model.class_weight
    assert vars(clone(SVC(C=3).fit(*noisy(20, 2)))) == vars(clone(SVC(C=3))) == vars(SVC(C=3))
    with sklearn.config_context(enable_metadata_routing=True):
        twin = clone(SVC().set_fit_request(sample_weight="alias"))
        assert twin.get_metadata_routing().fit.requests == {"sample_weight": "alias"}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    "kinds", [(float, float), (np.float32, np.float32), (int, int), (int, np.float32), (bool, float)]
)
def test_a_small_frame_predicts_as_its_numbers(frame, kinds):
    X, y = noisy(40, 2)
    columns = {name: (3 * values).astype(kind) for name, values, kind in zip("ab", X.T, kinds, strict=True)}
    numbers = np.column_stack([values.astype(float) for values in columns.values()])
    expected = SVC(tol=1e-9).fit(numbers, y).decision_function(numbers)
    model = SVC(tol=1e-9).fit(frame(columns), y)
    np.testing.assert_allclose(model.decision_function(frame(columns)), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([1, 2], "2D array"),
        ([[1, 2], [3]], "inhomogeneous"),
        ([["a", "b"]], "float"),
        ([[]], "0 feature"),
        ([[1]], "expecting 2"),
    ],
)
def test_a_bad_list_is_explained(X, message):
    with pytest.raises(ValueError, match=message):
        SVC().fit(*noisy(20, 2)).predict(X)


@pytest.mark.parametrize("weights", [None, np.arange(50.0)], ids=["plain", "weighted"])
def test_scores_are_scikit_learns(weights):
    X, y = noisy(50, 2)
    for labels in (y, 3 * y, 1.0 * y, np.where(y, "yes", "no"), y.tolist()):
        model = SVC().fit(X, labels)
        assert model.score(X, labels, weights) == accuracy_score(labels, model.predict(X), sample_weight=weights)
    model = SVR().fit(X, X[:, 0])
    for targets in (X[:, 0], 3 * y, np.ones(50), X[:, :1]):
        expected = r2_score(targets, model.predict(X), sample_weight=weights)
        assert model.score(X, targets, weights) == pytest.approx(expected, rel=1e-12)
    with pytest.raises(ValueError, match="NaN"):
        model.score(X, X[:, 0] * np.nan, weights)


@pytest.mark.parametrize(
    "model", [SVC(), LinearSVC(), PegasosSVC(), StructuredSVM(), TransductiveSVC(kernel="linear")], ids=str
)
def test_a_warning_points_at_the_call_of_fit(model):
    with pytest.warns(ConvergenceWarning) as caught:
        model.set_params(max_time=1e-9).fit(*noisy(5000, 20))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(("model", "name"), [(SVC(), "predict_proba"), (SVR(), "predict_interval")])
def test_a_missing_method_names_the_parameter_that_brings_it(model, name):
    with pytest.raises(AttributeError) as caught:
        getattr(model, name)
    assert "probability=True" in str(caught.value.__cause__)
