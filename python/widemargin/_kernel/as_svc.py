"""Lets an estimator that builds on `SVC` solve its problem."""

from typing import Any

from .._estimator import Report
from .._inputs import Outcomes
from .._widemargin import Controls
from .classifiers import SVC


def solve_as_svc(estimator: Any, samples: Any, outcomes: Outcomes, controls: Controls, **changes: Any) -> list[Report]:
    """Give `estimator` the model of an `SVC` that has the parameters which the two share."""
    shared = {name: value for name, value in vars(estimator).items() if name in vars(SVC())}
    plain = SVC(**{**shared, **changes})
    plain.classes_ = estimator.classes_
    reports = plain._solve(samples, outcomes, controls)
    estimator._model = plain._model
    estimator._record(reports)
    return reports
