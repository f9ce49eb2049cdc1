"""Takes over an SVM that scikit-learn fitted."""

from copy import copy
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._base.kernel_parts import KernelParts
from .._base.persistence import MACHINES
from .._common.samples import dense

_TASKS = {
    "SVC": "classification",
    "NuSVC": "classification",
    "SVR": "regression",
    "NuSVR": "regression",
    "OneClassSVM": "one_class",
}
_LINEAR = ("LinearSVC", "LinearSVR")
_COPIED = ("n_features_in_", "feature_names_in_", "classes_", "class_weight_", "n_iter_", "offset_")


def from_sklearn(model: Any) -> Any:
    """Return a widemargin estimator with a fitted scikit-learn SVM's parameters and predictions, without retraining.

    Parameters
    ----------
    model : fitted estimator
        Any estimator of `sklearn.svm` without a callable kernel, or a `Pipeline` that ends in one.

    Returns
    -------
    estimator
        Of the class with the same name. It lacks what scikit-learn does not keep, such as `objective_`.

    Examples
    --------
    >>> import sklearn.svm
    >>> from widemargin import from_sklearn
    >>> from_sklearn(sklearn.svm.SVC().fit([[0], [1]], [0, 1])).predict([[0.9]]).tolist()
    [1]
    """
    import sklearn.svm  # slow to import
    from sklearn.pipeline import Pipeline

    if isinstance(model, Pipeline):
        *earlier, (step, last) = model.steps
        return Pipeline([*earlier, (step, from_sklearn(last))], memory=model.memory, verbose=model.verbose)
    name = next((name for name in (*_TASKS, *_LINEAR) if isinstance(model, getattr(sklearn.svm, name))), None)
    if name is None:
        raise TypeError(f"from_sklearn takes an estimator of sklearn.svm. Got {type(model).__name__}.")
    check_is_fitted(model)
    known = MACHINES[name]._parameters
    ours: Any = MACHINES[name](**{key: value for key, value in vars(model).items() if key in known})
    vars(ours).update({key: copy(value) for key, value in vars(model).items() if key in _COPIED})
    ours.fit_status_ = getattr(model, "fit_status_", 0)
    if name in _LINEAR:
        ours.coef_, ours.intercept_ = model.coef_.copy(), np.copy(model.intercept_)[()]
        return ours
    parts = _kernel_parts(model, _TASKS[name])
    parts.give_to(ours, model.shape_fit_)
    if "probability" in known:
        ours.probability = parts.calibration is not None
    return ours


def _kernel_parts(model: Any, task: str) -> KernelParts:
    if callable(model.kernel):
        raise ValueError("from_sklearn cannot take over a callable kernel; fit a widemargin estimator with it instead.")
    sign = -1.0 if task == "classification" and len(model.classes_) == 2 else 1.0
    # scikit-learn has no public name for the resolved gamma, and has deprecated those of the sigmoids.
    slopes, offsets = (-np.asarray(getattr(model, name, ()), float) for name in ("_probA", "_probB"))
    return KernelParts(
        task=task,
        kernel=(model.kernel, float(model._gamma), model.coef0, model.degree),
        vectors=None if model.kernel == "precomputed" else model.support_vectors_,
        samples=model.shape_fit_[0],
        support=model.support_.astype(np.uint32),
        class_sizes=model.n_support_.tolist() if task == "classification" else [len(model.support_)],
        coefficients=sign * dense(model.dual_coef_).ravel(),
        intercepts=(sign * model.intercept_).tolist(),
        calibration=(slopes.tolist(), offsets.tolist()) if slopes.size else None,
    )
