"""Kernel estimators to and from LIBSVM's model file."""

from typing import Any, NamedTuple

import numpy as np

from .._common.types import Floats
from .._machines.one_class import OneClassSVM
from .._machines.svc import SVC, NuSVC
from .._machines.svr import SVR, NuSVR
from .._widemargin.text import read_libsvm_model, write_libsvm_model
from ._files import File, destination, origin
from ._labels import integer_labels

_TYPES = (SVC, NuSVC, OneClassSVM, SVR, NuSVR)
"""In the order of ``-s``."""
_KERNELS = ("linear", "poly", "rbf", "sigmoid")
"""In the order of ``-t``."""


class _Facts(NamedTuple):
    """What the file says besides the model, as the core takes it."""

    svm_type: int
    labels: list[int]
    order: list[int]
    noise_scale: float | None
    density_marks: Floats | None


def load_libsvm_model(f: File, *, n_features: int | None = None, zero_based: bool = False) -> Any:
    """Read a model that LIBSVM or ``wm-train`` wrote.

    Parameters
    ----------
    f : path or binary file
        The model file.
    n_features : int or None, default=None
        The number of columns of X, which the file does not state; for a precomputed kernel, the number of training
        rows. By default it is the least that the support vectors need.
    zero_based : bool, default=False
        Whether column 0 of X has index 0 in the model's data, and not 1.

    Returns
    -------
    SVC, NuSVC, OneClassSVM, SVR or NuSVR
        With LIBSVM's predictions and probabilities. The file does not hold C, nu, epsilon or the training rows, so
        `support_` only counts the vectors, unless the kernel is precomputed.
    """
    fitted, facts = read_libsvm_model(origin(f), int(not zero_based), n_features)
    model: Any = _TYPES[facts["svm_type"]](kernel="precomputed")
    if facts["kernel"]:
        number, gamma, coef0, degree = facts["kernel"]
        model.set_params(kernel=_KERNELS[number], gamma=gamma, coef0=coef0, degree=degree)
    model.fit_status_, model.n_features_in_ = 0, (width := facts["width"])
    model._attach_model(fitted)
    model._record_source((len(fitted.support()) if facts["kernel"] else width, width), bool(facts["kernel"]))
    if labels := facts["labels"]:
        model.classes_, order = np.unique(labels, return_inverse=True)
        model.class_weight_, model.probability = np.ones(len(labels)), fitted.calibration() is not None
        if len(labels) > 2 and labels != sorted(labels):
            model._tie_order = order
    if isinstance(model, OneClassSVM):
        model.offset_ = -fitted.intercepts()
    if facts["density_marks"]:
        model.probability, model.density_marks_ = True, np.array(facts["density_marks"])
    if facts["noise_scale"] is not None:
        model.probability, model.noise_scale_ = True, facts["noise_scale"]
    return model


def dump_libsvm_model(model: Any, f: File, *, zero_based: bool = False) -> None:
    """Write a model that ``svm-predict`` reads.

    Parameters
    ----------
    model : SVC, NuSVC, OneClassSVM, SVR or NuSVR
        Fitted, with a kernel that LIBSVM has. Class labels must be integers.
    f : path or binary file
        A path is replaced wholly or not at all.
    zero_based : bool, default=False
        Whether column 0 of X has index 0 in the data files, and not 1. Give `dump_svmlight_file` the same value.
    """
    svm_type = next((number for number, kind in enumerate(_TYPES) if isinstance(model, kind)), None)
    if svm_type is None:
        raise TypeError(
            f"LIBSVM's file holds SVC, NuSVC, OneClassSVM, SVR or NuSVR. Got {type(model).__name__}. "
            "For a linear machine, see dump_liblinear_model."
        )
    fitted, labels = model._fitted("_model"), integer_labels(model)
    if len(labels) > 2 and model.break_ties:
        raise ValueError("LIBSVM gives tied votes to the earliest label, so its file cannot hold break_ties=True.")
    order = [int(position) for position in vars(model).get("_tie_order", range(len(labels)))]
    facts = _Facts(svm_type, labels, order, vars(model).get("noise_scale_"), vars(model).get("density_marks_"))
    with destination(f) as out:
        write_libsvm_model(out, fitted, facts, int(not zero_based or model._fitted_kernel == "precomputed"))
