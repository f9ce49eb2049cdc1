"""What a parameter accepts, as its annotation says. The core checks the ranges of the numbers that it receives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from numbers import Integral, Real
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np


class InvalidParameterError(ValueError, TypeError):
    """A parameter has the wrong type or value. Like scikit-learn's, it is both kinds of error."""


@dataclass(frozen=True)
class Rule:
    """The values that a parameter accepts."""

    kind: str
    """How a docstring names them."""
    wording: str
    """How an error names them."""
    accepts: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            f"{self.kind} or {other.kind}",
            f"{self.wording} or {other.wording}",
            lambda value: self.accepts(value) or other.accepts(value),
        )

    def check(self, owner: str, name: str, value: object) -> None:
        if not self.accepts(value):
            raise InvalidParameterError(
                f"The {name!r} parameter of {owner} must be {self.wording}. Got {value!r} instead."
            )


def such_as(kind: str, accepts: Callable[[Any], bool]) -> Rule:
    return Rule(kind, f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}", accepts)


def one_of(*options: str) -> Rule:
    kind = "{" + ", ".join(map(repr, options)) + "}"
    return Rule(kind, f"a str among {kind}", lambda value: isinstance(value, str) and value in options)


def integer(low: int, high: int = 2**63 - 1) -> Rule:
    wording = f"an int in the range [{low}, {high}]" if high < 2**63 - 1 else f"an int in the range [{low}, inf)"
    return Rule("int", wording, lambda value: isinstance(value, (int, Integral)) and low <= int(value) <= high)


def sequence_of(kind: str, item: Rule) -> Rule:
    """A list, a tuple or a vector whose items all follow a rule."""
    return such_as(
        kind, lambda value: (isinstance(value, (list, tuple)) or np.ndim(value) == 1) and all(map(item.accepts, value))
    )


FLOAT = such_as("float", lambda value: isinstance(value, (float, int, Real)))
BOOL = such_as("bool", lambda value: isinstance(value, (bool, np.bool_)))
CALLABLE = such_as("callable", callable)

_BY_TYPE: dict[object, Rule] = {
    float: FLOAT,
    bool: BOOL,
    NoneType: Rule("None", "None", lambda value: value is None),
    Any: such_as("object", lambda _: True),
    Callable: CALLABLE,
    Mapping: such_as("dict", lambda value: isinstance(value, Mapping)),
    np.random.RandomState: such_as("RandomState", lambda value: isinstance(value, np.random.RandomState)),
}


def rule_of(annotation: Any) -> Rule:
    """The rule of a union, a `Literal` or a type in `_BY_TYPE`. Any other type is `Annotated` with its rule."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        own: Rule = arguments[1]
        return own
    if origin in (Union, UnionType):
        return reduce(or_, map(rule_of, arguments))
    return one_of(*arguments) if origin is Literal else _BY_TYPE[origin or annotation]
