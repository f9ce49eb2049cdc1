"""Python values as a model file's annex holds them: JSON, with arrays as blocks of bytes. Reading runs no code."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

_ARRAY_KINDS = "biufUSMm"
_AS_THEY_ARE = frozenset({type(None), bool, int, str})


class NotData(TypeError):
    """A value, such as a function, that a model file cannot hold."""


def encode(value: Any, blocks: dict[str, bytes]) -> Any:
    """JSON's own values stand for themselves; any other is an object whose first key says what it is."""
    if type(value) in _AS_THEY_ARE:
        return value
    if type(value) is float:
        return value if math.isfinite(value) else {"float": repr(value)}
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind in _ARRAY_KINDS:
        name = str(len(blocks))
        blocks[name] = value.tobytes()
        return {
            "array" if isinstance(value, np.ndarray) else "scalar": name,
            "dtype": value.dtype.str,
            "shape": value.shape,
        }
    if isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1:
        return {"objects": encode(list(value), blocks)}
    if type(value) in (list, tuple):
        items = [encode(item, blocks) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if type(value) is dict:
        return {"dict": encode([[key, item] for key, item in value.items()], blocks)}
    if isinstance(value, np.random.RandomState) and value.get_state(legacy=False)["bit_generator"] == "MT19937":
        return {"random_state": encode(value.get_state(), blocks)}
    raise NotData(f"a {type(value).__name__} is not plain data")


def decode_all(values: Mapping[str, Any], blocks: Mapping[str, bytes]) -> dict[str, Any]:
    """`decode` each value. Most are plain, and skip the call."""
    return {name: decode(value, blocks) if type(value) in (dict, list) else value for name, value in values.items()}


def decode(value: Any, blocks: Mapping[str, bytes]) -> Any:
    """Undo `encode`."""
    if type(value) is not dict:
        return [decode(item, blocks) for item in value] if type(value) is list else value
    match value:
        case {"array": name} | {"scalar": name} if (dtype := np.dtype(value["dtype"])).kind in _ARRAY_KINDS:
            array = np.frombuffer(blocks[name], dtype).reshape(value["shape"]).copy()
            return array if "array" in value else array[()]
        case {"float": text}:
            return float(text)
        case {"objects": items}:
            return np.fromiter(decode(items, blocks), object)
        case {"tuple": items}:
            return tuple(decode(items, blocks))
        case {"dict": pairs}:
            return dict(decode(pairs, blocks))
        case {"random_state": state}:
            random = np.random.RandomState(0)
            random.set_state(decode(state, blocks))
            return random
    raise ValueError(f"unknown entry {list(value)}")
