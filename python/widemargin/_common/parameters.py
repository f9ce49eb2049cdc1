"""A parameter is declared once, in its constructor's signature. Its check and its documented type follow from that."""

from collections.abc import Mapping
from functools import cache
from inspect import signature
from typing import Any, ClassVar, Self, TypeVar, get_type_hints

import numpy as np
from sklearn.base import BaseEstimator

from . import docstrings
from .rules import Rule, rule_of
from .types import RandomState

_IMMUTABLE = frozenset({type(None), bool, int, float, str})


class Parametrized(BaseEstimator):
    """Base of the classes that `declared` completes."""

    _parameters: ClassVar[Mapping[str, tuple[Any, Rule]]] = {}
    """Each parameter's default and rule."""
    _lacks: ClassVar[tuple[str, ...]] = ()
    """The attributes that a base class describes, but this one does not have."""

    def _store_parameters(self, given: Mapping[str, Any]) -> None:
        """The whole of a constructor's body, given its ``locals()``."""
        for name in self._parameters:
            setattr(self, name, given[name])

    def _check_parameters(self) -> None:
        for name, (default, rule) in self._parameters.items():
            if (value := getattr(self, name)) is not default:
                rule.check(type(self).__name__, name, value)

    @classmethod
    @cache
    def _get_param_names(cls) -> Any:
        # scikit-learn would read the signature anew in each call of `get_params`, `set_params` and `clone`.
        return super()._get_param_names()

    def __sklearn_clone__(self) -> Self:
        state = vars(self)
        is_plain = "_parameters" in vars(type(self)) and state.keys() == self._parameters.keys()
        if is_plain and _IMMUTABLE.issuperset(map(type, state.values())):
            return type(self)(**state)
        twin: Self = super().__sklearn_clone__()
        return twin


Class = TypeVar("Class", bound=type[Parametrized])


def declared(cls: Class) -> Class:
    """Read a class's parameters from its constructor, and complete its docstring."""
    parameters = signature(cls).parameters.values()
    cls._parameters = {each.name: (each.default, rule_of(each.annotation)) for each in parameters}
    cls.__init__.__annotations__ = get_type_hints(cls.__init__)  # without the rules, which would clutter `help`
    docstrings.complete(cls, cls._parameters, cls._lacks)
    return cls


def seed_from(random_state: RandomState) -> int:
    """None is a fixed seed: fits are repeatable by default, and leave NumPy's global state alone."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    return 0 if random_state is None else int(random_state)
