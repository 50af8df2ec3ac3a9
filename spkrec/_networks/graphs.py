"""Reading the layers of an ONNX graph whatever their names, and writing a new graph."""

from collections import defaultdict, deque
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spkrec._base.parameters import import_extra

if TYPE_CHECKING:
    from onnx import NodeProto, TensorProto


class Norm(NamedTuple):
    """A batch normalisation, as `gain * x + offset`."""

    gain: np.ndarray
    offset: np.ndarray
    reach: np.ndarray  # how high its output usually goes


class Layer(NamedTuple):
    """A convolution, with any normalisation after it folded in."""

    weights: np.ndarray
    bias: np.ndarray
    settings: dict[str, list[int]]
    before: Norm | None  # what comes before it, with a ReLU between


def read_layers(path: Path) -> dict[tuple[int, ...], deque[Layer]]:
    """The convolutions of each shape, in the order in which they run."""
    onnx = import_extra("onnx", "onnx", "Loading a network")
    graph, to_array = onnx.load(path).graph, onnx.numpy_helper.to_array
    values = {tensor.name: to_array(tensor) for tensor in graph.initializer}
    makers, users = {node.output[0]: node for node in graph.node}, defaultdict(list)
    for node in graph.node:
        for name in node.input:
            users[name].append(node)

    def settings(node: NodeProto) -> dict:
        return {x.name: onnx.helper.get_attribute_value(x) for x in node.attribute}

    def value(name: str) -> np.ndarray:
        if name in values:
            return values[name]
        node = makers[name]
        return value(node.input[0]) if node.input else to_array(settings(node)["value"])

    def norm(node: NodeProto | None) -> Norm | None:
        if node is None or node.op_type != "BatchNormalization":
            return None
        scale, shift, mean, variance = map(value, node.input[1:])
        gain = scale / np.sqrt(variance + settings(node).get("epsilon", 1e-5))
        return Norm(gain, shift - gain * mean, np.maximum(3 * np.abs(scale) + shift, 1e-3))

    def following(node: NodeProto) -> NodeProto | None:
        after = next(iter(users[node.output[0]]), None)
        return following(after) if after and after.op_type == "Squeeze" else after

    layers: dict[tuple[int, ...], deque[Layer]] = defaultdict(deque)
    for node in (node for node in graph.node if node.op_type == "Conv"):
        weights, *given = map(value, node.input[1:])
        bias = given[0] if given else np.zeros(len(weights), np.float32)
        # One that has other takers, as in a dense block, belongs to the next layer.
        if len(users[node.output[0]]) == 1 and (after := norm(following(node))):
            weights, bias = (weights.T * after.gain).T, bias * after.gain + after.offset
        relu = makers.get(node.input[0])
        before = makers.get(relu.input[0]) if relu and relu.op_type == "Relu" else None
        source = makers.get(before.input[0]) if before else None
        is_folded = source and source.op_type == "Conv" and len(users[source.output[0]]) == 1
        layer = Layer(weights, bias, settings(node), None if is_folded else norm(before))
        layers[weights.shape].append(layer)
    return layers


class Writer:
    """Call it with an operator and its inputs, by name or by value, to get its output's name."""

    def __init__(self) -> None:
        self._onnx = import_extra("onnx", "onnx", "Loading a network")
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def _name(self, value: str | ArrayLike) -> str:
        if isinstance(value, str):
            return value
        name = f"constant{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(np.asarray(value), name))
        return name

    def __call__(self, operator: str, *inputs: str | ArrayLike, **settings: object) -> str:
        names, output = list(map(self._name, inputs)), f"value{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, names, [output], **settings))
        return output

    def model(self, source: str, shape: list[int | str], result: str) -> bytes:
        helper, real = self._onnx.helper, self._onnx.TensorProto.FLOAT
        inputs = [helper.make_tensor_value_info(source, real, shape)]
        outputs = [helper.make_tensor_value_info(result, real, None)]
        graph = helper.make_graph(self._nodes, "network", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 13), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, ir_version=8, opset_imports=opsets).SerializeToString()
