"""Scores candidates on every split: through the core where it can share the work, and else by plain fits."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from traceback import format_exc
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring, get_scorer
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from .._common.rules import InvalidParameterError
from .._common.types import Array, Data, Progress
from . import _engine
from ._answers import Answers, method_used_by
from ._task import Candidate, Split, Task

Scores = dict[str, float]
"""By the metric's name; a single metric has the name `SINGLE`."""
SINGLE = ""


class Cell(NamedTuple):
    """One candidate on one split."""

    scores: list[Scores]
    """On the held-out rows and, if asked for, on the training rows. A metric that failed is missing."""
    fit_time: float
    score_time: float
    error: str | None = None
    """Why the fit failed."""


@dataclass
class Judge:
    """The scorers, and how to use them."""

    scorers: dict[str, Any]
    params: dict[str, dict[str, Any]]
    """Each scorer's further arguments, for all rows."""
    error_score: Any
    on_training_rows: bool
    reads_answers_only: bool
    """Whether the scorers see nothing of a model but its answers."""

    @classmethod
    def of(cls, estimator: Any, scoring: Any, error_score: Any, on_training_rows: bool = False) -> "Judge":
        if not (isinstance(error_score, Real) or error_score == "raise"):
            raise InvalidParameterError(f"error_score must be 'raise' or a number. Got {error_score!r} instead.")
        check_scoring(estimator, scoring)
        if isinstance(scoring, list | tuple | set):
            scoring = {name: name for name in scoring}
        given = scoring if isinstance(scoring, Mapping) else {SINGLE: scoring}
        scorers = {name: check_scoring(estimator, one) for name, one in given.items()}
        is_plain = all(one is None or isinstance(one, str | type(get_scorer("r2"))) for one in given.values())
        return cls(scorers, {name: {} for name in scorers}, error_score, on_training_rows, is_plain)

    def score(self, task: Task, model: Any, X: Data, y: Data, rows: Array) -> Scores:
        scores: Scores = {}
        for name, scorer in self.scorers.items():
            try:
                found = scorer(model, X, *([] if y is None else [y]), **task.select(self.params[name], rows))
            except Exception:
                if self.error_score == "raise":
                    raise
                message = f"Scoring failed. This score will be set to {self.error_score}. Details: \n{format_exc()}"
                warnings.warn(message, UserWarning, stacklevel=2)
                continue
            for metric, value in (found if isinstance(found, dict) else {name: found}).items():
                if not isinstance(number := value.item() if hasattr(value, "item") else value, Real):
                    raise ValueError(f"scoring must return a number, got {value!r} instead. (scorer={scorer!r})")
                scores[metric] = float(number)
        return scores

    def row_sets(self, split: Split) -> list[Array]:
        return [split.test, split.train] if self.on_training_rows else [split.test]


def score_candidates(
    task: Task,
    judge: Judge,
    candidates: Sequence[Candidate],
    pre_dispatch: Any,
    progress: Progress,
) -> list[list[Cell]]:
    """Return a cell for each candidate and split. `progress` is told the fraction done."""
    cells: dict[tuple[int, int], Cell] = {}
    wanted = [(candidate, split) for candidate in range(len(candidates)) for split in range(len(task.splits))]
    report = progress and (lambda unrecorded: progress((len(cells) + unrecorded) / len(wanted)))
    if judge.reads_answers_only:
        wish = _engine.Wish(
            lambda model: {method_used_by(scorer, model) for scorer in judge.scorers.values()},
            judge.on_training_rows,
            report,
        )
        for candidate, split, answers in _engine.answer(task, candidates, wish):
            cells[candidate, split] = _score_answers(task, judge, answers, task.splits[split])
    if left := [key for key in wanted if key not in cells]:
        fits = (delayed(_fit_and_score)(task, judge, task.configured(candidates[c]), task.splits[s]) for c, s in left)
        for key, cell in zip(
            left, Parallel(task.n_jobs, return_as="generator", pre_dispatch=pre_dispatch)(fits), strict=True
        ):
            cells[key] = cell
            if report:
                report(0)
    return [[cells[candidate, split] for split in range(len(task.splits))] for candidate in range(len(candidates))]


def _score_answers(task: Task, judge: Judge, answers: Answers, split: Split) -> Cell:
    start, parts = time.perf_counter(), [slice(len(split.test)), slice(len(split.test), None)]
    with config_context(skip_parameter_validation=True):
        scores = [
            judge.score(task, answers, part, None if task.y is None else _safe_indexing(task.y, rows), rows)
            for part, rows in zip(parts, judge.row_sets(split), strict=False)
        ]
    return Cell(scores, answers.seconds[0], answers.seconds[1] + time.perf_counter() - start)


def _fit_and_score(task: Task, judge: Judge, model: Any, split: Split) -> Cell:
    start, train = time.perf_counter(), split.train
    X, y = task.rows(model, train, train)
    try:
        model.fit(X, *([] if y is None else [y]), **task.select(task.fit_params, train))
    except Exception:
        if judge.error_score == "raise":
            raise
        return Cell([{} for _ in judge.row_sets(split)], time.perf_counter() - start, 0.0, format_exc())
    fitted = time.perf_counter()
    scores = [judge.score(task, model, *task.rows(model, rows, train), rows) for rows in judge.row_sets(split)]
    return Cell(scores, fitted - start, time.perf_counter() - fitted)


def report_failures(cells: list[list[Cell]], error_score: Any) -> None:
    """Warn if some fits failed, and raise if all did."""
    errors = [cell.error for row in cells for cell in row if cell.error]
    total = sum(map(len, cells))
    details = "\n".join(f"{errors.count(error)} fits failed with:\n{error}" for error in dict.fromkeys(errors))
    if len(errors) == total:
        raise ValueError(f"All the {total} fits failed. Set error_score='raise' to debug the first.\n{details}")
    if errors:
        message = f"{len(errors)} fits failed out of a total of {total}. Their scores are set to {error_score}."
        warnings.warn(f"{message}\n{details}", FitFailedWarning, stacklevel=3)


def score_table(cells: list[list[Cell]], metric: str, error_score: Any, side: int = 0) -> Array:
    """A row of scores for each candidate."""
    return np.array([[cell.scores[side].get(metric, error_score) for cell in row] for row in cells], float)
