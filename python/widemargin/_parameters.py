"""Checks the type of each parameter. The core checks the ranges of the numbers that it receives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np

from ._types import KernelName, KernelSolver


class InvalidParameterError(ValueError, TypeError):
    """A parameter has the wrong type or value. Like scikit-learn's, it is both kinds of error."""


@dataclass(frozen=True)
class Rule:
    """The values that a parameter accepts, and how to say so."""

    wording: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(f"{self.wording} or {other.wording}", lambda value: self.accepts(value) or other.accepts(value))


def one_of(*options: str) -> Rule:
    wording = "a str among {" + ", ".join(map(repr, options)) + "}"
    return Rule(wording, lambda value: isinstance(value, str) and value in options)


def integer(low: int, high: int = 2**63 - 1) -> Rule:
    wording = f"an int in the range [{low}, {high}]" if high < 2**63 - 1 else f"an int in the range [{low}, inf)"
    return Rule(wording, lambda value: isinstance(value, int | Integral) and low <= int(value) <= high)


FLOAT = Rule("a float", lambda value: isinstance(value, (float, int, Real)))
BOOL = Rule("a bool", lambda value: isinstance(value, (bool, np.bool_)))
NONE = Rule("None", lambda value: value is None)

RULES: dict[str, Rule] = {
    "C": FLOAT,
    "alpha": FLOAT,
    "average": BOOL,
    "batch_size": integer(1),
    "break_ties": BOOL,
    "cache_size": NONE | FLOAT,
    "class_weight": NONE | one_of("balanced") | Rule("a dict", lambda value: isinstance(value, Mapping)),
    "coef0": FLOAT,
    "decision_function_shape": one_of("ovr", "ovo"),
    "degree": integer(0, 2**31 - 1),
    "dual": one_of("auto") | BOOL,
    "epsilon": FLOAT,
    "fit_intercept": BOOL,
    "gamma": one_of("scale", "auto") | FLOAT,
    "intercept_scaling": NONE | FLOAT,
    "kernel": one_of(*get_args(KernelName)) | Rule("a callable", callable),
    "max_iter": integer(-1),
    "max_time": NONE | FLOAT,
    "multi_class": one_of("ovr", "crammer_singer"),
    "n_jobs": NONE | integer(-(2**31), 2**31 - 1),
    "nu": FLOAT,
    "pack_size": integer(1),
    "penalty": one_of("l1", "l2"),
    "probability": BOOL | one_of("deprecated"),  # scikit-learn's default, so that its parameters can be copied
    "random_state": NONE
    | integer(0, 2**32 - 1)
    | Rule("a RandomState", lambda value: isinstance(value, np.random.RandomState)),
    "rank": NONE | integer(1),
    "shrinking": BOOL,
    "solver": one_of(*get_args(KernelSolver)),
    "tol": FLOAT,
    "verbose": BOOL | integer(0),
    "warm_start": BOOL,
}


def check_parameters(estimator: object, rules: Mapping[str, Rule]) -> None:
    """Check each of the estimator's attributes that has a rule."""
    for name, value in vars(estimator).items():
        rule = rules.get(name)
        if rule is not None and not rule.accepts(value):
            raise InvalidParameterError(
                f"The {name!r} parameter of {type(estimator).__name__} must be {rule.wording}. Got {value!r} instead."
            )
