"""Export to ONNX; needs the extra ``onnx``.

Importing this module also teaches skl2onnx our estimators, so that they convert inside any pipeline that it knows.
The graphs use standard operators and compute in float64, whatever the type of their input and outputs.
"""

from typing import Any

import numpy as np

try:
    import skl2onnx
except ImportError as error:
    raise ImportError("ONNX export needs skl2onnx: install widemargin with the extra 'onnx'.") from error

from .. import _exports  # noqa: F401  (it fills MACHINES)
from .._base.persistence import MACHINES
from .._common.types import Data
from ._converter import convert, declare_outputs, set_output_shapes

__all__ = ["to_onnx"]

for _name, _estimator in MACHINES.items():
    skl2onnx.update_registered_converter(
        _estimator, f"Widemargin{_name}", set_output_shapes, convert, parser=declare_outputs
    )


def to_onnx(model: Any, X: Data, *, target_opset: int = 18, **options: Any) -> Any:
    """Convert a fitted estimator, or a pipeline that ends in one.

    Parameters
    ----------
    model : fitted estimator or Pipeline
        The kernel must be built in or precomputed. `BayesianSVC`, `SupportVectorClustering` and `StructuredSVM` are
        refused.
    X : array or data frame
        A sample of the input, which gives its width and its type.
    target_opset : int, default=18
        At least 18.
    **options : dict
        Passed to `skl2onnx.to_onnx`.

    Returns
    -------
    onnx.ModelProto
        A regressor's one output is ``variable``. Other estimators have ``label`` and ``scores``, which are `predict`
        and `decision_function`, and then ``probabilities`` for a classifier with `predict_proba`.
    """
    return skl2onnx.to_onnx(model, np.asarray(X) if isinstance(X, list) else X, target_opset=target_opset, **options)
