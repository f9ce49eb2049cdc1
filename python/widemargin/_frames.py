"""Shows a polars frame's column names to scikit-learn before 1.9.

Those releases read names through `__dataframe__`, which polars 2 lacks, and so would accept columns in any order.
"""

from typing import Any, Self

import numpy as np
import sklearn

from ._types import Array, Data

_NEEDS_INTERCHANGE = tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9)


class _NamedFrame:
    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __dataframe__(self) -> Self:
        return self

    def column_names(self) -> list[str]:
        return list(self._frame.columns)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self._frame, dtype)

    def __len__(self) -> int:
        return len(self._frame)


def with_visible_names(X: Data) -> Data:
    """Return X, or a stand-in for it whose column names scikit-learn can read."""
    return _NamedFrame(X) if _NEEDS_INTERCHANGE and type(X).__module__ == "polars.dataframe.frame" else X
