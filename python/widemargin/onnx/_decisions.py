"""A classifier's rule for choosing a class from its values, as ONNX nodes."""

from typing import Any

import numpy as np
from onnx import TensorProto

from .._widemargin import NEVER
from ._graph import Graph
from ._values import probabilities


def classify(graph: Graph, model: Any, values: str) -> list[str]:
    """Each row's position among the classes, its scores, and its probabilities if the model has them."""
    core = vars(model).get("_model")
    if core is not None and not core.has_functions:
        return _by_pairs(graph, model, core, values)
    shares = _linear_probabilities(graph, model, values)
    if len(model.classes_) == 2:
        scores = graph("Reshape", values, [-1])
        return [graph("Cast", graph("Greater", scores, 0.0), to=TensorProto.INT64), scores, *shares]
    code, calibration = (core.code(), core.calibration()) if core else (None, None)
    scores = _code_scores(graph, values, *code) if code else values
    if calibration and code:
        shares = [graph("Softmax", graph("Mul", scores, calibration[0][0]), axis=1)]
    elif calibration:
        shares = [_normalised(graph, sigmoids(graph, values, calibration))]
        scores = graph("Log", shares[0])
    return [graph("ArgMax", scores, axis=1, keepdims=0), scores, *shares]


def _linear_probabilities(graph: Graph, model: Any, values: str) -> list[str]:
    if (slope := vars(model).get("probability_slope_")) is None:
        return []
    if len(model.classes_) == 2:
        return [sigmoids(graph, values, ([-slope, slope], [0.0], True))]
    if vars(model).get("_normalises_sigmoids"):
        return [_normalised(graph, sigmoids(graph, values, ([slope], [0.0], True)))]
    return [graph("Softmax", graph.affine(values, slope, 0), axis=1)]


def _normalised(graph: Graph, shares: str) -> str:
    shares = graph("Max", shares, 1e-304)
    return graph("Div", shares, graph.sum(shares))


def sigmoids(graph: Graph, values: str, calibration: tuple[list[float], list[float], bool]) -> str:
    """Each function's own probability."""
    odds = graph("Add", graph("Mul", values, calibration[0]), calibration[1])
    return graph("Reciprocal", graph("Add", graph("Exp", graph("Neg", odds)), 1.0))


def _code_scores(graph: Graph, values: str, words: list[list[int]], is_hamming: bool) -> str:
    code = np.array(words, float).T
    if is_hamming:
        signs = graph.affine(graph.double(graph("Greater", values, 0.0)), 2, -1)
        distances, rest = graph("MatMul", signs, -code / 2), np.full(len(words), len(code) / 2)
    else:
        plus, minus = (
            graph("MatMul", graph("Max", graph.affine(values, -sign, 1), 0.0), 1.0 * (code == sign)) for sign in (1, -1)
        )
        distances, rest = graph("Add", plus, minus), (code == 0).sum(axis=0)
    return graph("Sub", np.where(code.any(axis=0), -rest, NEVER), distances)


def _by_pairs(graph: Graph, model: Any, core: Any, values: str) -> list[str]:
    classes, calibration = len(model.classes_), core.calibration()
    shares = [probabilities(graph, values, classes, *calibration[:2])] if calibration else []
    if classes == 2:
        scores = graph("Reshape", graph("Neg", values), [-1])
        return [graph("Cast", graph("GreaterOrEqual", scores, 0.0), to=TensorProto.INT64), scores, *shares]
    first, second = (np.eye(classes)[side] for side in np.triu_indices(classes, 1))
    first_wins, sums = graph.double(graph("Greater", values, 0.0)), graph("MatMul", values, first - second)
    if order := core.dag_order():
        wins = _rounds(graph, first_wins, order)
    else:
        wins = graph("Add", graph("MatMul", first_wins, first - second), second.sum(axis=0))
    by_class = graph("Add", wins, graph("Div", sums, graph.affine(graph("Abs", sums), 3, 3)))
    ranked = by_class if model.break_ties else wins
    if not model.break_ties and (ties := vars(model).get("_tie_order")) is not None:
        ranked = graph("Sub", wins, np.argsort(ties) / classes)
    if calibration and calibration[2]:
        by_class = ranked = graph("Log", shares[0])
    scores = by_class if model.decision_function_shape == "ovr" else values
    return [graph("ArgMax", ranked, axis=1, keepdims=0), scores, *shares]


def _rounds(graph: Graph, first_wins: str, order: list[int]) -> str:
    """The rounds that each class lasts. A row's place at each depth is a one among zeros."""
    classes, own = len(order), np.eye(len(order))
    numbers = np.zeros((classes, classes), np.int64)
    numbers[np.triu_indices(classes, 1)] = np.arange(classes * (classes - 1) // 2)
    places = graph.affine(graph("Gather", first_wins, [0], axis=1), 0, 1)
    rounds = graph("Mul", places, np.zeros(classes))
    for depth in range(classes - 1):
        fronts, backs = np.array(order[: depth + 1]), np.array(order[classes - 1 - depth :])
        met = graph("Gather", first_wins, (numbers + numbers.T)[fronts, backs], axis=1)
        back_leaves = graph("Mul", places, graph("Abs", graph("Sub", met, 1.0 * (fronts > backs))))
        front_leaves = graph("Sub", places, back_leaves)
        losers = graph("Add", graph("MatMul", back_leaves, own[backs]), graph("MatMul", front_leaves, own[fronts]))
        rounds = graph("Add", rounds, graph("Mul", losers, float(depth)))
        places = graph("Add", graph("Pad", back_leaves, [0, 0, 0, 1]), graph("Pad", front_leaves, [0, 1, 0, 0]))
    return graph("Add", rounds, graph("MatMul", places, (classes - 1) * own[order]))
