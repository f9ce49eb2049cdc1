"""What a model that was never built would say about its held-out rows, in the form that scorers expect."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from .._common.scores import r_squared
from .._common.types import Array, Floats

METHODS = ("predict", "decision_function", "predict_proba", "predict_log_proba")


def recipe_for(model: Any, method: str) -> tuple[str, Callable[[Floats], Array]] | None:
    """The core's answer behind a method of the model, and what turns its rows into the method's result."""
    if is_regressor(model):
        return ("predictions", np.ravel) if method == "predict" else None
    if not is_classifier(model):
        if method == "predict":
            return "predictions", _signs
        return ("values", np.ravel) if method == "decision_function" else None
    classes, has_kernel = model.classes_, hasattr(model, "kernel")
    by_class = has_kernel and len(classes) > 2 and model.decision_function_shape == "ovr"
    match method:
        case "predict" if by_class and model.break_ties:
            return "scores", lambda scores: classes.take(scores.argmax(axis=1))
        case "predict":
            return "predictions", lambda numbers: classes.take(numbers.ravel().astype(np.intp))
        case "decision_function" if len(classes) > 2:
            return "scores" if by_class else "values", np.asarray
        case "decision_function" if has_kernel:
            return "values", lambda values: -values.ravel()
        case "decision_function":  # Crammer and Singer's machine has a function for each of two classes
            return "values", lambda values: (values if values.shape[1] == 1 else np.diff(values)).ravel()
        case "predict_proba" | "predict_log_proba" if hasattr(model, method):
            return "probabilities", np.asarray if method == "predict_proba" else np.log
    return None


def _signs(is_outside: Floats) -> Array:
    return 1 - 2 * is_outside.ravel().astype(np.intp)


class Answers:
    """Stands in for a fitted model. In place of X, its methods take a slice of the rows that it has answers for."""

    def __init__(self, model: Any, results: dict[str, Array], seconds: list[float]) -> None:
        self._model, self._results, self.seconds = model, results, seconds

    def _answer(self, method: str, rows: slice) -> Array:
        return self._results[method][rows]

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._model, name)
        if name not in METHODS:
            return found

        def method(rows: slice) -> Array:
            return self._answer(name, rows)

        method.__name__ = name
        return method

    def __sklearn_tags__(self) -> Any:
        return self._model.__sklearn_tags__()

    def score(self, X: slice, y: Any, sample_weight: Any = None) -> float:
        """The model's own score. scikit-learn's checks on labels would cost more than many a fit."""
        if is_classifier(self._model):
            return float(np.average(self._answer("predict", X) == np.ravel(y), weights=sample_weight))
        return r_squared(y, self._answer("predict", X), sample_weight)


class _Asked(Exception):
    """Names the method that a scorer called."""


class _Listener(Answers):
    def _answer(self, method: str, rows: slice) -> Array:
        raise _Asked(method)


def method_used_by(scorer: Any, model: Any) -> str | None:
    """The method through which one of scikit-learn's scorers reads this model."""
    try:
        scorer(_Listener(model, {}, []), slice(0), ())
    except _Asked as asked:
        return str(asked)
    except (AttributeError, ValueError):  # a plain fit will report it
        pass
    return None
