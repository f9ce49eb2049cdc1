"""Runs the rounds of a kernel problem: shards nominate rows, this process solves for them, and changes go back out."""

import time
from copy import copy
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from .._base.kernel_parts import KernelParts
from .._common.outcomes import Outcomes
from .._common.samples import stack
from .._common.types import Array, Floats, Matrix, Report
from .._widemargin import Controls, distributed
from ._cluster import Rows, Shard, Shards

Kernel = tuple[str, float, float, int]

_WORKING_SET = (4096, 50_000)
"""The bounds on a working set's rows. It grows with the free variables, and takes a third of all rows at most."""
_IDLE_ROUNDS = 3


class Solved(NamedTuple):
    """One problem's part of a model."""

    support: Array
    vectors: Matrix | None
    coefficients: Floats
    intercept: float
    report: Report
    squared_norm: float


class News(NamedTuple):
    """The rows whose coefficients changed."""

    rows: Array
    values: Floats
    changes: Floats
    vectors: Matrix


def fit(model: Any, rows: Rows, outcomes: Outcomes, weights: Floats, controls: Controls) -> list[Report]:
    if not isinstance(model.kernel, str) or model.kernel == "precomputed":
        raise ValueError("A distributed fit needs a built-in kernel.")
    if model.rank is not None or getattr(model, "multi_class", "ovo") != "ovo":
        raise ValueError("A distributed kernel fit needs rank=None and, for a classifier, multi_class='ovo'.")
    kernel = (model.kernel, _gamma(model, rows, weights), float(model.coef0), int(model.degree))
    run = _Run(model, kernel, time.monotonic() + (model.max_time or np.inf))
    if outcomes.labels is None:
        assert outcomes.targets is not None
        labels, pairs = np.zeros(len(weights), np.uint32), [(0, 1)]
        solved = [run.solve(rows.shards(outcomes.targets, weights), min(np.ptp(outcomes.targets[weights > 0]), 1.0))]
    else:
        labels, pairs = outcomes.labels, list(combinations(range(len(model.classes_)), 2))
        solved = [run.solve_pair(rows, labels, weights * model.class_weight_[labels], pair) for pair in pairs]
        with np.errstate(divide="ignore"):
            model.margin_ = 1 / np.sqrt(np.maximum([part.squared_norm for part in solved], 0))
    parts = _tabulate(kernel, labels, len(getattr(model, "classes_", [0])), dict(zip(pairs, solved, strict=True)))
    parts.give_to(model, rows.shape)
    model._record(reports := [part.report for part in solved])
    return reports


def _gamma(model: Any, rows: Rows, weights: Floats) -> float:
    if model.gamma != "scale":
        return 1 / rows.shape[1] if model.gamma == "auto" else float(model.gamma)
    totals, means, variances = np.array(rows.shards(weights, weights).round(_moments)).T
    variance = np.average(variances + (means - np.average(means, weights=totals)) ** 2, weights=totals)
    return float(1 / (rows.shape[1] * variance)) if variance > 0 else 1.0


def _moments(shard: Shard, _: None) -> tuple[None, tuple[float, float, float]]:
    """The total weight, and the mean and variance of all entries."""
    if sparse.issparse(shard.X):
        means, variances = mean_variance_axis(shard.X.astype(np.float64), 0, weights=shard.weights)
    else:
        means = np.average(shard.X, 0, shard.weights)
        variances = np.average((shard.X - means) ** 2, 0, shard.weights)
    return None, (shard.weights.sum(), means.mean(), variances.mean() + means.var())


class _Run(NamedTuple):
    model: Any
    kernel: Kernel
    deadline: float

    def solve_pair(self, rows: Rows, labels: Array, weights: Floats, pair: tuple[int, int]) -> Solved:
        first, second = (weights * (labels == own) for own in pair)
        if first.any() and second.any():
            return self.solve(rows.shards(np.where(labels == pair[0], 1.0, -1.0), first + second), 1.0)
        walkover = float(first.any()) - float(second.any())
        return Solved(np.empty(0, int), None, np.empty(0), walkover, ("converged", 0, 0.0, 0.0), 0.0)

    def solve(self, shards: Shards, unit: float) -> Solved:
        """`unit` is the size of the targets, if that is below 1, on which the tolerance is measured."""
        model, total, machine = self.model, sum(shards.sizes), self.model._machine()
        settings, tolerance = copy(model), model.tol * unit
        news, free, steps, idle_rounds = None, 0.0, 0, 0
        while True:
            size = min(np.clip(1.5 * free + _WORKING_SET[0] / 2, *_WORKING_SET), total / 3)
            standings, *nominated = zip(*shards.round(_nominate, machine, self.kernel, news, size / total), strict=True)
            rise, fall = np.min(standings, axis=0)[0], np.max(standings, axis=0)[1]
            free, slopes, squared_norm, linear = np.sum(standings, axis=0)[2:]
            stops = {
                "converged": fall - rise <= tolerance,
                "max_iter": 0 <= model.max_iter <= steps,
                "max_time": steps > 0 and time.monotonic() > self.deadline,
                "precision": idle_rounds >= _IDLE_ROUNDS,
            }
            if status := next((name for name, holds in stops.items() if holds), None):
                break
            rows, vectors, variables = (
                np.concatenate(nominated[0]),
                stack(nominated[1]),
                tuple(map(np.concatenate, zip(*nominated[2], strict=True))),
            )
            settings.tol = max(0.5 * tolerance, 0.03 * (fall - rise)) / (unit or 1.0)
            settings.max_iter = model.max_iter - steps if model.max_iter >= 0 else -1
            left = max(self.deadline - time.monotonic(), 1e-3)
            controls = Controls(model.n_jobs, left if model.max_time else None)
            values, report = distributed.improve(machine, settings, vectors, self.kernel, variables, controls)
            moved = np.flatnonzero(values != variables[2])
            news = News(rows[moved], values[moved], (values - variables[2])[moved], vectors[moved])
            steps += report[1]
            idle_rounds = idle_rounds + 1 if report[0] == "precision" or not len(moved) else 0
        support, vectors, coefficients = zip(*shards.round(_support), strict=True)
        level = slopes / free if free else np.mean([slope for slope in (rise, fall) if np.isfinite(slope)])
        report = (status, steps, -(squared_norm / 2 + linear), max(fall - rise, 0.0))
        return Solved(
            np.concatenate(support), stack(vectors), np.concatenate(coefficients), -level, report, squared_norm
        )


def _nominate(shard: Shard, state: Any, machine: Any, kernel: Kernel, news: News | None, share: float) -> Any:
    values, products = (np.zeros(len(shard.rows)),) * 2 if state is None else state
    if news is not None and len(news.rows):
        own, values = (shard.rows[0] <= news.rows) & (news.rows <= shard.rows[-1]), values.copy()
        values[np.searchsorted(shard.rows, news.rows[own])] = news.values[own]
        products = distributed.add_expansion(products, shard.X, kernel, news.vectors, news.changes)
    variables = (shard.targets, shard.weights, values, products)
    standing, chosen = distributed.nominate(machine, variables, int(share * len(values)) + 8)
    return (values, products), (standing, shard.rows[chosen], shard.X[chosen], [array[chosen] for array in variables])


def _support(shard: Shard, state: tuple[Floats, Floats]) -> Any:
    chosen = np.flatnonzero(state[0])
    return None, (shard.rows[chosen], shard.X[chosen], state[0][chosen])


def _tabulate(kernel: Kernel, labels: Array, classes: int, solved: dict[tuple[int, int], Solved]) -> KernelParts:
    """All problems' support vectors in one table, by class, with their coefficients in the model's layout."""
    listed = np.concatenate([part.support for part in solved.values()])
    rows, first_seen = np.unique(listed, return_index=True)
    coefficients = np.zeros((max(classes - 1, 1), len(rows)))
    for (first, second), part in solved.items():
        columns = np.where(labels[part.support] == first, second - 1, first)
        coefficients[columns, np.searchsorted(rows, part.support)] = part.coefficients
    order = np.argsort(labels[rows], kind="stable")
    return KernelParts(
        task="classification" if classes > 1 else "regression",
        kernel=kernel,
        vectors=stack([part.vectors for part in solved.values() if part.vectors is not None])[first_seen[order]],
        samples=len(labels),
        support=rows[order].astype(np.uint32),
        class_sizes=np.bincount(labels[rows], minlength=classes).tolist(),
        coefficients=coefficients[:, order].ravel(),
        intercepts=[part.intercept for part in solved.values()],
        calibration=None,
    )
