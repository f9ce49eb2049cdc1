"""Hands the core as many of a search's fits as it can share work between.

Whatever it cannot take, or fails on, is left for plain fits, which give the same results and report errors as usual.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array

from .._base.probabilities import wants_probabilities
from .._common.features import FLOATS, check_features
from .._common.outcomes import Outcomes, check_weights, class_weights
from .._common.samples import count, stack
from .._common.types import Progress
from .._machines.linear_one_class import LinearOneClassSVM
from .._machines.linear_svc import LinearSVC
from .._machines.linear_svr import LinearSVR
from .._machines.one_class import OneClassSVM
from .._machines.svc import SVC, NuSVC
from .._machines.svdd import SVDD
from .._machines.svr import SVR, NuSVR
from .._widemargin import Controls, selection
from ._answers import Answers, recipe_for
from ._task import Candidate, Split, Task

_KERNEL_MACHINES = (SVC, NuSVC, SVR, NuSVR, OneClassSVM, SVDD)
_LINEAR_MACHINES = (LinearSVC, LinearSVR, LinearOneClassSVM)
_SHARED_OVER = {"C", "nu", "epsilon", "kernel", "gamma", "coef0", "degree"}
_ANSWER_BYTES = 2**27
"""Candidates go to the core in batches whose answers take about this much."""
_LISTED_ROWS = 2**23
"""Splits go to the core in batches that list about this many rows, or else hold `_LEAST_SPLITS` splits."""
_LEAST_SPLITS = 64

Found = Iterator[tuple[int, int, Answers]]
"""A candidate's number, a split's number, and the answers."""


@dataclass(frozen=True)
class Wish:
    """What is wanted of each fit."""

    methods: Callable[[Any], set[str | None]]
    """The methods to answer for, given a model; None among them if that cannot be told."""
    on_training_rows: bool
    """Whether the answers for the training rows follow those for the held-out ones."""
    progress: Progress
    """Told how many more fits are done than have been yielded."""


def answer(task: Task, candidates: Sequence[Candidate], wish: Wish) -> Found:
    groups: dict[Hashable, dict[int, Any]] = {}
    pipeline = task.estimator if type(task.estimator) is Pipeline and task.estimator.steps else None
    last = f"{pipeline.steps[-1][0]}__" if pipeline is not None else ""
    if not set(task.fit_params) <= {f"{last}sample_weight"}:
        return
    for number, candidate in enumerate(candidates):
        estimator = task.configured(candidate)
        model = estimator if pipeline is None else estimator.steps[-1][1]
        if _is_supported(model, pipeline is not None):
            fixed = [(name, value) for name, value in candidate.items() if name.removeprefix(last) not in _SHARED_OVER]
            kernel = getattr(model, "kernel", None)
            source = None if _has_built_in_kernel(model) else id(kernel) if callable(kernel) else kernel
            groups.setdefault((source, *((name, id(value)) for name, value in fixed)), {})[number] = estimator
    weights = task.fit_params.get(f"{last}sample_weight")
    for estimators in groups.values():
        with suppress(TypeError, ValueError):
            checked = check_weights(weights, count(task.X))
            if pipeline is None:
                yield from _solve(task, estimators, checked, wish)
            else:
                yield from _solve_in_pipeline(task, estimators, checked, wish)


def _has_built_in_kernel(model: Any) -> bool:
    kernel = getattr(model, "kernel", None)
    return isinstance(kernel, str) and kernel != "precomputed"


def _is_supported(model: Any, is_in_pipeline: bool) -> bool:
    if type(model) not in (*_KERNEL_MACHINES, *_LINEAR_MACHINES) or model.max_time is not None:
        return False
    try:
        model._check_parameters()
    except ValueError:
        return False
    if type(model) in _LINEAR_MACHINES:
        return not (is_classifier(model) and wants_probabilities(model))
    if model.rank is not None:  # landmarks must come from each split's own rows
        return False
    if is_classifier(model):
        is_refused = model.break_ties and model.decision_function_shape == "ovo"
        if is_refused or getattr(model, "multi_class", "ovo") != "ovo":
            return False
    return _has_built_in_kernel(model) or not (is_in_pipeline or type(model) is SVDD)


def _solve_in_pipeline(task: Task, pipelines: dict[int, Any], weights: Any, wish: Wish) -> Found:
    """The earlier steps are fitted on each split's training rows, so each split has data of its own."""
    first = next(iter(pipelines.values()))
    models = {number: pipeline.steps[-1][1] for number, pipeline in pipelines.items()}
    for number, split in enumerate(task.splits):
        train, test = split.train, split.test
        steps = clone(Pipeline([*first.steps[:-1], ("model", "passthrough")], memory=first.memory))
        rows = [train, test, train] if wish.on_training_rows else [train, test]
        parts = [task.rows(first, some, train) for some in rows]
        try:
            blocks = [steps.fit_transform(*parts[0]), *(steps.transform(part) for part, _ in parts[1:])]
            X = stack([check_array(block, accept_sparse="csr", dtype=FLOATS) for block in blocks])
        except Exception:  # the user's own steps may raise anything
            continue
        order = np.concatenate(rows)
        y = None if task.y is None else np.concatenate([np.asarray(part) for _, part in parts])
        own = replace(
            task, X=X, y=y, splits=[Split(np.arange(len(train)), np.arange(len(train), len(order)), len(order))]
        )
        own_weights, own_wish = None if weights is None else weights[order], replace(wish, on_training_rows=False)
        for candidate, _, answers in _solve(own, models, own_weights, own_wish):
            yield candidate, number, answers


def _solve(task: Task, models: dict[int, Any], weights: Any, wish: Wish) -> Found:
    """The models differ only in what the core shares work over."""
    first = clone(next(iter(models.values())))
    has_kernel = type(first) in _KERNEL_MACHINES
    if np.ndim(task.y) > 1:
        return
    samples = first._training_samples(task.X)[1] if has_kernel else check_features(first, task.X, reset=True)
    outcomes = first._outcomes(task.y, weights)
    recipes = {method: method and recipe_for(first, method) for method in wish.methods(first)}
    if not all(recipes.values()):
        return
    readers = {str(method): recipe for method, recipe in recipes.items() if recipe}
    names = sorted({name for name, _ in readers.values()})
    width = 1 if names == ["predictions"] else len(getattr(first, "classes_", "."))
    row_bytes = 8 * len(names) * (width**2 if "values" in names and has_kernel else width)
    order = sorted(models, key=lambda number: [str(getattr(models[number], name, "")) for name in ("kernel", "gamma")])
    for splits in _batches(range(len(task.splits)), max(_LISTED_ROWS // count(task.X), _LEAST_SPLITS)):
        folds = {at: fold for at in splits if (fold := _fold(first, outcomes, task.splits[at], wish.on_training_rows))}
        answer_bytes = row_bytes * sum(len(fold[1]) for fold in folds.values())
        for batch in _batches(order, max(_ANSWER_BYTES // answer_bytes, 1)) if folds else ():
            controls = _controls(first.n_jobs if task.n_jobs is None else task.n_jobs, wish, len(batch) * len(folds))
            chosen, plan = [models[number] for number in batch], (list(folds.values()), names)
            for candidate, row in zip(batch, _cells(chosen, first, samples, outcomes, plan, controls), strict=True):
                for (split, fold), cell in zip(folds.items(), row, strict=True):
                    if cell is not None:
                        flats, report, seconds = cell
                        tables = {name: flat.reshape(len(fold[1]), -1) for name, flat in zip(names, flats, strict=True)}
                        models[candidate]._warn_if_stopped_early([report])
                        results = {method: read(tables[name]) for method, (name, read) in readers.items()}
                        yield candidate, split, Answers(first, results, seconds)


def _batches(numbers: Sequence[int], size: int) -> Iterator[Sequence[int]]:
    return (numbers[start : start + size] for start in range(0, len(numbers), size))


def _cells(models: list[Any], first: Any, samples: Any, outcomes: Outcomes, plan: Any, controls: Controls) -> Any:
    """The core's answers, report and times for each model and fold."""
    if type(first) in _LINEAR_MACHINES:
        return selection.cross_validate_linear([m._full_recipe() for m in models], samples, outcomes, plan, controls)
    chosen = [(model._machine(), model if _has_built_in_kernel(model) else None) for model in models]
    return selection.cross_validate_kernel(chosen, first, samples, outcomes, plan, first._probability_seed(), controls)


def _controls(n_jobs: int | None, wish: Wish, fits: int) -> Controls:
    progress = wish.progress
    return Controls(n_jobs, None, progress and (lambda fraction: progress(fraction * fits)))


def _fold(model: Any, outcomes: Outcomes, split: Split, on_training_rows: bool) -> Any:
    """A split as the core reads it; None if a fit on its rows alone would know other classes, or would fail."""
    train, class_weight = split.train, None
    test = np.r_[split.test, train] if on_training_rows else split.test
    if len(train) == 0 or len(test) == 0:
        return None
    if outcomes.labels is not None:
        labels = outcomes.labels[train]
        if not np.bincount(labels, minlength=len(model.classes_)).all():
            return None
        weights = None if outcomes.sample_weight is None else outcomes.sample_weight[train]
        class_weight = class_weights(model.class_weight, model.classes_, labels, weights)
    return train.astype(np.uint32), test.astype(np.uint32), class_weight
