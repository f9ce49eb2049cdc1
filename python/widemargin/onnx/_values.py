"""The arithmetic of a model, as ONNX nodes."""

from typing import Any

import numpy as np

from .._common.samples import dense
from .._common.types import Floats
from .._machines.svdd import SVDD
from ._graph import Graph


def _dense(matrix: Any) -> Floats:
    return np.asarray(dense(matrix), float)


def model_values(graph: Graph, model: Any, X: str) -> str:
    """A column for each of the model's functions; for pairs of classes, positive for the first."""
    core = vars(model).get("_model")
    if core is None:
        return graph(
            "Add", graph("MatMul", X, np.atleast_2d(_dense(model.coef_)).T), np.asarray(model.intercept_, float)
        )
    if callable(model._fitted_kernel) or (isinstance(model, SVDD) and model._fitted_kernel == "precomputed"):
        raise ValueError("ONNX export needs a built-in kernel or, for any machine but SVDD, a precomputed one.")
    if model._fitted_kernel == "linear":
        sums = graph("MatMul", X, core.weight_vectors().T)
    elif len(model.support_) == 0:
        sums = graph("MatMul", X, np.zeros((model.n_features_in_, len(core.intercepts()))))
    else:
        sums = graph("MatMul", _kernel(graph, model, X), _coefficients_by_pair(core))
    values = graph("Add", sums, core.intercepts())
    if not isinstance(model, SVDD):
        return values
    is_radial = model._fitted_kernel in ("rbf", "laplacian")
    own = 1.0 if is_radial else _of_product(graph, model, graph.sum(graph("Mul", X, X)))
    return graph("Sub", graph("Mul", values, 2.0), own)


def _coefficients_by_pair(core: Any) -> Floats:
    sizes = core.class_sizes()
    columns = core.coefficients().reshape(-1, sizes.sum())
    if core.has_functions or len(sizes) <= 2:
        return np.asarray(columns.T)
    owner = np.repeat(np.arange(len(sizes)), sizes)[:, None]
    first, second = np.triu_indices(len(sizes), 1)
    return np.asarray(columns[second - 1].T * (owner == first) + columns[first].T * (owner == second))


def _of_product(graph: Graph, model: Any, product: str) -> str:
    if model._fitted_kernel == "linear":
        return product
    if model._fitted_kernel not in ("poly", "sigmoid"):
        raise ValueError(f"ONNX export does not cover the kernel {model._fitted_kernel!r}.")
    base = graph.affine(product, model._gamma, model.coef0)
    return graph("Pow", base, float(model.degree)) if model._fitted_kernel == "poly" else graph("Tanh", base)


def _kernel(graph: Graph, model: Any, X: str) -> str:
    if model._fitted_kernel == "precomputed":
        return graph("Gather", X, model.support_.astype(np.int64), axis=1)
    vectors = _dense(model.support_vectors_)
    if model._fitted_kernel == "laplacian":
        distances = graph.sum(graph("Abs", graph("Sub", graph("Unsqueeze", X, [1]), vectors)), 2, keep=False)
    elif model._fitted_kernel == "rbf":
        centre = np.median(vectors, axis=0)
        X, vectors = graph("Sub", X, centre), vectors - centre
        norms = graph("Add", graph.sum(graph("Mul", X, X)), (vectors**2).sum(axis=1))
        distances = graph("Add", norms, graph("MatMul", X, -2 * vectors.T))
    else:
        return _of_product(graph, model, graph("MatMul", X, vectors.T))
    return graph("Exp", graph("Mul", distances, -model._gamma))


def probabilities(graph: Graph, values: str, classes: int, slopes: list[float], offsets: list[float]) -> str:
    """The core's pairwise coupling. ONNX has no solver, so the elimination is written out, a class at a time."""
    odds = graph("Add", graph("Mul", values, slopes), offsets)
    if classes == 2:
        return graph("Reciprocal", graph("Add", graph("Exp", graph("Mul", odds, [-1.0, 1.0])), 1.0))
    own = graph("Reciprocal", graph("Add", graph("Exp", graph("Neg", odds)), 1.0))
    own = graph("Min", graph("Max", own, 1e-7), 1 - 1e-7)
    first, second = np.triu_indices(classes, 1)
    # ratios[i, j] is the probability of i against j, and zero on the diagonal.
    places = np.full((classes, classes), 2 * len(first))
    places[first, second], places[second, first] = np.arange(len(first)), len(first) + np.arange(len(first))
    ratios = graph(
        "Gather", graph("Concat", own, graph("Sub", 1.0, own), graph("Mul", own, 0.0), axis=1), places, axis=1
    )
    diagonal = graph("Mul", graph.sum(graph("Mul", ratios, ratios)), np.eye(classes))
    form = graph("Sub", graph("Add", diagonal, 1.0), graph("Mul", ratios, graph("Transpose", ratios, perm=[0, 2, 1])))
    system = graph("Pad", form, [0, 0, 0, 0, 0, 1], 1.0)
    for k in range(classes):
        row = graph("Gather", system, [k], axis=1)
        factors = graph("Sub", graph("Gather", system, [k], axis=2), np.eye(classes)[:, [k]])
        system = graph("Sub", system, graph("Mul", factors, graph("Div", row, graph("Gather", row, [k], axis=2))))
    shares = graph("Max", graph("Gather", system, np.int64(classes), axis=2), 1e-16)
    return graph("Div", shares, graph.sum(shares))
