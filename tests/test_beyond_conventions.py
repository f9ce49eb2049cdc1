"""What the transductive, structured, clustering, privileged and virtual machines share with the rest."""

import pickle
import signal
import threading

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import estimator_checks_generator

import widemargin
from samples import CONTAINERS, output
from widemargin import PrivilegedSVC, StructuredSVM, SupportVectorClustering, TransductiveSVC, VirtualSVC

MODELS = [
    TransductiveSVC(),
    TransductiveSVC(kernel="linear"),
    StructuredSVM(),
    SupportVectorClustering(),
    PrivilegedSVC(),
    VirtualSVC(image_shape=(2, 2)),
]


def name(value):
    return getattr(value, "func", type(value)).__name__


def checked(model):
    """The checks use -1 as a class, and any number of features."""
    changes = {"unlabeled_label": -9, "image_shape": None, "transforms": [stretched], "tol": 1e-12}
    return clone(model).set_params(**{key: changes[key] for key in changes.keys() & model.get_params()})


def stretched(X):
    return X * 1.001


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "check"), [case for model in MODELS for case in estimator_checks_generator(checked(model))], ids=name
)
def test_estimator_checks(estimator, check):
    check(estimator)


def fit(model, X, rows=None):
    """Three classes by the first feature, with what else the model takes."""
    dense = X if rows is None else rows
    y = np.digitize(dense[:, 0], [-1, 1])
    if isinstance(model, TransductiveSVC):
        y[len(y) // 2 :] = -1
    return model.fit(X, y, **{"X_privileged": np.abs(dense[:, 0])} if isinstance(model, PrivilegedSVC) else {})


ROWS = np.random.RandomState(0).randint(-4, 5, (60, 4)).astype(float)


@pytest.mark.parametrize("model", MODELS, ids=name)
def test_every_container_gives_the_same_model(model):
    model = clone(model).set_params(tol=1e-9)
    expected = output(fit(model, ROWS), ROWS)
    for container in CONTAINERS.values():
        X = container(ROWS)
        np.testing.assert_allclose(output(fit(model, X, ROWS), X), expected, atol=1e-4)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("model", MODELS, ids=name)
def test_a_reloaded_model_is_the_same(model, container, tmp_path):
    X = container(ROWS)
    model = fit(clone(model), X, ROWS)
    model.save(tmp_path / "model")
    for twin in (widemargin.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert (type(twin), vars(twin).keys()) == (type(model), vars(model).keys())
        np.testing.assert_array_equal(output(twin, X), output(model, X), strict=True)
        np.testing.assert_array_equal(twin.predict(X), model.predict(X), strict=True)


@pytest.mark.parametrize("model", MODELS, ids=name)
def test_ctrl_c_leaves_the_estimator_as_it_was(model):
    model = fit(clone(model), ROWS)
    before, random = model.predict(ROWS), np.random.RandomState(0)
    X = random.randn(400_000, 4)
    harder = {"C": 1e4, "gamma": 30.0, "tol": 1e-12, "max_time": 60}
    model.set_params(**{key: harder[key] for key in harder.keys() & model.get_params()})
    # A job in the background inherits a handler that ignores the signal.
    handler, timer = (
        signal.signal(signal.SIGINT, signal.default_int_handler),
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]),
    )
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            fit(model, X, random.permutation(X))
    finally:
        timer.join()
        signal.signal(signal.SIGINT, handler)
    np.testing.assert_array_equal(model.predict(ROWS), before)
