"""Entrants made from estimators: one that fits, and one that uses a fitted model."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

import widemargin
from races.data import FORMS, Data, Rows
from races.race import Entrant, Race, Step

Target = Callable[[Rows], Any]
TWO: Target = lambda rows: rows.two  # noqa: E731
MANY: Target = lambda rows: rows.many  # noqa: E731
VALUE: Target = lambda rows: rows.value  # noqa: E731
SCORED_ROWS = 1000
METHODS = ("predict", "decision_function", "predict_proba", "predict_interval", "predict_latent")


def score(model: Any, rows: Rows, target: Target) -> float:
    """Accuracy, R squared, or else the share of rows in the first cluster or inside the boundary."""
    X = rows.X[:SCORED_ROWS]
    return model.score(X, target(rows)[:SCORED_ROWS]) if hasattr(model, "score") else np.mean(model.predict(X) == 1)


def fitting(model: Any, target: Target, **extra: Target) -> Entrant:
    def steps(data: Data) -> Iterator[Step]:
        fitted, rows = clone(model), data.train
        fit = partial(fitted.fit, rows.X, target(rows), **{name: of(rows) for name, of in extra.items()})
        yield Step("fit", fit, partial(score, fitted, data.test, target))

    return steps


def fit_on(model: Any, rows: Rows, target: Target, count: int, **extra: Target) -> Any:
    return clone(model).fit(rows.X[:count], target(rows)[:count], **{k: of(rows)[:count] for k, of in extra.items()})


def _pickle_to(path: Path, model: Any) -> None:
    with path.open("wb") as file:
        pickle.dump(model, file)


def _unpickle(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def storing(model: Any) -> Iterator[Step]:
    """Our own file for our models, and pickle for the others."""
    path, is_ours = Path("model"), hasattr(model, "save")
    yield Step("save", partial(model.save, path) if is_ours else partial(_pickle_to, path, model))
    yield Step("load", partial(widemargin.load if is_ours else _unpickle, path))


def using(model: Any, target: Target, most_rows: int, **extra: Target) -> Entrant:
    """The model is fitted on at most `most_rows`, which slow peers can manage, and then meets all the test rows."""

    def steps(data: Data) -> Iterator[Step]:
        fitted, X = fit_on(model, data.train, target, most_rows, **extra), data.test.X
        yield from storing(fitted)
        yield Step("predict one row", partial(fitted.predict, X[:1]))
        for method in METHODS:
            if hasattr(fitted, method):
                yield Step(method, partial(getattr(fitted, method), X))

    return steps


def estimator_races(
    name: str,
    rows: int,
    target: Target,
    ours: Any,
    peers: dict[str, Any] | None = None,
    baselines: dict[str, Any] | None = None,
    forms: tuple[str, ...] = FORMS,
    is_used: bool = True,
    **extra: Target,
) -> list[Race]:
    """A race to fit and, if `is_used`, one to predict, save and load. `extra` goes to our `fit` alone."""
    races = []
    for entrant in [fitting, partial(using, most_rows=rows)][: 1 + is_used]:
        rivals = ({key: entrant(model, target) for key, model in (side or {}).items()} for side in (peers, baselines))
        races.append(Race(name, rows, entrant(ours, target, **extra), *rivals, forms))
    return races
