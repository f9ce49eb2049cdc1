"""skl2onnx's three hooks for our estimators."""

from typing import Any

import numpy as np
from onnx import TensorProto
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType, Int64TensorType, StringTensorType
from sklearn.base import is_classifier, is_regressor

from ._graph import Graph
from ._values import model_values, probabilities


def _real_type(variable: Any) -> Any:
    return DoubleTensorType if isinstance(variable.type, DoubleTensorType) else FloatTensorType


def _labels(model: Any) -> Any:
    """Whole numbers as int64, as skl2onnx has them, and anything else as strings."""
    classes = np.array(model.classes_.tolist())
    return classes.astype(np.int64 if classes.dtype.kind in "biuf" else str)


def declare_outputs(scope: Any, model: Any, inputs: list[Any], custom_parsers: Any = None) -> Any:
    operator = scope.declare_local_operator(f"Widemargin{model._saved_as}", model)
    operator.inputs.extend(inputs)
    real = _real_type(inputs[0])
    if is_regressor(model):
        outputs = {"variable": real}
    else:
        is_text = is_classifier(model) and _labels(model).dtype.kind == "U"
        outputs = {"label": StringTensorType if is_text else Int64TensorType, "scores": real}
        outputs |= {"probabilities": real} if hasattr(model, "predict_proba") else {}
    operator.outputs.extend(scope.declare_local_variable(name, kind()) for name, kind in outputs.items())
    return operator.outputs


def set_output_shapes(operator: Any) -> None:
    model, rows = operator.raw_operator, operator.inputs[0].get_first_dimension()
    classes = len(getattr(model, "classes_", ()))
    by_pair = "_model" in vars(model) and getattr(model, "decision_function_shape", None) == "ovo"
    scores = [rows, classes * (classes - 1) // 2 if by_pair else classes] if classes > 2 else [rows]
    shapes = [[rows, 1]] if is_regressor(model) else [[rows], scores, [rows, classes]]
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
    if is_classifier(model):
        position, *outputs = _classify(graph, model, values)
        graph("Gather", _labels(model), position, into=names[0])
    else:
        outputs = [graph("Reshape", values, [-1])]
        graph("Where", graph("GreaterOrEqual", outputs[0], 0.0), np.int64(1), np.int64(-1), into=names[0])
    for output, name in zip(outputs, names[1:], strict=False):
        graph("Cast", output, to=real, into=name)


def _classify(graph: Graph, model: Any, values: str) -> list[str]:
    """Each row's position among the classes, its scores, and its probabilities if the model has them."""
    classes, core = len(model.classes_), vars(model).get("_model")
    calibration = core and core.calibration()
    shares = [probabilities(graph, values, classes, *calibration[:2])] if calibration else []
    if classes == 2:
        scores = graph("Reshape", graph("Neg", values) if core else values, [-1])
        is_second = graph("GreaterOrEqual" if core else "Greater", scores, 0.0)
        return [graph("Cast", is_second, to=TensorProto.INT64), scores, *shares]
    scores = ranked = values
    if core:
        first, second = (np.eye(classes)[side] for side in np.triu_indices(classes, 1))
        wins = graph("MatMul", graph.double(graph("Greater", values, 0.0)), first - second)
        wins, sums = graph("Add", wins, second.sum(axis=0)), graph("MatMul", values, first - second)
        by_class = graph("Add", wins, graph("Div", sums, graph.affine(graph("Abs", sums), 3, 3)))
        ranked = by_class if model.break_ties else wins
        if calibration and calibration[2]:
            by_class = ranked = graph("Log", shares[0])
        scores = by_class if model.decision_function_shape == "ovr" else values
    return [graph("ArgMax", ranked, axis=1, keepdims=0), scores, *shares]
