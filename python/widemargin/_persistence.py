"""A fitted estimator as a model file, for `save`, `load` and pickle alike.

The core stores the model. The estimator's class, parameters and other attributes go into the file's annex as JSON,
with arrays as blocks of bytes. Loading runs no code from the file.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _widemargin

if TYPE_CHECKING:
    from ._estimator import Estimator

ESTIMATORS: dict[str, "type[Estimator]"] = {}
"""The classes that a file may name."""

_ARRAY_KINDS = "biufUSMm"


class NotData(TypeError):
    """A value, such as a function, that a model file cannot hold."""


def _encode(value: Any, blocks: dict[str, bytes]) -> Any:
    """JSON's own values stand for themselves; any other is an object whose first key says what it is."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in _ARRAY_KINDS:
        name = str(len(blocks))
        blocks[name] = value.tobytes()
        return {
            "array" if isinstance(value, np.ndarray) else "scalar": name,
            "dtype": value.dtype.str,
            "shape": value.shape,
        }
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": repr(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1:
        return {"objects": _encode(list(value), blocks)}
    if type(value) in (list, tuple):
        items = [_encode(item, blocks) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if type(value) is dict:
        return {"dict": _encode([[key, item] for key, item in value.items()], blocks)}
    if isinstance(value, np.random.RandomState) and value.get_state(legacy=False)["bit_generator"] == "MT19937":
        return {"random_state": _encode(value.get_state(), blocks)}
    raise NotData(f"a {type(value).__name__} is not plain data")


def _decode(value: Any, blocks: Mapping[str, bytes]) -> Any:
    match value:
        case list():
            return [_decode(item, blocks) for item in value]
        case {"array": name} | {"scalar": name} if np.dtype(value["dtype"]).kind in _ARRAY_KINDS:
            array = np.frombuffer(blocks[name], value["dtype"]).reshape(value["shape"]).copy()
            return array if "array" in value else array[()]
        case {"float": text}:
            return float(text)
        case {"objects": items}:
            return np.fromiter(_decode(items, blocks), object)
        case {"tuple": items}:
            return tuple(_decode(items, blocks))
        case {"dict": pairs}:
            return dict(_decode(pairs, blocks))
        case {"random_state": state}:
            random = np.random.RandomState(0)
            random.set_state(_decode(state, blocks))
            return random
        case dict():
            raise ValueError(f"unknown entry {list(value)}")
    return value


def dump(estimator: "Estimator") -> tuple[bytes, dict[str, Any]]:
    """Return the file's bytes, and the attributes that it cannot hold."""
    views = estimator._views()
    state = {name: value for name, value in vars(estimator).items() if name not in views}
    model = estimator._detach_model(state)
    blocks: dict[str, bytes] = {}
    attributes, others = {}, {}
    for name, value in state.items():
        try:
            attributes[name] = _encode(value, blocks)
        except NotData:
            others[name] = value
    text = json.dumps({"estimator": estimator._saved_as, "attributes": attributes})
    return _widemargin.encode_model(model, text, blocks), others


def restore(data: bytes) -> "Estimator":
    """Return the estimator that `dump` made these bytes of."""
    model, text, blocks = _widemargin.decode_model(data)
    if not text:
        raise ValueError("This model was saved from Rust, and holds no estimator for Python to load.")
    try:
        document = json.loads(text)
        # Parameters that were added after the file was saved keep their defaults.
        estimator = ESTIMATORS[document["estimator"]]()
        estimator.__dict__.update({name: _decode(value, blocks) for name, value in document["attributes"].items()})
        estimator._attach_model(model)
    except (AttributeError, IndexError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"This model's estimator is damaged, or from a newer widemargin: {error!r}") from error
    return estimator


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that `save` wrote. It predicts the same bits. No code from the file is run.

    Raises
    ------
    ValueError
        If the file is damaged, cut short, from a newer release, or not a model.
    """
    try:
        return restore(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
