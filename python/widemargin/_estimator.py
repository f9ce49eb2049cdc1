"""What every estimator shares: a fit that either completes or changes nothing, and its reports."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from . import _persistence
from ._parameters import RULES, Rule, check_parameters
from ._types import Array
from ._widemargin import Controls, write_atomically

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
    _saved_as: ClassVar[str]
    """The name in a model file. A user's subclass is saved as the class that it extends."""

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

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith(f"{__package__}.") and "__init__" in vars(cls):
            cls._saved_as = cls.__name__
            _persistence.ESTIMATORS[cls.__name__] = cls

    def _detach_model(self, state: dict[str, Any]) -> Any:
        """Take out of `state` what the core stores: a kernel model, or flat weights and intercepts."""
        raise NotImplementedError

    def _attach_model(self, model: Any) -> None:
        """Undo `_detach_model`."""
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted estimator to a file that `widemargin.load` reads. A failure leaves an earlier file intact.

        The file holds data only, so an estimator with a callable kernel must be pickled instead.
        """
        self._fitted("fit_status_")
        data, others = _persistence.dump(self)
        # Metadata requests belong to a pipeline's training, not to the model.
        if refused := [name for name in others if name != "_metadata_request"]:
            raise ValueError(f"A model file holds data only, and {refused[0]!r} is not. Use pickle for this estimator.")
        write_atomically(os.fspath(path), data)

    def __getstate__(self) -> dict[str, Any]:
        if "fit_status_" not in vars(self):
            return dict(vars(self))
        data, others = _persistence.dump(self)
        return {**others, "_model_file": data}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        saved = vars(_persistence.restore(state.pop("_model_file"))) if "_model_file" in state else {}
        self.__dict__.update({**saved, **state})

    @contextmanager
    def _fitting(self) -> Iterator[Controls]:
        """Check the parameters and give the run-time controls. Any exception leaves the estimator as it was."""
        check_parameters(self, self._rules)
        before = dict(vars(self))
        try:
            for name in self._views() if "fit_status_" in before else ():
                delattr(self, name)
            with progress_bar(type(self).__name__, self.verbose) as progress:
                yield Controls(self.n_jobs, self.max_time, progress)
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
def progress_bar(name: str, verbose: bool | int) -> Iterator[Callable[[float], object] | None]:
    """Give a function that shows the fraction done, if `verbose`."""
    if not verbose:
        yield None
        return
    from tqdm.auto import tqdm

    with tqdm(total=1.0, desc=name, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        yield lambda fraction: bar.update(fraction - bar.n)
        bar.update(1.0 - bar.n)
