"""A parameter is declared once, as a class's field. Its constructor, its check and its documented type follow."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field
from functools import cache
from inspect import get_annotations
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform, get_type_hints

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


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
def declared(cls: Class) -> Class:
    """Give a class a constructor for its annotated fields, their rules, and its whole docstring.

    Parameters are keyword-only, unless declared with ``field(kw_only=False)``.
    """
    dataclass(cls, eq=False, repr=False, kw_only=True, match_args=False)
    # Dask and others take a dataclass apart and rebuild it from its fields, which would lose all that was fitted.
    for mark in ("__dataclass_fields__", "__dataclass_params__"):
        delattr(cls, mark)
    cls._parameters = {
        name: (getattr(cls, name, MISSING), rule_of(kind)) for name, kind in get_annotations(cls).items()
    }
    cls.__init__.__annotations__ = get_type_hints(cls.__init__)  # without the rules, which would clutter `help`
    docstrings.complete(cls, cls._parameters, cls._lacks)
    return cls


def seed_from(random_state: RandomState) -> int:
    """None is a fixed seed: fits are repeatable by default, and leave NumPy's global state alone."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    return 0 if random_state is None else int(random_state)
