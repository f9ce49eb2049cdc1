"""Linear estimators to and from LIBLINEAR's model file."""

from typing import Any

import numpy as np

from .._base.linear import LinearMachine
from .._machines.linear_one_class import LinearOneClassSVM
from .._machines.linear_svc import LinearSVC
from .._machines.linear_svr import LinearSVR
from .._widemargin.text import read_liblinear_model, write_liblinear_model
from ._files import File, destination, origin
from ._labels import integer_labels

_SOLVERS: dict[int, tuple[type[LinearMachine], dict[str, str]]] = {
    4: (LinearSVC, {"multi_class": "crammer_singer"}),
    5: (LinearSVC, {"loss": "squared_hinge", "penalty": "l1"}),
    6: (LinearSVC, {"loss": "logistic", "penalty": "l1"}),
    0: (LinearSVC, {"loss": "logistic"}),
    3: (LinearSVC, {"loss": "hinge"}),
    2: (LinearSVC, {}),
    1: (LinearSVC, {}),
    7: (LinearSVC, {"loss": "logistic"}),
    13: (LinearSVR, {"loss": "epsilon_insensitive"}),
    11: (LinearSVR, {"loss": "squared_epsilon_insensitive"}),
    12: (LinearSVR, {"loss": "squared_epsilon_insensitive"}),
    21: (LinearOneClassSVM, {}),
}
"""Each solver type's estimator. One is written as the first type that it matches."""

_SQUARED_REGRESSION = 11


def load_liblinear_model(f: File) -> Any:
    """Read a model that LIBLINEAR or ``wm-linear-train`` wrote. Index 1 of its data is column 0 of X.

    Parameters
    ----------
    f : path or binary file
        The model file.

    Returns
    -------
    LinearSVC, LinearSVR or LinearOneClassSVM
        With LIBLINEAR's predictions. The file does not hold C, epsilon, nu or the support vectors.
    """
    solver, labels, bias, (coef, intercept) = read_liblinear_model(origin(f))
    if len(labels) == 1:
        raise ValueError(f"the model was trained on one label, {labels[0]}, and always predicts it")
    kind, parameters = _SOLVERS[solver]
    model: Any = kind(**parameters)
    if kind is not LinearOneClassSVM:
        model.set_params(fit_intercept=bias > 0, intercept_scaling=bias if bias > 0 else None)
    if labels:
        model.classes_, model.class_weight_ = np.array(labels), np.ones(len(labels))
    model._set_weights(coef, intercept)
    if parameters.get("loss") == "logistic":
        model._use_liblinears_probabilities()
    model.n_features_in_, model.fit_status_ = coef.shape[1], 0
    return model


def dump_liblinear_model(model: Any, f: File) -> None:
    """Write a model that LIBLINEAR's ``predict`` reads. Column 0 of X is index 1 of its data.

    Parameters
    ----------
    model : LinearSVC, LinearSVR or LinearOneClassSVM
        Fitted. Class labels must be integers. A loss or penalty that LIBLINEAR lacks is written as its nearest solver
        type, which predicts the same.
    f : path or binary file
        A path is replaced wholly or not at all.
    """
    if not isinstance(model, LinearSVC | LinearSVR | LinearOneClassSVM):
        raise TypeError(
            f"LIBLINEAR's file holds LinearSVC, LinearSVR or LinearOneClassSVM. Got {type(model).__name__}. "
            "For a kernel machine, see dump_libsvm_model."
        )
    weights, given = model._flat_weights(), model.get_params().items()
    matches = (number for number, (kind, own) in _SOLVERS.items() if isinstance(model, kind) and own.items() <= given)
    bias = 1.0 if weights[1].any() and not isinstance(model, LinearOneClassSVM) else -1.0
    with destination(f) as out:
        write_liblinear_model(out, (next(matches, _SQUARED_REGRESSION), integer_labels(model), bias, weights))
