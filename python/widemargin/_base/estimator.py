"""What every estimator shares: a fit that either completes or changes nothing, and its reports."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._common.outcomes import Outcomes
from .._common.progress import progress_bar
from .._common.types import Data, Floats, Report
from .._widemargin import Controls
from .persistence import Persistent

_EARLY_STOPS = {
    "max_iter": "max_iter={max_iter}",
    "max_time": "max_time={max_time}",
    "precision": "float64 cannot resolve this problem any further; scale the data, or lower C",
}


class Estimator(Persistent):
    """Base of all estimators.

    Parameters
    ----------
    max_time
        Seconds after which the solver stops, warns and keeps what it has.
    n_jobs
        Threads for fitting and prediction. None and -1 use every core that the process may use, -2 all but one.
        The model does not depend on it.
    verbose
        Whether to show a progress bar.
    warm_start
        Whether `fit` starts from the previous solution. It helps when the rows are the same, or more were appended.

    Attributes
    ----------
    fit_status_ : int
        0 if the fit converged, and 1 if it stopped early.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        The column names seen in `fit`, if they were all strings.
    """

    max_iter: int
    max_time: float | None
    n_jobs: int | None
    verbose: bool | int
    warm_start: bool = False

    def _train(self, X: Data, y: Data, sample_weight: Data, controls: Controls) -> list[Report]:
        """Check the data, solve the problems, and set the fitted attributes."""
        raise NotImplementedError

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        """What the core needs to know of y. May record attributes, and may drop a model that is no use as a start."""
        return Outcomes(weights)

    def _values(self, X: Data) -> Floats:
        """Each row's value of each function or pair; a vector if there is one."""
        raise NotImplementedError

    def _fit(self, train: Callable[..., list[Report]], *data: Any) -> Self:
        """Check the parameters and call ``train(*data, controls)``. Any exception leaves the estimator as it was."""
        self._check_parameters()
        before = dict(vars(self))
        try:
            self._forget(*self._views())
            with progress_bar(type(self).__name__, self.verbose) as progress:
                reports = train(*data, Controls(self.n_jobs, self.max_time, progress))
        except BaseException:
            self.__dict__ = before
            raise
        self._warn_if_stopped_early(reports)
        return self

    def _summarize(self, values: Sequence[Any]) -> Any:
        """An attribute's form, given a value for each problem."""
        return values[0] if len(values) == 1 else np.array(values)

    def _record(self, reports: Sequence[Report]) -> None:
        _, iterations, objectives, gaps = zip(*reports, strict=True)
        self.fit_status_ = status_of(reports)
        self.n_iter_ = self._summarize(iterations)
        self.objective_ = self._summarize(objectives)
        self.optimality_gap_ = self._summarize(gaps)

    def _warn_if_stopped_early(self, reports: Sequence[Report]) -> None:
        if stopped := [report for report in reports if report[0] != "converged"]:
            status, _, _, gap = max(stopped, key=lambda report: report[3])
            message = f"Solver terminated early ({_EARLY_STOPS[status].format_map(vars(self))})"
            if "tol" in vars(self):
                message += f" at a gap of {gap:.3g}, where tol={vars(self)['tol']}"
            warnings.warn(message + ".", ConvergenceWarning, stacklevel=4)


def status_of(reports: Sequence[Report]) -> int:
    """The `fit_status_` of a fit with these reports."""
    return int(any(report[0] != "converged" for report in reports))
