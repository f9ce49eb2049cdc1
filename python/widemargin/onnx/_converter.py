"""skl2onnx's three hooks for our estimators."""

from typing import Any

import numpy as np
from onnx import TensorProto
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType, Int64TensorType, StringTensorType
from sklearn.base import is_classifier, is_regressor

from .._base.persistence import MACHINES
from .._base.roles import Classifier, OutlierDetector, Regressor
from .._machines.linear_svc import LinearSVC
from .._machines.one_class import OneClassSVM
from .._machines.svc import SVC
from .._machines.svdd import SVDD
from ._decisions import classify, sigmoids
from ._graph import Graph
from ._values import model_values

_OWN_WAYS = (LinearSVC, OneClassSVM, SVC, SVDD)
"""The estimators that replace a method of prediction, and whose ways the graphs here follow."""
_METHODS = {"predict", "decision_function", "_values", "_winners", "_classify", "_class_scores"}


def _check_covered(model: Any) -> None:
    """Refuse an estimator that predicts in a way of its own, which the graphs here would get wrong."""
    kind = MACHINES[model._saved_as]
    is_usual = issubclass(kind, Classifier | Regressor | OutlierDetector) and _METHODS.isdisjoint(vars(kind))
    if not (is_usual or kind in _OWN_WAYS):
        raise ValueError(f"ONNX export does not cover {model._saved_as}.")


def _has_probabilities(model: Any) -> bool:
    """Whether the graph has them: those of outlier detectors are left out."""
    core = vars(model).get("_model")
    is_calibrated = "probability_slope_" in vars(model) or (core is not None and core.calibration() is not None)
    return is_calibrated and is_classifier(model) and hasattr(model, "predict_proba")


def _real_type(variable: Any) -> Any:
    return DoubleTensorType if isinstance(variable.type, DoubleTensorType) else FloatTensorType


def _labels(model: Any) -> Any:
    """Whole numbers as int64, as skl2onnx has them, and anything else as strings."""
    classes = np.array(model.classes_.tolist())
    return classes.astype(np.int64 if classes.dtype.kind in "biuf" else str)


def declare_outputs(scope: Any, model: Any, inputs: list[Any], custom_parsers: Any = None) -> Any:
    _check_covered(model)
    operator = scope.declare_local_operator(f"Widemargin{model._saved_as}", model)
    operator.inputs.extend(inputs)
    real = _real_type(inputs[0])
    if is_regressor(model):
        outputs = {"variable": real}
    else:
        is_text = is_classifier(model) and _labels(model).dtype.kind == "U"
        outputs = {"label": StringTensorType if is_text else Int64TensorType, "scores": real}
        outputs |= {"probabilities": real} if _has_probabilities(model) else {}
    operator.outputs.extend(scope.declare_local_variable(name, kind()) for name, kind in outputs.items())
    return operator.outputs


def set_output_shapes(operator: Any) -> None:
    model, rows = operator.raw_operator, operator.inputs[0].get_first_dimension()
    classes = len(getattr(model, "classes_", ()))
    by_pair = "_model" in vars(model) and getattr(model, "decision_function_shape", None) == "ovo"
    scores = [rows, classes * (classes - 1) // 2 if by_pair else classes] if classes > 2 else [rows]
    shapes = [[rows, np.size(model.intercept_)]] if is_regressor(model) else [[rows], scores, [rows, classes]]
    if "_label_type" in vars(model):
        shapes = [[rows, classes]] * 3
    for output, shape in zip(operator.outputs, shapes, strict=False):
        output.type.shape = shape


def convert(scope: Any, operator: Any, container: Any) -> None:
    model, graph = operator.raw_operator, Graph(scope, container)
    names = [output.full_name for output in operator.outputs]
    real = TensorProto.DOUBLE if _real_type(operator.inputs[0]) is DoubleTensorType else TensorProto.FLOAT
    values = model_values(graph, model, graph.double(operator.inputs[0].full_name))
    if is_regressor(model):
        graph("Cast", values, to=real, into=names[0])
        return
    if "_label_type" in vars(model):
        graph("Cast", graph("Greater", values, 0.0), to=TensorProto.INT64, into=names[0])
        outputs = [values, *([sigmoids(graph, values, model._model.calibration())] if len(names) > 2 else [])]
    elif is_classifier(model):
        position, *outputs = classify(graph, model, values)
        graph("Gather", _labels(model), position, into=names[0])
    else:
        outputs = [graph("Reshape", values, [-1])]
        graph("Where", graph("GreaterOrEqual", outputs[0], 0.0), np.int64(1), np.int64(-1), into=names[0])
    for output, name in zip(outputs, names[1:], strict=False):
        graph("Cast", output, to=real, into=name)
