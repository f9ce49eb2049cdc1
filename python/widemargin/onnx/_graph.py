"""Writes ONNX nodes as nested calls."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper


class Graph:
    """Adds nodes to skl2onnx's container. Values are the names of tensors; any other operand becomes a constant."""

    def __init__(self, scope: Any, container: Any) -> None:
        self._scope, self._container = scope, container

    def constant(self, value: Any) -> str:
        array, name = np.asarray(value), str(self._scope.get_unique_variable_name("constant"))
        if array.dtype.kind in "UO":
            kind, items = TensorProto.STRING, [str(item).encode() for item in array.ravel()]
            self._container.add_initializer(name, kind, array.shape, items)
        else:
            self._container.add_initializer(
                name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape, array.ravel()
            )
        return name

    def __call__(self, operator: str, *operands: Any, into: str | None = None, **attributes: Any) -> str:
        inputs = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        output = into or str(self._scope.get_unique_variable_name(operator))
        name = self._scope.get_unique_operator_name(operator)
        self._container.add_node(
            operator, inputs, output, name=name, op_version=self._container.target_opset, **attributes
        )
        return output

    def double(self, value: str) -> str:
        return self("Cast", value, to=TensorProto.DOUBLE)

    def affine(self, value: str, factor: float, offset: Any) -> str:
        return self("Add", self("Mul", value, float(factor)), np.asarray(offset, float))

    def sum(self, value: str, axis: int = 1, *, keep: bool = True) -> str:
        return self("ReduceSum", value, [axis], keepdims=int(keep))
