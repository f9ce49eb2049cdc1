"""A fitted estimator as a model file, for `save`, `load` and pickle alike.

The core stores the model. The estimator's class name, parameters and other attributes go into the file's annex, so
those names, private ones too, are part of the format.
"""

import json
import os
from functools import cache, cached_property
from typing import Any, ClassVar, TypeVar

from sklearn.exceptions import NotFittedError

from .._common import annex
from .._common.parameters import Parametrized, declared
from .._widemargin import decode_model, encode_model, write_atomically


class Persistent(Parametrized):
    """Holds what was fitted, and saves it."""

    _saved_as: ClassVar[str]
    """The name in a model file. A user's subclass is saved as the class that it extends."""

    def _fitted(self, name: str) -> Any:
        """An attribute that `fit` sets."""
        try:
            return self.__dict__[name]
        except KeyError:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. "
                "Call 'fit' with appropriate arguments before using this estimator."
            ) from None

    def _forget(self, *names: str) -> None:
        """Drop what an earlier fit may have left."""
        for name in names:
            self.__dict__.pop(name, None)

    @classmethod
    @cache
    def _views(cls) -> tuple[str, ...]:
        """The attributes that are copied out of the model on first use."""
        members = (member for base in cls.__mro__ for member in vars(base).items())
        return tuple(name for name, value in members if isinstance(value, cached_property))

    def _detach_model(self, state: dict[str, Any]) -> Any:
        """Take out of `state` what the core stores: a kernel model, or flat weights and intercepts."""
        raise NotImplementedError

    def _attach_model(self, model: Any) -> None:
        """Undo `_detach_model`."""
        raise NotImplementedError

    def _dump(self) -> tuple[bytes, dict[str, Any]]:
        """The file's bytes, and the attributes that it cannot hold."""
        state = dict(vars(self))
        for name in self._views():
            state.pop(name, None)
        model = self._detach_model(state)
        blocks: dict[str, bytes] = {}
        attributes, others = {}, {}
        for name, value in state.items():
            try:
                attributes[name] = annex.encode(value, blocks)
            except annex.NotData:
                others[name] = value
        return encode_model(model, json.dumps({"estimator": self._saved_as, "attributes": attributes}), blocks), others

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted estimator to a file that `widemargin.load` reads.

        Parameters
        ----------
        path : str or path-like
            It is replaced wholly or not at all.

        Raises
        ------
        ValueError
            If the estimator holds more than data, such as a callable kernel. Pickle it instead.
        """
        self._fitted("fit_status_")
        data, others = self._dump()
        # Metadata requests belong to a pipeline's training, not to the model.
        if refused := [name for name in others if name != "_metadata_request"]:
            raise ValueError(f"A model file holds data only, and {refused[0]!r} is not. Use pickle for this estimator.")
        write_atomically(os.fspath(path), data)

    def __getstate__(self) -> dict[str, Any]:
        if "fit_status_" not in vars(self):
            return dict(vars(self))
        data, others = self._dump()
        return {**others, "_model_file": data}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        saved = vars(_restore(state.pop("_model_file"))) if "_model_file" in state else {}
        self.__dict__.update({**saved, **state})


MACHINES: dict[str, type[Persistent]] = {}
"""The classes that a file may name."""

Class = TypeVar("Class", bound=type[Persistent])


def machine(cls: Class) -> Class:
    """`declared`, for an estimator that is saved under its class's name."""
    cls._saved_as, MACHINES[cls.__name__] = cls.__name__, cls
    return declared(cls)


def _restore(data: bytes) -> Persistent:
    model, text, blocks = decode_model(data)
    if not text:
        raise ValueError("This model was saved from Rust, and holds no estimator for Python to load.")
    try:
        document = json.loads(text)
        # Parameters that were added after the file was saved keep their defaults.
        estimator = MACHINES[document["estimator"]]()
        estimator.__dict__.update(annex.decode_all(document["attributes"], blocks))
        estimator._attach_model(model)
    except (AttributeError, IndexError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"This model's estimator is damaged, or from a newer widemargin: {error!r}") from error
    return estimator


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that `save` wrote. No code from the file is run.

    Parameters
    ----------
    path : str or path-like
        The model file.

    Returns
    -------
    estimator
        Of the class that was saved. It predicts the same bits.

    Raises
    ------
    ValueError
        If the file is damaged, cut short, from a newer release, or not a model.
    """
    with open(os.fspath(path), "rb", buffering=0) as file:
        data = file.read()
    try:
        return _restore(data)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
