"""What every estimator shares: a fit that either completes or changes nothing, and its reports."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from ._parameters import RULES, Rule, check_parameters
from ._types import Array
from ._widemargin import Controls

Report = tuple[str, int, float, float]
"""Why a solver stopped, its iterations, its objective and its gap."""

_EARLY_STOPS = {
    "max_iter": "max_iter={max_iter}",
    "max_time": "max_time={max_time}",
    "precision": "float64 cannot resolve this problem any further; scale the data, or lower C",
}


class Estimator(BaseEstimator):
    """Base of all estimators."""

    _rules: ClassVar[Mapping[str, Rule]] = RULES

    max_iter: int
    max_time: float | None
    n_jobs: int | None
    verbose: bool | int
    warm_start: bool

    def _fitted(self, name: str) -> Any:
        """An attribute that `fit` sets."""
        try:
            return self.__dict__[name]
        except KeyError:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. "
                "Call 'fit' with appropriate arguments before using this estimator."
            ) from None

    def _summarize(self, values: Array) -> Any:
        """An attribute's form, given a value for each problem: an array for a classifier, and otherwise a number."""
        return values if isinstance(self, ClassifierMixin) else values.item()

    def _record(self, reports: Sequence[Report]) -> None:
        statuses, iterations, objectives, gaps = zip(*reports, strict=True)
        self.fit_status_ = int(any(status != "converged" for status in statuses))
        self.n_iter_ = self._summarize(np.array(iterations))
        self.objective_ = self._summarize(np.array(objectives))
        self.optimality_gap_ = self._summarize(np.array(gaps))

    def _views(self) -> list[str]:
        """The attributes that were copied out of the model on first use."""
        return [name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)]

    def __getstate__(self) -> dict[str, Any]:
        views = self._views()
        return {name: value for name, value in super().__getstate__().items() if name not in views}

    @contextmanager
    def _fitting(self) -> Iterator[Controls]:
        """Check the parameters and give the run-time controls. Any exception leaves the estimator as it was."""
        check_parameters(self, self._rules)
        before = dict(vars(self))
        try:
            for name in self._views() if "fit_status_" in before else ():
                delattr(self, name)
            if self.verbose:
                with _progress_bar(type(self).__name__) as progress:
                    yield Controls(self.n_jobs, self.max_time, progress)
            else:
                yield Controls(self.n_jobs, self.max_time)
        except BaseException:
            self.__dict__ = before
            raise

    def _warn_if_stopped_early(self, reports: Sequence[Report]) -> None:
        stopped = [report for report in reports if report[0] != "converged"]
        if stopped:
            status, _, _, gap = max(stopped, key=lambda report: report[3])
            message = f"Solver terminated early ({_EARLY_STOPS[status].format_map(vars(self))})"
            if "tol" in vars(self):
                message += f" at a gap of {gap:.3g}, where tol={vars(self)['tol']}"
            warnings.warn(message + ".", ConvergenceWarning, stacklevel=4)


@contextmanager
def _progress_bar(name: str) -> Iterator[Any]:
    from tqdm.auto import tqdm

    with tqdm(total=1.0, desc=name, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        yield lambda fraction: bar.update(fraction - bar.n)
        bar.update(1.0 - bar.n)
